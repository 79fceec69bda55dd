"""An agent behind Agent Kernel's chat route, in whichever mode its server runs."""

import asyncio
from collections.abc import AsyncGenerator
from urllib.parse import urlencode

from pydantic.alias_generators import to_camel

from runtime.dialects.agent_kernel import AgentKernelDialect
from runtime.errors import Failure, RunFailure
from runtime.files import FILE_EVENT
from runtime.messages import Json, file_name, inline_media
from runtime.runner import RunInput, Runner
from runtime.runners.briefing import context_of, prompt_text
from runtime.runners.http import CHECK_SECONDS, AgentServer

_CHAT = "/api/v1/chat"
_POLL_SECONDS = 1
# The AG-UI type of each event, and the fields that AG-UI names otherwise.
_EVENTS = {
    "message_start": ("TEXT_MESSAGE_START", {}),
    "text_delta": ("TEXT_MESSAGE_CONTENT", {"content": "delta"}),
    "message_end": ("TEXT_MESSAGE_END", {}),
    "tool_call_start": ("TOOL_CALL_START", {"name": "toolCallName"}),
    "tool_call_args": ("TOOL_CALL_ARGS", {}),
    "tool_call_end": ("TOOL_CALL_END", {}),
    "tool_call_result": ("TOOL_CALL_RESULT", {}),
    "step_start": ("STEP_STARTED", {"name": "stepName"}),
    "step_end": ("STEP_FINISHED", {"name": "stepName"}),
    "reasoning_start": ("REASONING_MESSAGE_START", {}),
    "reasoning_delta": ("REASONING_MESSAGE_CONTENT", {"content": "delta"}),
    "reasoning_end": ("REASONING_MESSAGE_END", {}),
}
_NAMES = {name: to_camel(name) for name in ("message_id", "tool_call_id")}


class AgentKernelRunner(Runner):
    # Only its stream mode does, and the server chooses the mode.
    reports_tool_calls = False
    dialect = AgentKernelDialect()

    def __init__(self, server: AgentServer, url: str, agent_id: str | None) -> None:
        self._server = server
        self._base = url.partition(_CHAT)[0].rstrip("/")
        self._agent_id = agent_id

    async def check(self) -> None:
        url = f"{self._base}/api/v1/agents"
        async with self._server.call(url, method="GET", seconds=CHECK_SECONDS) as reply:
            agents = (await reply.json()).get("agents", ())
        if self._agent_id and self._agent_id not in agents:
            raise RunFailure(Failure.REFUSED, f"the server has no agent {self._agent_id!r}")

    async def stream(self, run: RunInput) -> AsyncGenerator[list[Json]]:
        body, headers = self._body(run), run.request.headers
        bulky = "files" in body or "images" in body
        async with self._server.call(
            self._base + _CHAT, body, headers, accept=(200, 202), bulky=bulky
        ) as reply:
            if not reply.is_json:
                pause: Json = {}
                while (chunks := await reply.events()) is not None:
                    yield [event for chunk in chunks for event in _standard(chunk, pause)]
                return
            whole = await reply.json()
        if whole.get("status") == "ACCEPTED":
            try:
                whole = await self._collect(whole["request_id"], headers)
            except RunFailure as failure:
                # The run was accepted, so it must not look as if it had never been sent.
                raise RunFailure(Failure.FAILED, str(failure)) from None
        paused = whole.get("status") == "PAUSED"
        chunks = [
            {"delta": None if paused else whole["result"]},
            *({"event": file} for file in whole.get("files") or ()),
            {"done": True, "output": whole.get("output")},
        ]
        yield [event for chunk in chunks for event in _standard(chunk, whole if paused else {})]

    async def _collect(self, request_id: str, headers: dict[str, str]) -> Json:
        url = f"{self._base}{_CHAT}?{urlencode({'request_id': request_id})}"
        while True:
            async with self._server.call(
                url, None, headers, method="GET", accept=(200, 202, 404)
            ) as reply:
                if (
                    reply.status != 404
                    and (whole := await reply.json()).get("status") != "ACCEPTED"
                ):
                    return whole
            await asyncio.sleep(_POLL_SECONDS)

    def _body(self, run: RunInput) -> Json:
        request = run.request
        body = {
            # Its default route refuses a resume that has no prompt.
            "prompt": prompt_text(run, run.message) if run.message else "resume",
            "session_id": run.session.thread_id,
            "agent": self._agent_id,
            "user_id": request.requester,
            "group_id": request.group_id,
            "thread_name": request.thread_name,
            "threadline": context_of(run),
            **(run.resume or {}),
        }
        for part in inline_media(run.message or {}):
            kind, source = "image" if part["type"] == "image" else "file", part["source"]
            file = {"name": file_name(part), "mime_type": source["mimeType"]}
            body.setdefault(f"{kind}s", []).append(file | {f"{kind}_data": source["value"]})
        return {key: value for key, value in body.items() if value}


def _standard(chunk: Json, pause: Json) -> list[Json]:
    """The AG-UI events for one chunk. `pause` keeps a pause until the closing chunk."""
    events: list[Json] = []
    event = chunk.get("event") or {}
    if event.get("type") == "run_paused":
        pause |= event
    elif event.get("type") == "file":
        # Agent Kernel sends no files and no `output`. Another Threadline does.
        file = {"name": event["name"], "mimeType": event["mime_type"], "data": event["file_data"]}
        events.append({"type": "CUSTOM", "name": FILE_EVENT, "value": file})
    elif known := _EVENTS.get(event.get("type", "")):
        names = _NAMES | known[1]
        events.append(
            {names.get(key, key): each for key, each in event.items()} | {"type": known[0]}
        )
    elif not event and chunk.get("delta"):
        events.append({"type": "TEXT_MESSAGE_CHUNK", "delta": str(chunk["delta"])})
    if chunk.get("error"):
        events.append({"type": "RUN_ERROR", "message": chunk["error"]})
    elif chunk.get("done"):
        asked = [each | {"run_id": pause["run_id"]} for each in pause.get("interruptions", ())]
        outcome = {"type": "interrupt", "interrupts": asked} if asked else None
        events.append({"type": "RUN_FINISHED", "outcome": outcome, "result": chunk.get("output")})
    return events
