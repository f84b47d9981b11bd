"""What a pull request changes."""

from msgspec import Struct

from bot.github.errors import Rejected
from bot.github.remote import Remote


class _File(Struct):
    filename: str
    patch: str = ""  # Absent for a binary file, or a very large change.


async def of_pull(remote: Remote, number: int) -> str:
    """A unified diff of its first 100 files, or nothing if GitHub will not work it out."""
    try:
        files = await remote.get("/pulls/{n}/files?per_page=100", list[_File], n=number)
    except Rejected:
        return ""
    return "".join(
        f"diff --git\n--- a/{file.filename}\n+++ b/{file.filename}\n{file.patch}\n"
        for file in files
    )
