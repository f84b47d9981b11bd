"""What the merge queue reads of pull requests, and does to them."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from bot.github import checks
from bot.github.assembly import MergeMethod
from bot.github.comments import User
from bot.github.errors import Rejected
from bot.github.pacing import Urgency
from bot.github.remote import ACTOR, Actor, Node, Oid, Page, Remote, login_of

STANDING = f"""
    state createdAt isDraft baseRefName headRefOid isCrossRepository reviewDecision
    readied: timelineItems(last: 1, itemTypes: [READY_FOR_REVIEW_EVENT, BASE_REF_CHANGED_EVENT]) {{
        nodes {{
            ... on ReadyForReviewEvent {{ createdAt }}
            ... on BaseRefChangedEvent {{ createdAt }}
        }}
    }}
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
    fork: bool
    opened_at: datetime
    ready_at: datetime | None  # When it last left draft or changed its base.
    merge_state: str
    needs_review: bool
    objectors: tuple[str, ...]
    head_approved: bool
    suites: list[checks.Suite]


class _Review(Node, frozen=True):
    state: str
    author: Actor | None
    commit: Oid | None


class _Event(Node, frozen=True):
    created_at: datetime


class _PullCommit(Node, frozen=True):
    commit: checks.CommitNode


class PullNode(Node, frozen=True):
    state: str
    created_at: datetime
    is_draft: bool
    base_ref_name: str
    head_ref_oid: str
    review_decision: str | None
    latest_opinionated_reviews: Page[_Review]
    commits: Page[_PullCommit]
    is_cross_repository: bool
    readied: Page[_Event]
    merge_state_status: str = "UNKNOWN"


async def standings(
    remote: Remote, numbers: Sequence[int], *, with_merge_state: bool = False
) -> dict[int, Standing]:
    """Those that no longer exist are left out. A merge state makes GitHub merge each."""
    nodes = await remote.select_each(
        f"pullRequest(number: $each) {{ {STANDING} {'mergeStateStatus' * with_merge_state} }}",
        PullNode,
        ("Int!", numbers),
        after=("String", None),
    )
    return {number: await standing_of(remote, node) for number, node in nodes.items()}


async def standing_of(remote: Remote, node: PullNode) -> Standing:
    head = node.head_ref_oid
    reviews = node.latest_opinionated_reviews.items
    # The list of commits is in date order and stops at 250, so its last may not be the head.
    commit = next((c.commit for c in node.commits.items if c.commit.oid == head), None)
    return Standing(
        state=node.state.lower(),
        draft=node.is_draft,
        base=node.base_ref_name,
        head=head,
        fork=node.is_cross_repository,
        opened_at=node.created_at,
        ready_at=max((event.created_at for event in node.readied.items), default=None),
        merge_state=node.merge_state_status.lower(),
        needs_review=node.review_decision not in (None, "APPROVED"),
        objectors=tuple(login_of(r.author) for r in reviews if r.state == "CHANGES_REQUESTED"),
        head_approved=any(r.state == "APPROVED" and r.commit == Oid(head) for r in reviews),
        suites=await checks.suites_of(remote, commit)
        if commit
        else (await checks.read(remote, [head]))[head],
    )


class _Run(Struct):
    id: int
    event: str
    actor: User | None = None


async def pusher(remote: Remote, head: str) -> str | None:
    """Who pushed this head, going by the first workflow run that it started."""
    runs = remote.each("/actions/runs{?head_sha}", _Run, key="workflow_runs", head_sha=head)
    started = [run async for run in runs if run.event in ("push", "pull_request")]
    first = min(started, key=lambda run: run.id, default=None)
    return first.actor.canonical if first and first.actor else None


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


async def update_branch(remote: Remote, number: int, head: str) -> None:
    """Have GitHub merge the base into this head. The new commit comes a little later."""
    body = {"expected_head_sha": head}
    await remote.write("PUT", "/pulls/{n}/update-branch", body, urgency=Urgency.LANDING, n=number)


async def edit(remote: Remote, number: int, **fields: str) -> None:
    await remote.write(
        "PATCH", "/pulls/{n}", fields, urgency=Urgency.LANDING, repeatable=True, n=number
    )


class _Numbered(Struct):
    number: int


async def find_or_open(remote: Remote, *, branch: str, base: str, title: str, body: str) -> int:
    """There is seldom one to find, and GitHub refuses a second for the same branches."""
    fields = {"head": branch, "base": base, "title": title, "body": body}
    try:
        return int(
            (await remote.write("POST", "/pulls", fields, urgency=Urgency.LANDING))["number"]
        )
    except Rejected:
        query = {"head": f"{remote.owner}:{branch}", "base": base}
        async for pull in remote.each("/pulls?state=open{&head,base}", _Numbered, **query):
            return pull.number
        raise
