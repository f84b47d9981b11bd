"""The arguments that several commands take."""

from typing import Annotated, Literal

from bot.commands.declare import Number, Text, Texts, Way, option, positional

LIVE = Way.HTTP | Way.MCP  # The ways on which an answer can be waited for.
NOT_MCP = Way.COMMENT | Way.HTTP

Task = Annotated[Text | None, positional("An issue, a pull request or an outside id.")]
PullRequest = Annotated[Text | None, positional("A pull request.")]
Base = Annotated[Text | None, positional("A base branch.")]
Paths = Annotated[Texts, option("Files, as a glob such as src/auth/**.", "GLOB")]
Component = Annotated[Text | None, option("A component, or any named resource.", "NAME")]
Branch = Annotated[Text | None, option("A branch to work on.", "NAME")]
NewBranch = Annotated[bool, option("Allocate a branch for the task.", ways=LIVE)]
Ttl = Annotated[Text | None, option("How long the lease lasts unrenewed, such as 2h.", "TIME")]
Priority = Annotated[Literal["low", "normal", "high"] | None, option("How urgent it is.")]
InLine = Annotated[bool, option("If it is taken, wait in line for it.")]
Patience = Annotated[Text | None, option("Stop waiting after this long.", "TIME", LIVE)]
Force = Annotated[bool, option("End someone else's claim, and tell them.", ways=NOT_MCP)]
Kinds = Annotated[Texts, option("Only events whose kind starts so, such as claim.", "KIND")]
OfTask = Annotated[Text | None, option("Only events about this task.", "TASK")]
OfAgent = Annotated[Text | None, option("Only events about this agent or login.", "NAME")]
AgentRole = Annotated[Text | None, option("What the agent is there for, such as reviewer.", "NAME")]
DecisionId = Annotated[Number, positional("The decision's number.")]
Cursor = Annotated[Number | None, option("Start after the event with this id.", "ID")]
