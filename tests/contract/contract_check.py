"""The checker catches faults. These need `npm ci`, so they are run by path."""

import graphql
import pytest

from bot.sandbox.graphql.schema import SCHEMA
from bot.sandbox.recording import Exchange
from tests.contract.check import Report, main
from tests.contract.examples import examples
from tests.contract.queries import subset_faults
from tests.contract.recorder import record

REPO = "/repos/acme/shop"
LABEL = {
    "id": 1,
    "node_id": "LA_1",
    "url": "https://example.com/labels/bug",
    "name": "bug",
    "color": "ededed",
    "default": False,
    "description": None,
    "archived_at": None,
    "archived_by": None,
}
REFUSAL = {"message": "Validation Failed", "documentation_url": "https://example.com"}


def faults(exchange, test="tests/test_claims.py::test"):
    report = Report()
    report.add(test, exchange)
    return "\n".join(fault for _, fault in report.faults)


def create_label(**changes):
    usual = {"request": {"name": "bug"}, "status": 201, "response": LABEL}
    return Exchange("POST", f"{REPO}/labels", **usual | changes)


def listing(path, **query):
    return Exchange("GET", REPO + path, query, status=200, response=[])


def ask(query, **variables):
    request = {"query": query, "variables": variables}
    return Exchange("POST", "/graphql", {}, request, 200, {"data": {}})


@pytest.mark.parametrize(
    "exchange",
    [
        create_label(),
        create_label(status=401, response={"message": "Bad credentials", "status": "401"}),
        create_label(status=502, response={"message": "Server Error"}, injected=True),
        listing("/pulls", state="all", per_page="100"),
        listing("/issues/comments"),
        listing("/commits/feature/with/slashes/statuses"),
        ask("query($n: String!) { repository(owner: $n, name: $n) { id } }", n="shop"),
    ],
)
def test_what_github_describes_passes(exchange):
    assert faults(exchange) == ""


@pytest.mark.parametrize(
    ("exchange", "fault"),
    [
        (listing("/pull-requests"), "no such operation"),
        (Exchange("PUT", f"{REPO}/labels", status=200), "no such operation"),
        (listing("/pulls", status="open"), "query parameter status is unknown"),
        (listing("/pulls", state="merged"), "query parameter state: the value is not one of"),
        (listing("/pulls/first/files"), "path parameter pull_number"),
        (Exchange("GET", "/search/issues", status=304), "query parameter q is missing"),
        (create_label(request=None), "request has no body"),
        (create_label(request={}), 'request: "name" is a required property'),
        (create_label(request={"name": "bug", "colour": "red"}), "'colour' was unexpected"),
        (create_label(status=200), "status 200 is not documented"),
        (create_label(status=500), "the sandbox failed with 500"),
        (create_label(response=LABEL | {"name": None}), "201 response.name: the value is not of"),
        (create_label(response=LABEL | {"slug": "bug"}), "'slug' was unexpected"),
        (create_label(status=403, response={"error": "no"}), "'error' was unexpected"),
        (create_label(request={}, status=502, injected=True), '"name" is a required property'),
        (Exchange("DELETE", f"{REPO}/labels/bug", status=204, response={}), "has a body"),
        (ask("{ viewer { nickname } }"), "Cannot query field 'nickname'"),
        (ask("{ viewer {"), "Syntax Error"),
        (ask("query($n: String!) { repository(owner: $n, name: $n) { id } }", n=1), "'$n'"),
        (Exchange(event="issues", payload={"action": "shelved"}), "no such webhook"),
        (Exchange(event="issues", payload={"action": "opened"}), '"issue" is a required'),
        (Exchange(event="ping", payload={"hook": {"created_at": "noon"}}), "date-time"),
        (Exchange(event="ping", payload={"hook": {"mood": "calm"}}), "'mood' was unexpected"),
    ],
)
def test_a_departure_is_named(exchange, fault):
    assert fault in faults(exchange)


def test_only_the_sandboxs_own_tests_may_send_a_bad_request_and_only_to_be_refused():
    refused = create_label(request={}, status=422, response=REFUSAL)
    sandbox_test = "tests/sandbox/test_labels.py::test"

    assert faults(refused, sandbox_test) == ""
    assert "required" in faults(refused)
    assert "required" in faults(create_label(request={}), sandbox_test)


def test_the_sandboxs_schema_is_a_subset():
    assert list(subset_faults(SCHEMA)) == []


@pytest.mark.parametrize(
    "definition",
    [
        "type User { nickname: String }",
        "type User { login: String }",
        "type User { name: String! }",
        "type User { login(short: Boolean): String! }",
        "type User { repository: Repository } type Repository { id: ID! }",
        "type User { login: String! } enum IssueState { OPEN SHELVED }",
        "type User { login: String! } type Wish { id: ID! }",
    ],
)
def test_a_schema_that_departs_is_no_subset(definition):
    schema = graphql.build_schema("type Query { viewer: User! } " + definition)

    assert len(list(subset_faults(schema))) == 1


def test_recorded_traffic_decides_the_exit_status(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DIBS_RECORD", str(tmp_path))
    assert main([str(tmp_path)]) == 1
    assert "Nothing was recorded." in capsys.readouterr().out

    record(create_label())
    assert main([str(tmp_path)]) == 0

    for name in (1, 2):
        record(create_label(response=LABEL | {"name": name}))
    assert main([str(tmp_path)]) == 1
    assert "2x, first in tests/contract/contract_check.py" in capsys.readouterr().out


def test_the_examples_cover_the_events_that_matter():
    assert {"push", "pull_request", "issue_comment"} <= {event for event, _ in examples()}
