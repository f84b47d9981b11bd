"""The stored versions of rules and skills, and keeping them in step with GitHub."""

from msgspec import Struct
from msgspec.structs import replace

from bot.briefing import documents, readers
from bot.briefing.documents import Content, Document, Kind
from bot.change import Change
from bot.github import files, trees
from bot.queue import hints
from bot.repo import Repo
from bot.store import jobs
from bot.store.database import Queries
from bot.store.jobs import Job

MAX_DOCUMENTS = 1000  # Of each kind.

SELECT = """
    SELECT documents.*, source <> repository AS inherited, private
    FROM shelves JOIN documents USING (source) JOIN libraries USING (source)
    WHERE repository = $1"""


class _Version(Struct, frozen=True):
    path: str
    kind: Kind
    blob: str | None
    content: Content


async def current(db: Queries, repository: int, kind: Kind, after: int = 0) -> list[Document]:
    """Removals too. The owner's come first, so that a repository's own have the last word."""
    sql = f"{SELECT} AND current AND kind = $2 AND id > $3 ORDER BY inherited DESC, path"
    return await db.all(Document, sql, repository, kind, after)


async def problems(db: Queries, repository: int) -> list[str]:
    sql = f"{SELECT} AND current AND content ? 'problem' AND (source = repository OR NOT private)"
    return list(map(documents.problem, await db.all(Document, sql, repository)))


async def pushed(change: Change, before: str, after: str, paths: set[str] | None) -> None:
    """To the default branch. `paths` is None if the push does not list them all."""
    untouched = paths is not None and not any(map(documents.kind_of, paths))
    sql = "UPDATE libraries SET tip = $3 WHERE (source, tip) = ($1, $2) RETURNING true"
    if not (untouched and await change.db.value(sql, change.repository, before, after)):
        change.request(jobs.Kind.LIBRARY)


async def compare(repo: Repo, sources: files.Sources) -> None:
    """Have each library read again whose repository has moved on unannounced."""
    # Spelt as the query spells them. One that is missing or empty is null, and so never stale.
    own, shared = (
        f"{source.default_branch_ref.target.oid} {source.is_private}".lower()
        if source and source.default_branch_ref
        else None
        for source in (sources.repository, sources.shared)
    )
    stale = await repo.db.column(
        int,
        """SELECT source FROM shelves LEFT JOIN libraries USING (source) WHERE repository = $1
           AND coalesce(tip || ' ' || private, '') <> CASE source WHEN $1 THEN $2 ELSE $3 END""",
        repo.id,
        own,
        shared,
    )
    if stale:
        await jobs.request(repo.db, [Job(id, jobs.Kind.LIBRARY) for id in stale], repo.now)


async def await_first_reading(repo: Repo) -> None:
    """A repository's very first call may be for a brief, ahead of the job that reads its rules."""
    sql = """SELECT source FROM shelves LEFT JOIN libraries USING (source)
             WHERE repository = $1 AND tip IS NULL"""
    for source in await repo.db.column(int, sql, repo.id) if repo.record.active else ():
        if unread := await Repo.load(repo.app, source):
            await refresh(unread)


async def refresh(repo: Repo) -> None:
    head = await trees.head(repo.github)
    tip = head.default_branch_ref.target.oid if head.default_branch_ref else ""
    changed = await _read_changes(repo, tip) if tip else []
    async with repo.db.transaction() as db:
        # In one order, and before any id is drawn, so that each log sees the versions in order.
        audience = await db.column(
            int,
            """SELECT id FROM repositories
               WHERE id IN (SELECT repository FROM shelves WHERE source = $1)
               AND (active OR id = $1) ORDER BY id FOR NO KEY UPDATE""",
            repo.id,
        )
        await db.run(
            """INSERT INTO libraries VALUES ($1, $2, $3)
               ON CONFLICT (source) DO UPDATE SET tip = $2, private = $3""",
            repo.id,
            tip,
            head.is_private,
        )
        ids = await _add(db, repo, tip, changed)
        for repository in audience if ids else ():
            await _announce(Change(db, repository, repo.now), ids)


async def _read_changes(repo: Repo, tip: str) -> list[_Version]:
    sql = "SELECT * FROM documents WHERE source = $1 AND current AND blob IS NOT NULL"
    known = {each.path: each for each in await repo.db.all(_Version, sql, repo.id)}
    listed = await trees.files(repo.github, tip, vital=documents.RULES)
    found: dict[str, tuple[Kind, trees.File]] = {}
    for kind in ("rule", "skill"):
        of_kind = [file for file in listed if documents.kind_of(file.path) == kind]
        found |= {file.path: (kind, file) for file in of_kind[:MAX_DOCUMENTS]}
    new = [
        (kind, file)
        for kind, file in found.values()
        if file.path not in known or known[file.path].blob != file.sha
    ]
    readable = [file.sha for _, file in new if file.size <= documents.MAX_BYTES]
    texts = await trees.texts(repo.github, readable)
    versions = []
    for kind, file in new:
        last = known[file.path].content if file.path in known else None
        content = documents.read(file.path, texts.get(file.sha), last)
        versions.append(_Version(file.path, kind, file.sha, content))
    gone = (old for path, old in known.items() if path not in found)
    return versions + [
        _Version(old.path, old.kind, None, replace(old.content, text="", problem=None))
        for old in gone
    ]


async def _add(db: Queries, repo: Repo, commit: str, versions: list[_Version]) -> list[int]:
    """Those that another reading has stored meanwhile are not stored again."""
    return await db.column(
        int,
        """WITH new AS (
               SELECT * FROM jsonb_to_recordset($2)
                   AS read (path text, kind text, blob text, content jsonb)
               WHERE NOT EXISTS (
                   SELECT FROM documents WHERE source = $1 AND current AND path = read.path
                   AND blob IS NOT DISTINCT FROM read.blob)),
           old AS (
               UPDATE documents SET current = false
               WHERE source = $1 AND current AND path IN (SELECT path FROM new)
               RETURNING path, version)
           INSERT INTO documents (source, path, version, kind, blob, commit, at, current, content)
           SELECT $1, path, coalesce(version, 0) + 1, kind, blob, $3, $4, true, content
           FROM new LEFT JOIN old USING (path) RETURNING id""",
        repo.id,
        versions,
        commit,
        repo.now,
    )


async def _announce(change: Change, ids: list[int]) -> None:
    db, repository = change.db, change.repository
    added = await db.all(Document, f"{SELECT} AND id = ANY ($2) ORDER BY id", repository, ids)
    for document in added:
        if document.kind == "rule":
            kind = "rule.removed" if document.removed else "rule.changed"
            change.log(kind, rule=document.public_origin, blocking=document.content.blocking)
    if any(document.kind == "rule" for document in added):
        change.show(await readers.open_pulls(db, repository))
        await hints.wake(change)
    await change.flush()
