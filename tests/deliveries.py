"""Webhook deliveries that the sandbox would not send by itself."""

import hmac
import json
import uuid


def signed(secret, body, event="ping", guid=None):
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": guid or str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}",
    }


async def deliver(world, event, payload, guid=None):
    body = json.dumps(payload).encode()
    headers = signed(world.github.app.webhook_secret, body, event, guid)
    return await world.http.post(f"{world.server.url}/webhook", content=body, headers=headers)


def about(world, **fields):
    """A payload about the world's repository."""
    repository = {"id": world.repository.id, "full_name": world.repository.full_name}
    return {"repository": repository, "installation": {"id": world.installation.id}, **fields}
