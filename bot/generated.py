"""Files that tools write, and that say nothing of what a change is about."""

import re

_GENERATED = re.compile(
    r"""(?:^|/)(?:
        (?:go(?:\.work)?\.sum|npm-shrinkwrap\.json|package\.resolved)$
      | (?:dist|vendor|node_modules|_*generated_*|__snapshots__)/
    )
    | (?:[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)|\.lock|\.min\.(?:js|css)|\.(?:js|css)\.map|\.snap
      | \.pb\.\w+|_pb2(?:_grpc)?\.pyi?|[._]generated\.\w+|[._]gen\.(?:go|ts)|\.g\.(?:dart|cs))$""",
    re.IGNORECASE | re.VERBOSE,
)


def is_generated(path: str) -> bool:
    """Lock files too."""
    return bool(_GENERATED.search(path))
