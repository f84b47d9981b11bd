"""The pure choice of what to build, land and eject."""

from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from bot.queue.planner.decision import plan
from bot.queue.planner.estimates import estimate

__all__ = ["estimate", "plan"]

# The matrices are small: more threads would only spin, and take cores from the server.
threadpool_limits(1, user_api="blas")
