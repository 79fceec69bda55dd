"""A real HTTP client for the gateway's API, and readers of its streams."""

import json
from functools import cache

import httpx
from ag_ui_validate.pytest_plugin import assert_valid_agui

TOKEN = "api-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
STREAM = {"Accept": "text/event-stream"}
LATER = {"Prefer": "respond-async"}
_tls = cache(httpx.create_ssl_context)


class Client(httpx.AsyncClient):
    def __init__(self, world):
        limits = httpx.Limits(max_keepalive_connections=0)
        super().__init__(
            base_url=world.url,
            headers=BEARER,
            timeout=None,
            trust_env=False,
            verify=_tls(),
            limits=limits,
        )
        self.world, self.agent = world, world.agent

    async def chat(self, prompt="hi", session_id="s", headers=None, **fields):
        body = {"prompt": prompt, "session_id": session_id, **fields}
        return await self.post("/api/v1/chat", json=body, headers=headers)

    async def poll(self, request_id, wait=60, **query):
        query |= {"request_id": request_id, "wait": wait}
        return await self.get("/api/v1/chat", params=query)

    async def agui(self, *messages, run="r", headers=None, **fields):
        return await self.post(
            "/api/v1/agui", json=run_input(messages, run, **fields), headers=headers
        )

    async def caipe(self, action, **fields):
        body = {"conversation_id": "s", "agent_id": "default", **fields}
        query = {} if "protocol" in fields else {"protocol": "agui"}
        return await self.post(f"/api/v1/chat/stream/{action}", json=body, params=query)

    async def read_some(self, count, path, body, headers=None):
        """Take the first frames of a stream, and hang up."""
        lines = []
        async with self.stream("POST", path, json=body, headers=headers) as response:
            async for line in response.aiter_lines():
                lines.append(line)
                count -= line.startswith("data:")
                if not count:
                    break
        return numbered("\n".join(lines))

    async def read_on(self, run, seen):
        headers = {"Last-Event-ID": str(seen[-1][0])}
        return numbered((await self.get(f"/api/v1/runs/{run}/events", headers=headers)).text)


def run_input(messages, run="r", **fields):
    """A string is a user's message, with its text for an id."""
    listed = [
        {"id": m, "role": "user", "content": m} if isinstance(m, str) else m for m in messages
    ]
    return {"threadId": "s", "runId": run, "messages": listed, **fields}


def numbered(stream):
    blocks = [dict(line.split(": ", 1) for line in b.splitlines()) for b in stream.split("\n\n")]
    return [(int(each["id"]), json.loads(each["data"])) for each in blocks if "data" in each]


def frames(response):
    assert response.headers["content-type"].startswith("text/event-stream"), response.text
    found = numbered(response.text)
    assert [number for number, _ in found] == list(range(1, len(found) + 1))
    return [frame for _, frame in found]


def valid_events(response):
    assert_valid_agui(events := frames(response), max_warnings=0)
    return events


def words(stream):
    texts = [each for each in stream if each.get("type", "TEXT").startswith(("TEXT", "STREAM"))]
    return "".join(each.get("delta", "") for each in texts)
