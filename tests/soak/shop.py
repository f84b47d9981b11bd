"""The repository, as its people use it. They act inside the sandbox, where no fault strikes."""

from bot.sandbox import issues, pulls, pushes
from bot.sandbox.git import HEADS
from bot.sandbox.model import Pull


class Shop:
    def __init__(self, github, repository):
        self.github, self.repository, self.git = github, repository, repository.git
        self.bot = github.app.bot
        repository.delete_branch_on_merge = True

    @property
    def tip(self):
        return self.git.branch("main")

    def push(self, author, branch, files):
        """Put the branch at one new commit on top of `main`."""
        blobs = {path: self.git.write_blob(text.encode()) for path, text in files.items()}
        tree, person = self.git.write_tree(self.tip, blobs), self.github.person(author)
        sha = self.git.write_commit(tree, [self.tip], "Change files", person, person)
        pushes.move_ref(self.github, self.repository, author, HEADS + branch, sha)
        return sha

    def open_issue(self, author, title):
        return issues.open_issue(self.github, self.repository, author, title, None)

    def open_draft(self, author, branch, title, body):
        pull = Pull(
            **issues.new_fields(self.github, self.repository, author, title, body),
            pull_id=self.github.next_id(),
            head_repo=self.repository,
            head_ref=branch,
            head_sha="",
            base_ref="main",
            base_sha="",
            draft=True,
        )
        pulls.open_pull(self.github, pull)
        return pull

    def mark_ready(self, pull):
        pulls.set_draft(self.github, pull, pull.user, False)

    def close(self, thread):
        issues.close(self.github, thread, thread.user)

    def comment(self, pull, body):
        return issues.add_comment(self.github, pull, pull.user, body).id

    def label(self, pull, name):
        label = issues.ensure_label(self.github, self.repository, name)
        issues.set_labels(self.github, pull, pull.user, [*pull.labels, label])

    def labels(self, thread):
        return {label.name for label in thread.labels}

    def said_by_dibs(self, thread):
        return [comment.body for comment in thread.comments if comment.user is self.bot]

    def ejections(self, pull):
        return sum(body.count("**Ejected.**") for body in self.said_by_dibs(pull))
