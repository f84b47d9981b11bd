"""Every command: its name, arguments, role, help and examples. Each way in is built from this."""

# In the order in which help lists them.
# ruff: noqa: F403, I001
from bot.commands.declare import Command
from bot.commands.table.claims import *
from bot.commands.table.gates import *
from bot.commands.table.queue import *
from bot.commands.table.overlaps import *
from bot.commands.table.briefing import *
from bot.commands.table.overview import *

COMMANDS = {command.name: command for command in Command.__subclasses__()}
