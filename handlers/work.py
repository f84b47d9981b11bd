"""What each kind of job does."""

from datetime import datetime

from bot import installations, labels, polling, redelivery, tidy
from bot.app import App
from bot.briefing import library
from bot.claims import expiry
from bot.claims.close_out import close_out
from bot.config import proposals
from bot.config import refresh as config
from bot.conflicts.forecast import forecast
from bot.gates import checking, dependencies
from bot.gates.model import Condition
from bot.github import runs
from bot.overlaps.review import review
from bot.publish import restored
from bot.publish.publisher import publish
from bot.queue.turn import take_turn
from bot.reconcile import reconcile
from bot.repo import Repo
from bot.store.jobs import Job, Kind
from bot.strangers import door
from handlers import inbox, threads


async def perform(app: App, job: Job) -> datetime | None:
    match job.kind:
        case Kind.INBOX:
            return await inbox.drain(app, job.scope)
        case Kind.SURVEY:
            return await installations.survey(app)
        case Kind.INSTALLATION:
            await installations.refresh(app, int(job.key))
            return None
        case Kind.REDELIVERY:
            return await redelivery.ask_again(app, job.key)
        case Kind.GATE:  # Its repository may be gone, and others' gates still waiting.
            await checking.check(app, Condition.parse(job.key))
            return None
        case Kind.TIDY:
            return await tidy.prune(app)
    repo = await Repo.load(app, job.scope)
    return await _perform_in(repo, job) if repo else None


async def _perform_in(repo: Repo, job: Job) -> datetime | None:
    match job.kind:
        case Kind.QUEUE | Kind.PUBLISH | Kind.GATE_TIMEOUT | Kind.EXPIRY if not repo.record.active:
            pass  # Left from an earlier installation. Starting work again asks for them anew.
        case Kind.QUEUE:
            return await take_turn(repo, job.key)
        case Kind.PUBLISH:
            await restored.find_status_comments(repo)
            return await publish(repo)
        case Kind.RECONCILE:
            return await reconcile(repo)
        case Kind.POLL:
            return await polling.poll(repo)
        case Kind.LABELS if repo.record.active:
            await labels.create(repo.github)
        case Kind.THREAD:
            await threads.attend(repo, int(job.key))
        case Kind.STRANGERS:
            return await door.receive(repo)
        case Kind.EXPIRY:
            return await expiry.expire(repo)
        case Kind.CLOSE_OUT:
            await close_out(repo, int(job.key))
        case Kind.OVERLAPS:
            await review(repo, int(job.key))
        case Kind.CONFLICTS:
            await forecast(repo, int(job.key))
        case Kind.STRAY_RUN:
            await runs.cancel(repo.github, int(job.key))
        case Kind.GATE_TIMEOUT:
            return await checking.time_out(repo)
        case Kind.DEPENDENCIES:
            await dependencies.judge(repo, int(job.key))
        case Kind.LIBRARY:
            await library.refresh(repo)
        case Kind.CONFIG:
            await config.refresh(repo)
        case Kind.CONFIG_PROPOSAL:
            await proposals.check(repo, job.key)
        case Kind.CONFIG_REPORT:
            await config.report(repo, job.key)
    return None
