"""Check recorded traffic against GitHub's published descriptions.

    npm ci --prefix tests/contract
    DIBS_RECORD=FOLDER pytest
    python -m tests.contract.check FOLDER

Three things are let through:

- A bad request that the sandbox refused, if one of the sandbox's own tests sent it. The refusal is
  still checked. A bad request from any other test is a fault even when refused.
- A response that a fault switch made up. Its request is still checked.
- The statuses that any operation can give (`rest.UNIVERSAL_STATUSES`). Their bodies are checked.

Headers are not recorded, so they are not checked. GraphQL results need no check of their own: they
come from executing a schema that is checked to be a subset of GitHub's.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from bot.sandbox.graphql.schema import SCHEMA
from tests.contract.queries import query_faults, subset_faults
from tests.contract.recorder import records
from tests.contract.rest import UNIVERSAL_STATUSES, find_operation
from tests.contract.webhooks import webhook_faults

SANDBOX_TESTS = "tests/sandbox/"


@dataclass
class Report:
    checked: dict = field(default_factory=lambda: defaultdict(Counter))  # Subjects, by kind.
    faults: dict = field(default_factory=lambda: defaultdict(list))  # Tests, by (subject, fault).
    refused: int = 0
    injected: int = 0

    def add(self, test, exchange):
        if exchange.event:
            subject = ".".join(filter(None, (exchange.event, exchange.payload.get("action"))))
            self.checked["webhooks"][subject] += 1
            self.blame(subject, test, webhook_faults(exchange.event, exchange.payload))
        elif (exchange.method, exchange.path) == ("POST", "/graphql"):
            self._add_query(test, exchange)
        else:
            self._add_rest(test, exchange)

    def blame(self, subject, test, faults):
        for fault in set(faults):
            self.faults[subject, fault].append(test)

    def _add_rest(self, test, exchange):
        # A moved repository's redirect leads to its id, a form that the description leaves out.
        path = re.sub(r"^/repositories/\d+", "/repos/owner/repo", exchange.path)
        exchange = replace(exchange, path=path)
        operation = find_operation(exchange.method, exchange.path)
        subject = operation.name if operation else f"{exchange.method} {exchange.path}"
        self.checked["REST exchanges"][subject] += 1
        faults = operation.request_faults(exchange) if operation else ["no such operation"]
        self._blame_request(subject, test, list(faults), refused=400 <= exchange.status < 500)
        if exchange.injected:
            self.injected += 1
        elif operation:
            self.blame(subject, test, operation.response_faults(exchange))

    def _add_query(self, test, exchange):
        self.checked["GraphQL requests"][str(_query_text(exchange.request))] += 1
        refused = not isinstance(exchange.response, dict) or "data" not in exchange.response
        self._blame_request("GraphQL", test, query_faults(exchange.request), refused=refused)
        if exchange.injected:
            self.injected += 1
        elif exchange.status not in {200, *UNIVERSAL_STATUSES}:
            self.blame("GraphQL", test, [f"the sandbox failed with {exchange.status}"])

    def _blame_request(self, subject, test, faults, *, refused):
        if faults and refused and test.startswith(SANDBOX_TESTS):
            self.refused += 1
        else:
            self.blame(subject, test, faults)

    def lines(self):
        for (subject, fault), tests in sorted(self.faults.items()):
            yield f"{subject}: {fault}\n    {len(tests)}x, first in {tests[0] or 'no test'}"
        for kind, subjects in sorted(self.checked.items()):
            yield f"Checked {subjects.total():,} {kind} of {len(subjects)} kinds."
        yield f"Let through {self.refused} refused requests and {self.injected} injected responses."
        yield f"Faults: {len(self.faults)}." if self.checked else "Nothing was recorded."


def _query_text(request):
    return request.get("query") if isinstance(request, dict) else None


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", help="the folder that DIBS_RECORD named during the tests")
    folder = parser.parse_args(arguments).folder
    report = Report()
    report.blame("The sandbox's GraphQL schema", "", subset_faults(SCHEMA))
    for each in records(folder):
        report.add(each.test, each.exchange)
    print(*report.lines(), sep="\n")
    return 0 if report.checked and not report.faults else 1


if __name__ == "__main__":
    sys.exit(main())
