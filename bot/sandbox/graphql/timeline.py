"""Comments, labels and the events on an issue or pull request."""

from bot.sandbox import model
from bot.sandbox.graphql.viewer import Viewer, actor, node_id
from bot.sandbox.shapes import issues as shapes


def item_type(entry: model.Event | model.Comment) -> str:
    """The entry's name in `itemTypes`, which is mostly REST's name for it in capitals."""
    if isinstance(entry, model.Comment):
        return "ISSUE_COMMENT"
    return "RENAMED_TITLE_EVENT" if entry.kind == "renamed" else f"{entry.kind.upper()}_EVENT"


def item(viewer: Viewer, entry: model.Event | model.Comment) -> "Event | IssueComment":
    return IssueComment(viewer, entry) if isinstance(entry, model.Comment) else Event(entry)


class Label:
    def __init__(self, label: model.Label) -> None:
        self.id = node_id("LA", label.id)
        self.name = label.name
        self.color = label.color
        self.description = label.description


class Event:
    def __init__(self, event: model.Event) -> None:
        self.id = node_id("E", event.id)
        self.typename = item_type(event).title().replace("_", "")
        self.created_at = event.created_at
        self.actor = actor(event.actor)
        self.label = event.label and Label(event.label)
        self.previous_ref_name = event.before
        self.current_ref_name = event.after


class Comment:
    """What a comment has in common with the body of an issue or pull request."""

    def __init__(self, viewer: Viewer, written: model.Comment | model.Issue) -> None:
        self.body = written.body or ""
        self.author = actor(written.user)
        self.viewer_did_author = written.user is viewer.caller.account
        self.created_at = written.created_at
        self.updated_at = written.updated_at


class IssueComment(Comment):
    def __init__(self, viewer: Viewer, comment: model.Comment) -> None:
        super().__init__(viewer, comment)
        self._comment = comment
        self.id = node_id("IC", comment.id)
        self.database_id = comment.id
        self.full_database_id = str(comment.id)
        self.last_edited_at = comment.edited_at
        self.editor = actor(comment.editor)

    @property
    def url(self) -> str:
        return str(shapes.comment(self._comment)["html_url"])
