"""Every command, through every way in, for every kind of caller.

The two tables say what should happen. They take nothing from the product's own declarations.
"""

from dataclasses import replace

import pytest

from bot.commands.declare import Way
from bot.commands.table import COMMANDS
from handlers.cli import main
from handlers.dashboard.actions import BUTTONS
from handlers.shell.mcp import TOOLS
from tests.access.cases import Round
from tests.access.scene import SECRET, Who
from tests.access.ways import button, cli, comment, http, label, tool

TOKEN = {http, cli, tool}
USUAL = TOKEN | {comment}
ALL = USUAL | {label, button}

# fmt: off
TABLE = {
    "claim":        ("write", USUAL | {label}),
    "renew":        ("write", USUAL),
    "release":      ("write", ALL),
    "next":         ("write", USUAL),
    "claims":       ("read",  USUAL),
    "slot acquire": ("write", USUAL),
    "slot release": ("write", USUAL | {button}),
    "slot check":   ("read",  USUAL),
    "gate add":     ("write", USUAL),
    "gate resolve": ("write", USUAL | {button}),
    "gate list":    ("read",  USUAL),
    "gate check":   ("write", USUAL),
    "wait":         ("read",  TOKEN),
    "queue":        ("write", ALL),
    "unqueue":      ("write", ALL),
    "pause":        ("write", USUAL | {button}),
    "resume":       ("write", USUAL | {button}),
    "overlaps":     ("read",  USUAL),
    "distinct":     ("write", USUAL),
    "brief":        ("read",  USUAL),
    "heartbeat":    ("write", USUAL),
    "direct":       ("write", USUAL),
    "ack":          ("write", USUAL),
    "note":         ("write", USUAL),
    "promote":      ("write", USUAL | {button}),
    "withdraw":     ("write", USUAL),
    "decisions":    ("read",  USUAL),
    "skills":       ("read",  USUAL),
    "status":       ("read",  USUAL),
    "log":          ("read",  USUAL),
    "watch":        ("read",  TOKEN),
    "doctor":       ("read",  USUAL),
    "retry":        ("write", USUAL),
    "help":         ("read",  USUAL),
}

# A way is left out where GitHub itself bars it: a bot cannot sign in, nor a reader add a label.
CALLERS = {
    #                                   a read          a write         through
    "admin":                           ("done",         "done",         ALL),
    "writer":                          ("done",         "done",         ALL),
    "listed bot":                      ("done",         "done",         ALL - {button}),
    "triager":                         ("done",         "forbidden",    {label}),
    "reader":                          ("done",         "forbidden",    ALL - {label}),
    "stranger":                        ("done",         "forbidden",    ALL - {label}),
    "unlisted bot":                    ("done",         "forbidden",    ALL - {button}),
    "admin's read-only token":         ("done",         "forbidden",    TOKEN),
    "another installation":            ("done",         "forbidden",    TOKEN),
    "no token":                        ("unauthorized", "unauthorized", TOKEN | {button}),
    "stranger, if private":            ("not_found",    "not_found",    TOKEN | {button}),
    "metadata token, if private":      ("not_found",    "not_found",    TOKEN),
    "another installation, if private": ("not_found",   "not_found",    TOKEN),
}
# fmt: on
WRITERS = [caller for caller, (_, write, _) in CALLERS.items() if write == "done"]
IN_ORDER = (http, cli, tool, button, comment, label)

BOOKKEEPING = {"uptime", "sessions", "allowances", "members"}
# A refused comment or label is itself a change to its thread, and is logged and answered.
OF_THREADS = {"deliveries", "acts", "threads", "backlog", "displays", "notices"}
OF_THE_LOG = {"events", "repositories"}


def identify(scene, caller):
    world = scene.world
    match caller.removesuffix(", if private"):
        case "listed bot" | "unlisted bot":
            return scene.bot(caller.replace(" bot", "[bot]"), world.installation)
        case "another installation":  # Of the very bot that is listed here.
            return scene.bot("listed[bot]", scene.other_installation)
        case "metadata token":
            narrow = replace(world.installation, permissions={"metadata": "read"})
            return scene.bot("listed[bot]", narrow)
        case "admin's read-only token":
            return Who("admin", world.github.add_token("admin", read_only=True))
        case "no token":
            return Who("", "")
        case login:
            return scene.user(login)


def offered(way):
    return [name for name, (_, ways) in TABLE.items() if way in ways]


async def try_all(scene, caller, who, way, cases, issue):
    read, write, _ = CALLERS[caller]
    answers = [each async for each in way(scene, who, cases, issue)]
    await scene.world.settle()
    for case, (outcome, text) in zip(cases, answers, strict=True):
        expected = read if TABLE[case.name][0] == "read" else write
        if (case.name, way) == ("help", cli):  # It asks no server.
            expected = "done"
        where = f"{case.line}, by {way.__name__}, as {caller}: {text}"
        assert outcome == expected, where
        assert case.shows in text if outcome == "done" else SECRET not in text.lower(), where
        assert not (who.token and who.token in text), where


def test_the_table_has_every_command_and_every_way_that_it_has():
    assert TABLE.keys() == COMMANDS.keys()
    assert set(offered(comment)) == {c.name for c in COMMANDS.values() if Way.COMMENT in c.ways}
    assert set(offered(tool)) == {command.name for command in TOOLS.values()}
    assert set(offered(button)) == {command.name for command in BUTTONS}
    assert {name.split()[0] for name in offered(cli)} <= main.commands.keys()


@pytest.mark.parametrize("caller", WRITERS)
async def test_what_is_allowed_takes_effect(scene, caller):
    who = identify(scene, caller)
    for way in filter(CALLERS[caller][2].__contains__, IN_ORDER):
        round = Round(scene, who)
        cases = await round.cases(offered(way))
        changes = [case for case in cases if TABLE[case.name][0] == "write"]
        before = await scene.state()
        assert [case.line for case in changes if case.effect(before)] == []

        await try_all(scene, caller, who, way, cases, round.issue)

        after = await scene.state()
        assert [case.line for case in changes if not case.effect(after)] == [], way.__name__


async def test_anyone_else_changes_nothing_and_by_token_spends_nothing(scene):
    world, round = scene.world, Round(scene, scene.user("writer"))
    cases = await round.cases(TABLE)
    world.expects_failed_jobs = True  # The one that nobody here may retry.

    async def everything(way):
        if way not in (comment, label):
            return await scene.stored(but=BOOKKEEPING), world.calls()
        return (
            await scene.stored(but=BOOKKEEPING | OF_THREADS | OF_THE_LOG),
            [event for event in await world.events() if event.kind != "command.refused"],
            [await world.labels(thread) for thread in (round.issue, *scene.pulls)],
        )

    for caller in (each for each in CALLERS if each not in WRITERS):
        world.repository.private = caller.endswith("if private")
        who = identify(scene, caller)
        await world.db.run("DELETE FROM allowances")  # Together, they would be a flood.
        for way in filter(CALLERS[caller][2].__contains__, IN_ORDER):
            before = await everything(way)
            own = [case for case in cases if case.name in offered(way)]

            await try_all(scene, caller, who, way, own, round.issue)

            assert await everything(way) == before, f"{way.__name__}, as {caller}"
