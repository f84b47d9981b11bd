"""Holds webhook payloads to GitHub's description of them."""

from functools import cache

from tests.contract.openapi import Description, violations


def webhook_faults(event, payload):
    validator = _validator(event, payload.get("action"))
    if validator is None:
        yield "GitHub sends no such webhook"
    else:
        yield from violations(validator, payload, "payload")


@cache
def _validator(event, action):
    description = Description("openapi-webhooks")
    key = "-".join(filter(None, (event, action))).replace("_", "-")
    if webhook := description.document["webhooks"].get(key):
        content = webhook["post"]["requestBody"]["content"]
        return description.validator(content["application/json"]["schema"])
    return None
