"""GitHub's own example of each webhook."""

from tests.contract.published import published


def examples():
    """Yield (event name, payload) for every example."""
    for event in published("webhooks-examples/api.github.com/index.json"):
        for payload in event["examples"]:
            yield event["name"], payload
