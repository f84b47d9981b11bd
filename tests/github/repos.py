"""A real bare repository that plays the remote, and a clone in which to write its history."""

import os
import subprocess

from bot.github.git import GitCache

TOKEN = "ghs_secret"
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "writer" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "writer@example.test" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments):
    command = ["git", "-C", folder, *arguments]
    return subprocess.check_output(command, env=ENVIRONMENT, text=True).strip()


class Remote:
    def __init__(self, folder):
        self.bare = folder / "remote.git"
        self.work = folder / "work"
        self.cache = folder / "the cache"
        self.contacts = 0
        git(folder, "init", "--quiet", "--template=", "--bare", self.bare)
        git(folder, "init", "--quiet", "--template=", "--initial-branch=main", self.work)
        self.root = self.commit("main", {"README": "shop\n"})

    def commit(self, branch, files, *, on=None, message="Change"):
        """Commit these files (None deletes one) and push the commit to the branch."""
        if on:
            git(self.work, "checkout", "--quiet", "--detach", on)
        for name, text in files.items():
            if text is None:
                (self.work / name).unlink()
            else:
                (self.work / name).parent.mkdir(exist_ok=True)
                (self.work / name).write_text(text)
        git(self.work, "add", "--all")
        git(self.work, "commit", "--quiet", "--allow-empty", "--message", message)
        git(self.work, "push", "--quiet", "--force", self.bare, f"HEAD:refs/heads/{branch}")
        return git(self.work, "rev-parse", "HEAD")

    def hook(self, name, script):
        hook = self.bare / "hooks" / name
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)

    def mirror(self, url=None):
        return GitCache(self.cache).mirror(7, url or self.bare.as_uri(), self._token)

    async def _token(self):
        self.contacts += 1
        return TOKEN
