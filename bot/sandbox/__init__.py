"""A stateful stand-in for GitHub: its REST and GraphQL APIs, git over HTTP, webhooks and CI."""

from bot.sandbox.ci.jobs import Job
from bot.sandbox.errors import ApiError
from bot.sandbox.model import Installation, Repository
from bot.sandbox.recording import Call, Exchange
from bot.sandbox.server import Sandbox

__all__ = ["ApiError", "Call", "Exchange", "Installation", "Job", "Repository", "Sandbox"]
