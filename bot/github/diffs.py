"""What a pull request changes."""

from msgspec import Struct

from bot.github.errors import Rejected
from bot.github.remote import Remote


class _File(Struct):
    filename: str
    patch: str = ""  # Absent for a binary file, or a very large change.
    previous_filename: str = ""  # Only for one that was renamed.


async def of_pull(remote: Remote, number: int) -> str:
    """As a unified diff."""
    return "".join(
        f"diff --git\n--- a/{file.filename}\n+++ b/{file.filename}\n{file.patch}\n"
        for file in await _first_files(remote, number)
    )


async def former_names(remote: Remote, number: int) -> list[str]:
    """Of the files that it renames. GraphQL gives only their new names."""
    files = await _first_files(remote, number)
    return [file.previous_filename for file in files if file.previous_filename]


async def _first_files(remote: Remote, number: int) -> list[_File]:
    """Up to 100, or none if GitHub will not work them out."""
    try:
        return await remote.get("/pulls/{n}/files?per_page=100", list[_File], n=number)
    except Rejected:
        return []
