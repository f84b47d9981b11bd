"""Reading a file from the default branch of a repository and of its owner's `.github`."""

from bot.github.remote import Node, Oid, Remote

SHARED_REPOSITORY = ".github"

_QUERY = """
query($owner: String!, $name: String!, $shared: String!, $file: String!) {
    repository(owner: $owner, name: $name) { ...file }
    shared: repository(owner: $owner, name: $shared) { ...file }
}
fragment file on Repository {
    nameWithOwner isPrivate
    defaultBranchRef { target { oid } }
    object(expression: $file) { ... on Blob { text } }
}"""


class Blob(Node, frozen=True):
    text: str | None = None  # None if it is binary, or a folder.


class Branch(Node, frozen=True):
    target: Oid


class Source(Node, frozen=True):
    name_with_owner: str
    is_private: bool
    default_branch_ref: Branch | None
    object: Blob | None


class Sources(Node, frozen=True):
    repository: Source
    shared: Source | None


async def read(remote: Remote, path: str) -> Sources:
    return await remote.client.query(
        _QUERY,
        Sources,
        owner=remote.owner,
        name=remote.name,
        shared=SHARED_REPOSITORY,
        file=f"HEAD:{path}",
    )


async def at(remote: Remote, commit: str, path: str) -> Blob | None:
    field = "object(expression: $each) { ... on Blob { text } }"
    found = await remote.select_each(field, Blob, ("String!", [f"{commit}:{path}"]))
    return next(iter(found.values()), None)
