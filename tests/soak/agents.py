"""Agents that race for tasks, and take a pull request from draft to merged for each.

An agent's life is an asynchronous generator, which yields to wait for the next round.
"""

import itertools
import json
import random

from bot import labels
from bot.commands.table import COMMANDS
from handlers.api import contract
from handlers.playground import REPOSITORY
from tests.soak import gates

LONG_LEASE = "30d"  # So that no claim ends by itself, and a second holder has no excuse.
WORDS = ["".join(sounds) for sounds in itertools.product(["ba", "ko", "mi", "tu", "ne"], repeat=4)]


class Board:
    """The tasks on offer. There are too few to go round, and all see the same ones for a round."""

    def __init__(self, shop, owner, pulls, width):
        self.pulls_left = pulls
        self.tasks = []
        self._shop, self._owner, self._width = shop, owner, width
        self._serials = itertools.count(1)

    def refill(self, taken):
        self.tasks = [task for task in self.tasks if task not in taken]
        for serial in itertools.islice(self._serials, self._width - len(self.tasks)):
            issue = serial % 3 == 0 and self._shop.open_issue(self._owner, f"Chore {serial}")
            self.tasks.append(str(issue.number) if issue else f"bd-{serial}")


class Agent:
    def __init__(self, soak, name, login):
        self.name, self.doing = name, "starting"
        self.pull = None
        self._soak, self._shop, self._record = soak, soak.shop, soak.record
        self._account, self._token = soak.github.account(login), soak.github.add_token(login)
        self._dice = random.Random(f"{soak.seed} {name}")
        self._answer = None

    async def life(self):
        while self._soak.board.pulls_left:
            self._soak.board.pulls_left -= 1
            for stage in (self._win_a_task, self._write, self._pass_a_gate, self._land):
                self.doing = stage.__name__.strip("_").replace("_", " ")
                async for _ in stage():
                    yield

    async def _ask(self, command, **arguments):
        """Ask until Dibs says yes or no. That leaves the answer, or None for a refusal."""
        path = contract.path(COMMANDS[command], REPOSITORY)
        body = json.dumps({"as": self.name, **arguments})
        headers = {"Authorization": f"Bearer {self._token}"}
        while True:
            status, answer = await self._soak.fleet.post(path, body, headers)
            if status in (200, 409):
                self._answer = json.loads(answer) if status == 200 else None
                return
            if status not in (502, 503):
                self._record.violate("error", f"`{command}` got {status}: {answer}")
            yield

    async def _win_a_task(self):
        while True:
            task = self._dice.choice(self._soak.board.tasks)
            async for _ in self._ask("claim", task=task, ttl=LONG_LEASE):
                yield
            if self._answer:
                break
            self._record.outcomes["claims refused"] += 1
            yield
        self._task, self.pull = task, None
        self._record.grant(task, self.name, lambda: self._task == task and not self._is_done)

    @property
    def _is_done(self):
        return self.pull is not None and self.pull.state == "closed"

    async def _write(self):
        part, editing = f"part{len(self._record.holders) // 8}", False
        if self._dice.random() < 0.4:
            async for _ in self._ask("claim", component=part, ttl=LONG_LEASE):
                yield
            editing = bool(self._answer)
            self._record.outcomes["claims refused"] += not editing
        if editing:
            self._record.grant(part, self.name, lambda: editing)
            yield
            editing = False
            async for _ in self._ask("release", component=part):
                yield
        task = self._task
        trouble = self._dice.choices(
            [None, f"risky/broken-{task}", f"risky/{part}-{task}", "shared.txt"], [85, 3, 7, 5]
        )[0]
        self._push(trouble)
        link = f"Fixes #{task}" if task.isdigit() else f"Task: {task}"
        body = f"{link}\nAgent: {self.name}"
        title = " ".join(self._dice.sample(WORDS, 3))
        self.pull = self._shop.open_draft(self._account, self._branch, title, body)
        yield
        self._shop.mark_ready(self.pull)

    @property
    def _branch(self):
        return f"{self.name}/{self._task}"

    def _push(self, *more):
        paths = filter(None, [f"work/{self.name}", *more])
        text = f"{self._dice.getrandbits(64)}\n"
        self._shop.push(self._account, self._branch, dict.fromkeys(paths, text))

    async def _pass_a_gate(self):
        """Queue behind the gate, and then do whatever it takes to have it open."""
        if self._dice.random() > 0.3:
            async for _ in self._queue():
                yield
            return
        gate = self._dice.choice(gates.KINDS)(self._soak, self.pull)
        async for _ in self._ask("gate add", **gate.arguments, blocks=[str(self.pull.number)]):
            yield
        id = self._answer["gate"]["id"]
        self._record.gates[id] = gate
        async for _ in self._queue():
            yield
        yield
        while not gate.is_decided():
            yield
        if not gate.holds():
            gate.waived = True
            async for _ in self._ask("gate resolve", id=id, **{"as": ""}):
                yield

    async def _queue(self):
        self._ejections = self._shop.ejections(self.pull)
        way = self._dice.choice(["call", "comment", "label"])
        if way == "call":
            async for _ in self._ask("queue", pr=str(self.pull.number)):
                yield
        elif way == "label" and labels.QUEUED not in self._shop.labels(self.pull):
            self._shop.label(self.pull, labels.QUEUED)
        else:
            self._record.commands.append(self._shop.comment(self.pull, "/dibs queue"))

    async def _land(self):
        while not self._is_done:
            if self._shop.ejections(self.pull) > self._ejections:
                self._record.outcomes["ejections"] += 1
                if self._dice.random() < 0.3:
                    self._shop.close(self.pull)
                    self._record.outcomes["given up"] += 1
                    return
                self._push()
                async for _ in self._queue():
                    yield
            yield
        self._record.outcomes["merged"] += 1
