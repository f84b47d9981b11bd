"""Using the sandbox as a person or an agent would use GitHub: through its API, with a token."""

from dataclasses import dataclass
from typing import Any

import httpx


class Declined(Exception):
    def __init__(self, response: httpx.Response) -> None:
        request = response.request
        super().__init__(f"{request.method} {request.url.path}: {response.text}")
        self.status = response.status_code


@dataclass(frozen=True)
class User:
    http: httpx.AsyncClient
    repository_url: str
    login: str
    token: str

    async def call(self, method: str, path: str, /, **body: Any) -> Any:
        """Call the API at a path within the repository."""
        response = await self._send(method, self.repository_url + path, body)
        return response.json() if response.content else None

    async def every(self, path: str) -> list[Any]:
        response = await self._send("GET", self.repository_url + path, {})
        items = list(response.json())
        while "next" in response.links:
            response = await self._send("GET", response.links["next"]["url"], {})
            items += response.json()
        return items

    async def open_issue(self, title: str, body: str = "") -> int:
        return int((await self.call("POST", "/issues", title=title, body=body))["number"])

    async def open_pull(self, head: str, title: str, base: str = "main", **fields: Any) -> int:
        pull = await self.call("POST", "/pulls", head=head, base=base, title=title, **fields)
        return int(pull["number"])

    async def comment(self, number: int, body: str) -> int:
        return int((await self.call("POST", f"/issues/{number}/comments", body=body))["id"])

    async def labels(self, number: int) -> set[str]:
        return {label["name"] for label in await self.every(f"/issues/{number}/labels")}

    async def mark_ready(self, number: int) -> None:
        mutation = """mutation($id: ID!) {
            markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
        }"""
        node = (await self.call("GET", f"/pulls/{number}"))["node_id"]
        url = self.repository_url.rpartition("/repos/")[0] + "/graphql"
        response = await self._send("POST", url, {"query": mutation, "variables": {"id": node}})
        if "errors" in response.json():
            raise Declined(response)

    async def _send(self, method: str, url: str, body: dict[str, Any]) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.token}"}
        response = await self.http.request(method, url, json=body or None, headers=headers)
        if response.is_error:
            raise Declined(response)
        return response
