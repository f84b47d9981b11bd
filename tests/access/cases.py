"""One use of each command: what it needs beforehand, and how to tell that it has worked.

None depends on another, so that a caller can try them all in one go.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

READINGS = {
    "claims": ("claims", "bd-secret"),
    "slot check": ("slot check vault", "secret-holder"),
    "gate list": ("gate list", "secret-reason"),
    "wait": ("wait bd-free", "No gate blocks"),
    "overlaps": ("overlaps secret coupons", "shared keywords"),
    "brief": ("brief", "The secret rule."),
    "decisions": ("decisions decision", "The secret decision"),
    "skills": ("skills", "secret-skill"),
    "status": ("status", "**Agents**"),
    "log": ("log --task bd-secret", "claim.granted"),
    "watch": ("watch --task bd-secret --after 0", "claim.granted"),
    "doctor": ("doctor", "Checked: leases"),
    "help": ("help unqueue", "Take a pull request out of the queue."),
}


@dataclass
class Case:
    line: str
    shows: str = ""  # Words of the answer.
    effect: Callable | None = None  # Of `Scene.state`: false before, and true after.
    form: dict = field(default_factory=dict)
    label: tuple = ()  # Whether it is added or removed, where, and its name.
    name: str = ""
    agent: str = ""


def holders(state, name):
    return [claim.agent.login for claim in state.claims if claim.name == name]


def is_queued(state, pull):
    return pull in [entry.pull for entry in state.queue]


def is_gated(state, task):
    return any(task in gate.blocks for gate in state.gates)


class Round:
    """The cases for one caller and one way in. Each has an agent of its own, named after it."""

    def __init__(self, scene, owner):
        self.scene, self.world, self.owner, self.admin = scene, scene.world, owner, scene.admin
        self.number = next(scene.numbers)

    async def cases(self, names):
        self.scene.pulls.reverse()
        self.scene.branches.reverse()
        self.issue = await self.world.admin.open_issue(f"Task {self.number}")
        return [await self._case(name) for name in names]

    async def _case(self, name):
        own = f"{name.replace(' ', '-')}-{self.number}"
        if name in READINGS:
            case = Case(*READINGS[name])
        else:
            agent = self.world.agent(own, token=self.owner.token)
            case = await getattr(self, name.replace(" ", "_"))(agent, own)
        case.name, case.agent = name, own
        return case

    async def claim(self, agent, own):
        return Case(
            f"claim --component {own}",
            effect=lambda state: holders(state, own) == [self.owner.login],
            label=("label", self.issue, f"claim:{own}"),
        )

    async def renew(self, agent, own):
        await agent(f"claim {own}")
        return Case(
            f"renew {own} --ttl 9h",
            effect=lambda state: (own, 9 * 3600) in [(c.name, c.ttl_seconds) for c in state.claims],
        )

    async def release(self, agent, own):
        line = f"/dibs claim --component {own} --as {own}"  # So that it shows as a label.
        await self.scene.person(self.owner).comment(self.issue, line)
        return Case(
            f"release --component {own}",
            effect=lambda state: not holders(state, own),
            form={"component": own, "force": "true"},
            label=("unlabel", self.issue, f"claim:{own}"),
        )

    async def next(self, agent, own):
        await self.world.admin.label(self.issue, own)
        return Case(
            f"next --label {own}",
            effect=lambda state: holders(state, str(self.issue)) == [self.owner.login],
        )

    async def slot_acquire(self, agent, own):
        return Case(
            f"slot acquire {own}", effect=lambda state: holders(state, own) == [self.owner.login]
        )

    async def slot_release(self, agent, own):
        await agent(f"slot acquire {own}")
        return Case(
            f"slot release {own}",
            effect=lambda state: not holders(state, own),
            form={"branch": own, "force": "true"},
        )

    async def gate_add(self, agent, own):
        return Case(f"gate add human --blocks {own}", effect=lambda state: is_gated(state, own))

    async def gate_resolve(self, agent, own):
        id = (await agent(f"gate add timer 30d --blocks {own}")).gate.id
        return Case(
            f"gate resolve {id}", effect=lambda state: not is_gated(state, own), form={"id": id}
        )

    async def gate_check(self, agent, own):
        awaited = await self.world.admin.open_issue()
        await agent(f"gate add gh:issue {awaited} --blocks {own}")
        async with self.world.losing_deliveries():
            await self.world.admin.close(awaited)
        return Case("gate check", effect=lambda state: not is_gated(state, own))

    async def queue(self, agent, own):
        pull = self.scene.pulls[0]
        await agent(f"unqueue {pull}")
        return Case(
            f"queue {pull}",
            effect=lambda state: is_queued(state, pull),
            form={"pr": pull},
            label=("label", pull, "dibs:queued"),
        )

    async def unqueue(self, agent, own):
        pull = self.scene.pulls[1]
        await agent(f"queue {pull}")
        return Case(
            f"unqueue {pull}",
            effect=lambda state: not is_queued(state, pull),
            form={"pr": pull},
            label=("unlabel", pull, "dibs:queued"),
        )

    async def pause(self, agent, own):
        branch = self.scene.branches[0]
        await agent(f"resume {branch}")
        return Case(
            f"pause {branch}", effect=lambda state: branch in state.paused, form={"branch": branch}
        )

    async def resume(self, agent, own):
        branch = self.scene.branches[1]
        await agent(f"pause {branch}")
        return Case(
            f"resume {branch}",
            effect=lambda state: branch not in state.paused,
            form={"branch": branch},
        )

    async def distinct(self, agent, own):
        pair = [self.scene.pulls[0], self.issue]
        return Case("distinct {} {}".format(*pair), effect=lambda state: pair in state.distinct)

    async def heartbeat(self, agent, own):
        return Case(
            f"heartbeat {own}", effect=lambda state: own in [a.progress for a in state.agents]
        )

    async def direct(self, agent, own):
        return Case(
            f"direct director {own}",
            effect=lambda state: own in [each.text for each in state.directives],
        )

    async def ack(self, agent, own):
        await agent("heartbeat")
        await self.admin(f"direct {own} {own}")
        return Case("ack", effect=lambda state: own not in [d.text for d in state.directives])

    async def note(self, agent, own):
        return Case(f"note {own}", effect=lambda state: state.decisions.get(own) == "kept")

    async def promote(self, agent, own):
        [decision] = (await agent(f"note {own}")).decisions
        await self.world.db.run("UPDATE decisions SET state = 'candidate' WHERE text = $1", own)
        return Case(
            f"promote {decision.id}",
            effect=lambda state: state.decisions[own] == "kept",
            form={"id": decision.id},
        )

    async def withdraw(self, agent, own):
        [decision] = (await agent(f"note {own}")).decisions
        return Case(f"withdraw {decision.id}", effect=lambda state: own not in state.decisions)

    async def retry(self, agent, own):
        await self.world.db.run(
            """INSERT INTO jobs (kind, scope, key, lane, priority, error)
               VALUES ('config', $1, '', 'deciding', 0, 'It broke.')""",
            self.world.repository.id,
        )
        return Case("retry", effect=lambda state: not state.problems)
