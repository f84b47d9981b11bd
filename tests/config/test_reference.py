import json
import re
from pathlib import Path

import jsonschema_rs
import yaml

from bot.config import reference
from bot.config.parse import parse

DOCS = Path(__file__).parents[2] / "docs"


def test_the_docs_are_what_the_definition_generates():
    assert reference.table() in (DOCS / "config.md").read_text("utf-8")
    assert json.loads((DOCS / "dibs.schema.json").read_text()) == reference.json_schema()


def test_the_schema_takes_the_manuals_example_and_no_mistake():
    example = re.search(r"```yaml\n(.*?)```", (DOCS / "config.md").read_text("utf-8"), re.S)[1]
    validator = jsonschema_rs.validator_for(reference.json_schema())

    assert parse(example.encode())
    assert validator.is_valid(yaml.safe_load(example))
    for mistake in ("queu: {}", "queue: {slots: 0}", "queue: {method: ff}", "claims: {enabled: 3}"):
        assert not validator.is_valid(yaml.safe_load(mistake))


async def test_a_pull_request_that_changes_the_config_gets_its_faulty_lines_marked(world):
    faulty = "bots: [a]\nqueue:\n  slots: many\n  method: squash\n  landnig: fast-forward\n"
    pull = await world.writer.open_pull(files={".github/dibs.yml": faulty})

    check = await world.check(await world.head(pull), "dibs config")
    marked = await world.admin.get(f"/check-runs/{check['id']}/annotations")
    assert check["conclusion"] == "failure"
    assert [each["start_line"] for each in marked] == [3, 5]
    assert "did you mean `queue.landing`?" in marked[1]["message"]

    await world.writer.push(pull, {".github/dibs.yml": "queue: {slots: 2}\n"})
    assert (await world.check(await world.head(pull), "dibs config"))["conclusion"] == "success"
