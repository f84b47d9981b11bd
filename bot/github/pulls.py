"""What the merge queue reads of pull requests, and does to them."""

from collections.abc import Sequence

from msgspec import Struct

from bot.github import checks
from bot.github.assembly import MergeMethod
from bot.github.pacing import Urgency
from bot.github.remote import ACTOR, Actor, Node, Oid, Page, Remote, login_of

# Each asks for up to 5,000 check runs, and a query has 10 seconds.
_PULLS_PER_QUERY = 20

_STANDING = f"""
    state isDraft baseRefName headRefOid reviewDecision
    latestOpinionatedReviews(first: 100, writersOnly: true) {{
        nodes {{ state author {ACTOR} commit {{ oid }} }}
    }}
    commits(last: 1) {{ nodes {{ commit {{ {checks.COMMIT_FIELDS} }} }} }}"""


class Standing(Struct, frozen=True):
    """The live facts that decide whether a pull request may land."""

    state: str  # open, closed or merged
    draft: bool
    base: str
    head: str
    needs_review: bool
    objectors: tuple[str, ...]
    head_approved: bool
    suites: Sequence[checks.Suite]


class _Review(Node, frozen=True):
    state: str
    author: Actor | None
    commit: Oid | None


class _PullCommit(Node, frozen=True):
    commit: checks.CommitNode


class _Pull(Node, frozen=True):
    state: str
    is_draft: bool
    base_ref_name: str
    head_ref_oid: str
    review_decision: str | None
    latest_opinionated_reviews: Page[_Review]
    commits: Page[_PullCommit]


async def standings(remote: Remote, numbers: Sequence[int]) -> dict[int, Standing]:
    """Those that no longer exist are left out."""
    found = {}
    for start in range(0, len(numbers), _PULLS_PER_QUERY):
        batch = {f"p{i}": n for i, n in enumerate(numbers[start : start + _PULLS_PER_QUERY])}
        nodes = await remote.select(
            " ".join(
                f"{alias}: pullRequest(number: ${alias}) {{ {_STANDING} }}" for alias in batch
            ),
            dict[str, _Pull | None],
            after=("String", None),
            **{alias: ("Int!", number) for alias, number in batch.items()},
        )
        for alias, node in nodes.items():
            if node:
                found[batch[alias]] = await _standing(remote, node)
    return found


async def _standing(remote: Remote, node: _Pull) -> Standing:
    head = node.head_ref_oid
    reviews = node.latest_opinionated_reviews.items
    # The list of commits is in date order and stops at 250, so its last may not be the head.
    commit = next((c.commit for c in node.commits.items if c.commit.oid == head), None)
    return Standing(
        state=node.state.lower(),
        draft=node.is_draft,
        base=node.base_ref_name,
        head=head,
        needs_review=node.review_decision not in (None, "APPROVED"),
        objectors=tuple(login_of(r.author) for r in reviews if r.state == "CHANGES_REQUESTED"),
        head_approved=any(r.state == "APPROVED" and r.commit == Oid(head) for r in reviews),
        suites=await (checks.suites_of(remote, commit) if commit else checks.read(remote, head)),
    )


async def merge(remote: Remote, number: int, head: str, method: MergeMethod) -> str:
    """Merge exactly this head, and return the base's new tip."""
    merged = await remote.write(
        "PUT",
        "/pulls/{n}/merge",
        {"sha": head, "merge_method": method},
        urgency=Urgency.LANDING,
        n=number,
    )
    return str(merged["sha"])


async def edit(remote: Remote, number: int, **fields: str) -> None:
    await remote.write(
        "PATCH", "/pulls/{n}", fields, urgency=Urgency.LANDING, repeatable=True, n=number
    )


class _Numbered(Struct):
    number: int


async def find_or_open(remote: Remote, *, branch: str, base: str, title: str, body: str) -> int:
    query = {"head": f"{remote.owner}:{branch}", "base": base}
    async for pull in remote.each("/pulls?state=open{&head,base}", _Numbered, **query):
        return pull.number
    fields = {"head": branch, "base": base, "title": title, "body": body}
    opened = await remote.write("POST", "/pulls", fields, urgency=Urgency.LANDING)
    return int(opened["number"])
