"""GitHub's published files, as installed by `npm ci` in this folder."""

from functools import cache
from pathlib import Path

import msgspec

PACKAGES = Path(__file__).parent / "node_modules" / "@octokit"


@cache
def published(name):
    if not PACKAGES.is_dir():
        raise FileNotFoundError(f"{PACKAGES} is missing. Run `npm ci --prefix tests/contract`.")
    return msgspec.json.decode((PACKAGES / name).read_bytes())
