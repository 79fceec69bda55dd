"""An agent in CAIPE, through its UI backend or straight at its runtime."""

import base64
from collections.abc import AsyncGenerator
from contextlib import suppress

from pydantic_core import to_json

from runtime.dialects.caipe import CaipeDialect
from runtime.errors import Failure, RunFailure
from runtime.messages import Json, file_name, inline_media
from runtime.requests import Caller
from runtime.runner import RunInput, Runner
from runtime.runners.briefing import caller_details, context_of, prompt_text
from runtime.runners.http import CHECK_SECONDS, AgentServer, refusal

_STREAM = "/api/v1/chat/stream"
_CANCEL_SECONDS = 0.5


class CaipeRunner(Runner):
    dialect = CaipeDialect()

    def __init__(self, server: AgentServer, url: str, agent_id: str) -> None:
        self._server = server
        self._base = url.partition(_STREAM)[0].rstrip("/")
        self._agent_id = agent_id

    async def check(self) -> None:
        """Cancel a conversation that does not exist."""
        names = {"agent_id": self._agent_id, "conversation_id": "threadline-check"}
        url, headers = f"{self._base}{_STREAM}/cancel", _identity(Caller())
        async with self._server.call(
            url, names, headers, accept=(200, 404), seconds=CHECK_SECONDS
        ) as reply:
            if reply.status == 404 and "conversation" not in str(await reply.json()).lower():
                raise refusal(404)

    async def stream(self, run: RunInput) -> AsyncGenerator[list[Json]]:
        headers = run.request.headers | _identity(run.request.caller or Caller())
        names = {"agent_id": self._agent_id, "conversation_id": await self._open(run, headers)}
        body = {**names, "protocol": "agui", **(run.resume or _question(run))}
        url = f"{self._base}{_STREAM}/{'resume' if run.resume else 'start'}"
        translator = _Translator()
        try:
            async with self._server.call(url, body, headers, bulky="files" in body) as reply:
                while (events := await reply.events()) is not None:
                    yield [translator.standard(event) for event in events]
        except RunFailure as failure:
            translator.over = failure.code in (Failure.UNREACHABLE, Failure.REFUSED)
            raise
        finally:
            # Its runs outlive their connections.
            if not translator.over:
                await self._cancel(names, headers)

    async def _open(self, run: RunInput, headers: dict[str, str]) -> str:
        """CAIPE's id for the session's thread."""
        session = run.session
        if known := session.data.get("caipe", {}).get(session.thread_id):
            return str(known)
        body = {
            "title": run.request.thread_name or "Threadline",
            "client_type": "webui",
            "agent_id": self._agent_id,
            "idempotency_key": session.thread_id,
            "metadata": caller_details(run),
        }
        url = f"{self._base}/api/chat/conversations"
        async with self._server.call(url, body, headers, accept=(200, 201, 404)) as reply:
            # The runtime has no such route, and takes any id.
            created = None if reply.status == 404 else await reply.json()
        conversation = created["data"]["conversation"]["_id"] if created else session.thread_id
        session.data["caipe"] = {session.thread_id: conversation}
        return str(conversation)

    async def _cancel(self, names: Json, headers: dict[str, str]) -> None:
        url = f"{self._base}{_STREAM}/cancel"
        with suppress(RunFailure):
            async with self._server.call(url, names, headers, seconds=_CANCEL_SECONDS):
                pass


def _identity(caller: Caller) -> dict[str, str]:
    email = caller.email or f"{caller.user_id or 'anonymous'}@threadline.invalid"
    user = to_json({"email": email, "name": caller.name or None})
    return {"X-Client-Source": "threadline", "X-User-Context": base64.b64encode(user).decode()}


def _question(run: RunInput) -> Json:
    message = run.message or {}
    files = [
        {"name": file_name(p), "mime_type": p["source"]["mimeType"], "data": p["source"]["value"]}
        for p in inline_media(message)
    ]
    body = {
        "message": prompt_text(run, message),
        "client_context": context_of(run) | {"source": "threadline"},
    }
    return body | {"files": files} if files else body


class _Translator:
    def __init__(self) -> None:
        self.over = False
        self._subagent = ""

    def standard(self, event: Json) -> Json:
        match event:
            case {"type": "CUSTOM", "name": "NAMESPACE_CONTEXT", "value": {"namespace": path}}:
                self._subagent = "/".join(map(str, path))
                return {}
            case {"type": "RUN_FINISHED", "outcome": "interrupt", "interrupt": interrupt}:
                event["outcome"] = {"type": "interrupt", "interrupts": [interrupt]}
            case {"type": "TOOL_CALL_RESULT", "content": str(text)} if text.startswith("ERROR: "):
                event["metadata"] = {"failed": True}
        if event.get("type") in ("RUN_FINISHED", "RUN_ERROR"):
            self.over = True
        elif self._subagent:
            event["subagentRunId"] = self._subagent
        return event
