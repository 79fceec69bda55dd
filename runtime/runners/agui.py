"""An agent behind a standard AG-UI endpoint."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Literal
from uuid import uuid4

from ag_ui.core import PROTOCOL_VERSION
from pydantic_core import to_json

from runtime.messages import Json, inline_media
from runtime.runner import RunInput, Runner
from runtime.runners.briefing import caller_details
from runtime.runners.http import CHECK_SECONDS, Endpoint

_OUTCOME_SECONDS = 0.05


class AguiRunner(Runner):
    def __init__(self, endpoint: Endpoint, url: str, history: Literal["all", "new"]) -> None:
        self._endpoint = endpoint
        self._url = url
        self._history = history

    async def check(self) -> None:
        """A server that lets us in gets as far as complaining about the missing body."""
        complaints = (200, 400, 422, 500)
        async with self._endpoint.call(self._url, accept=complaints, seconds=CHECK_SECONDS):
            pass

    async def stream(self, run: RunInput) -> AsyncGenerator[list[Json], None]:
        body = self._body(run)
        bulky = any(any(inline_media(message)) for message in body["messages"])
        async with self._endpoint.call(self._url, body, run.request.headers, bulky=bulky) as reply:
            while (events := await reply.events()) is not None:
                if events and events[-1].get("type") == "TOOL_CALL_RESULT":
                    # That a call failed may be told only by the event after its result.
                    with suppress(Exception):
                        async with asyncio.timeout(_OUTCOME_SECONDS):
                            events += await reply.events() or ()
                yield events

    def _body(self, run: RunInput) -> Json:
        session, resume, caller = run.session, run.resume or {}, caller_details(run)
        earlier = session.messages if self._history == "all" or session.thread_is_new else []
        context = caller | {each.name: each.content for each in run.context}
        return {
            "protocolVersion": PROTOCOL_VERSION,
            "threadId": session.thread_id,
            "runId": str(uuid4()),
            "messages": [*earlier, run.message] if run.message else earlier,
            "state": session.state,
            "tools": [],
            "context": [
                {"description": name, "value": v if isinstance(v, str) else to_json(v).decode()}
                for name, v in context.items()
            ],
            **resume,
            "forwardedProps": {"threadline": context, **resume.get("forwardedProps", {})},
        }
