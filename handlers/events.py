"""What each webhook event hints at. Nothing here waits on GitHub."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from bot.briefing import capture, library
from bot.change import Change
from bot.claims import presence
from bot.claims import store as claim_store
from bot.config import refresh as config
from bot.gates import threads as gates
from bot.github.comments import User
from bot.github.files import SHARED_REPOSITORY
from bot.publish import displays
from bot.queue import candidates, hints, pushes
from bot.queue import store as queue_store
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.strangers import knocks, members
from bot.strangers.knocks import Errand, Knock
from bot.threads.observe import observe_closing, observe_merge, record_comment
from handlers import payloads

_CHANGES_STATE = ("closed", "reopened", "deleted", "transferred")
_WORTH_A_LOOK = frozenset(
    {
        *("opened", "edited", *_CHANGES_STATE),
        *("labeled", "unlabeled", "synchronize", "ready_for_review", "converted_to_draft"),
    }
)
_PUSH_LISTS_AT_MOST = 2048


@dataclass(frozen=True)
class Context:
    repo: Repo
    change: Change
    own_login: str

    def is_own(self, user: User | None) -> bool:
        return user is not None and user.login == self.own_login

    async def has_member(self, *users: User | None) -> bool:
        logins = [user.canonical for user in users if user]
        return self.own_login in logins or bool(
            await members.among(self.change.db, self.repo.id, logins)
        )

    async def knock(self, thread: payloads.Issue, user: User | None) -> None:
        errand = Errand.PULL if isinstance(thread, payloads.PullRequest) else Errand.ISSUE
        login = user.canonical if user else "ghost"
        await knocks.add(self.change, [Knock(thread.number, login, errand)])

    async def look_at(self, thread: payloads.Issue, event: payloads.Payload) -> None:
        if event.action in _CHANGES_STATE:
            await gates.state_may_have_changed(self.change, thread.number)
        news = event.action not in ("labeled", "unlabeled") or not self.is_own(event.sender)
        if not (self.repo.record.active and event.action in _WORTH_A_LOOK and news):
            return
        if await self.has_member(event.sender, thread.user):  # No stranger can change a member's.
            self.change.request(Kind.THREAD, thread.number)
        else:
            await self.knock(thread, event.sender)


async def issues(context: Context, event: payloads.IssueEvent) -> None:
    issue = event.issue
    if (
        event.action == "closed"
        and issue.closed_at
        and context.is_own(event.sender)
        and await observe_closing(context.repo, context.change, issue.number, issue.closed_at)
    ):
        return
    await context.look_at(issue, event)


async def issue_comment(context: Context, event: payloads.CommentEvent) -> None:
    """Commands are taken from the delivery, so that editing or deleting one changes nothing."""
    change, number, comment = context.change, event.issue.number, event.comment
    if not context.is_own(comment.user):
        if event.action == "created":
            await record_comment(change, number, comment)
        elif event.action in ("edited", "deleted"):
            await capture.retract(change, f"comment {comment.id}")
    elif not context.is_own(event.sender):
        change.show(await displays.doubt_comment(change.db, change.repository, number, comment.id))


async def pull_request(context: Context, event: payloads.PullEvent) -> None:
    pull = event.pull_request
    if context.is_own(pull.user) and candidates.is_candidate(pull.head.ref):
        if event.action == "closed":
            await queue_store.forget_slot(context.change.db, context.repo.id, pull.head.ref)
        return
    await _decisions_in_description(context, event)
    if (
        pull.merged
        and await observe_merge(context.repo, context.change, pull.number)
        and context.is_own(event.sender)
    ):
        return
    if event.action == "synchronize" and event.sender and not context.is_own(event.sender):
        await pushes.judge(
            context.repo, context.change, pull.number, event.sender.canonical, pull.updated_at
        )
    await context.look_at(pull, event)


async def _decisions_in_description(context: Context, event: payloads.PullEvent) -> None:
    pull, source = event.pull_request, f"pull {event.pull_request.number}"
    if pull.merged and event.action == "closed" and pull.user:
        body = pull.body or ""
        await capture.overhear(context.change, pull.number, source, pull.user.canonical, body)
    elif pull.merged and event.action == "edited" and "body" in event.changes:
        await capture.retract(context.change, source)


async def pull_request_review(context: Context, event: payloads.ReviewEvent) -> None:
    change, number, review = context.change, event.pull_request.number, event.review
    if await context.has_member(review.user):
        await hints.pull_changed(change, number)
    elif await queue_store.entry(change.db, change.repository, number):
        await context.knock(event.pull_request, review.user)
    await claim_store.renew_work(change, [number])
    source = f"review {review.id}"
    if event.action == "submitted" and review.user:
        heard = capture.acts(number, source, review.user.canonical, review.body or "", change.now)
        if await knocks.hear(change, heard):
            change.request(Kind.THREAD, number)
    elif event.action == "edited" and "body" in event.changes:
        await capture.retract(change, source)


async def push(context: Context, event: payloads.PushEvent) -> None:
    branch = event.ref.removeprefix("refs/heads/")
    if not context.is_own(event.sender):
        await hints.base_moved(context.change, branch)
        if not event.deleted:
            await presence.pushed(context.change, branch)
    if branch == context.repo.record.default_branch:
        touched = _touched(event)
        if touched is None or config.PATH in touched:
            await config.request_refresh(context.repo, context.change)
        if context.repo.record.active or context.repo.github.name == SHARED_REPOSITORY:
            await library.pushed(context.change, event.before, event.after, touched)


def _touched(event: payloads.PushEvent) -> set[str] | None:
    """None if the push does not list all that it changed."""
    if event.forced or not 0 < len(event.commits) < _PUSH_LISTS_AT_MOST:
        return None
    return {path for c in event.commits for path in (*c.added, *c.modified, *c.removed)}


async def check_run(context: Context, event: payloads.CheckRunEvent) -> None:
    run = event.check_run
    # A workflow's jobs can be many. Until one fails, the end of its run is the news.
    routine = run.app == payloads.App("github-actions") and run.conclusion in ("success", "skipped")
    if event.action == "completed" and not routine:
        await hints.checks_changed(context.change, run.head_sha)


async def status(context: Context, event: payloads.StatusEvent) -> None:
    if event.state != "pending":
        await hints.checks_changed(context.change, event.sha)


async def workflow_run(context: Context, event: payloads.WorkflowRunEvent) -> None:
    change, run = context.change, event.workflow_run
    await gates.run_changed(change, run.id, run.workflow_id)
    going = event.action != "completed"
    if not going:
        await hints.checks_changed(change, run.head_sha)
    if candidates.is_candidate(run.head_branch or "") and event.action != "in_progress":
        db, repository = change.db, change.repository
        wanted = await queue_store.note_run(db, repository, run.head_sha, run.id, going=going)
        if going and not wanted and context.is_own(event.sender):  # Its build was cancelled.
            change.request(Kind.STRAY_RUN, run.id)


ROUTES: dict[str, tuple[type[payloads.Payload], Callable[[Context, Any], Awaitable[None]]]] = {
    "check_run": (payloads.CheckRunEvent, check_run),
    "issue_comment": (payloads.CommentEvent, issue_comment),
    "issues": (payloads.IssueEvent, issues),
    "pull_request": (payloads.PullEvent, pull_request),
    "pull_request_review": (payloads.ReviewEvent, pull_request_review),
    "push": (payloads.PushEvent, push),
    "status": (payloads.StatusEvent, status),
    "workflow_run": (payloads.WorkflowRunEvent, workflow_run),
}

# These change which repositories the app is installed on, or what they are called.
INSTALLATION_EVENTS = frozenset({"installation", "installation_repositories", "repository"})
