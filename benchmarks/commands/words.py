"""Titles, prose and paths that resemble one another about as much as a real project's do."""

import random
from itertools import accumulate, product

VERBS = ("Fix", "Add", "Remove", "Speed up", "Document", "Retry", "Validate", "Rename", "Cache")
FILES_PER_FOLDER = 2
LINES_PER_FILE = 40


class Words:
    def __init__(self, folders: int) -> None:
        self.dice = random.Random(0)
        syllables = list(map("".join, product("bdfgklmnprstvz", "aeiou")))
        self._words = ["".join(self.dice.choices(syllables, k=3)) for _ in range(3000)]
        self._weights = list(accumulate(1 / (rank + 10) for rank in range(len(self._words))))
        self._folders = [f"src/{name}" for name in self.dice.sample(self._words, folders)]
        self.files = {
            f"{folder}/{name}.py": [self.line() for _ in range(LINES_PER_FILE)]
            for folder in self._folders
            for name in self.dice.sample(self._words, FILES_PER_FOLDER)
        }

    def prose(self, length: int) -> str:
        return " ".join(self.dice.choices(self._words, cum_weights=self._weights, k=length))

    def title(self) -> str:
        return f"{self.dice.choice(VERBS)} {self.prose(5)}"

    def line(self) -> str:
        return "{} = {}({})\n".format(*self.prose(3).split())

    def folder(self) -> str:
        return self.dice.choice(self._folders)

    def change(self) -> dict[str, str]:
        """Three new files. A tenth of the changes also touch a file that others may touch."""
        path = self.dice.choice(list(self.files))
        lines = self.files[path].copy()
        lines[self.dice.randrange(len(lines))] = self.line()
        folder = path.rpartition("/")[0]
        new = (f"{folder}/{self.prose(3).replace(' ', '_')}.py" for _ in range(3))
        edited = {path: "".join(lines)} if self.dice.random() < 0.1 else {}
        return edited | {name: self.line() + self.line() for name in new}
