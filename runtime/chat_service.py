"""Run one request at a time, for surfaces that bring their own session ids."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from functools import partial

from ag_ui.core import BaseEvent, RunFinishedEvent

from runtime.agent import Agent
from runtime.agent_service import AgentService
from runtime.approvals import Asked
from runtime.events import reply_of
from runtime.messages import Json
from runtime.requests import AgentReply, AgentRequest, AgentRequestText, ChatRequest
from runtime.runtime import Runtime
from runtime.wire import agui, caipe, kernel_replies

Events = AsyncGenerator[BaseEvent]
Frames = AsyncGenerator[Json]
type _Shape = Callable[[ChatRequest, BaseEvent, Sequence[Asked]], list[Json]]


class ChatService:
    _conversation = AgentService

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.approvals = runtime.approvals

    def agents(self) -> list[Agent]:
        return self._runtime.agents()

    def agent(self, name: str | None = None) -> Agent:
        """With no name, the first. Raises `UnknownAgent`."""
        return self._runtime.agent(name)

    async def execute(
        self, request: ChatRequest, requests: Sequence[AgentRequest] | None = None
    ) -> AgentReply:
        """The whole reply. Raises `RunFailure`."""
        return await self._select(request).run_multi(_listed(request, requests), request)

    def execute_stream(
        self, request: ChatRequest, requests: Sequence[AgentRequest] | None = None
    ) -> AsyncGenerator[BaseEvent]:
        """The run's events, from RUN_STARTED to exactly one RUN_FINISHED or RUN_ERROR.

        `requests` take the place of `request.prompt`. An agent's failure is never raised. To stop
        the run, cancel the reading task inside `contextlib.aclosing`, or close the iterator.
        """
        return self._select(request).stream_multi(_listed(request, requests), request)

    # The presentation wrappers give a run in a client's wire format. Each takes the `events` of a
    # request that runs elsewhere, such as in a queue, and without them runs the request itself.

    async def process_chat_request(
        self, request: ChatRequest, events: Events | None = None
    ) -> tuple[int, Json]:
        """The HTTP status and the JSON body of the whole reply."""
        async with aclosing(events or self.execute_stream(request)) as stream:
            seen = [event async for event in stream]
        return kernel_replies.whole(request, seen, await self._asked_in(seen[-1]))

    def process_stream_chat(self, request: ChatRequest, events: Events | None = None) -> Frames:
        """`StreamChunk` frames."""
        return self._present(kernel_replies.chunks, request, events)

    def process_agui_stream(self, request: ChatRequest, events: Events | None = None) -> Frames:
        return self._present(agui.frames, request, events)

    def process_caipe_stream(
        self, request: ChatRequest, events: Events | None = None, *, native: bool = False
    ) -> Frames:
        """AG-UI with CAIPE's additions, and if `native`, with its departures from the standard."""
        return self._present(partial(caipe.frames, native=native), request, events)

    async def _present(self, shape: _Shape, request: ChatRequest, events: Events | None) -> Frames:
        async with aclosing(events or self.execute_stream(request)) as stream:
            async for event in stream:
                for frame in shape(request, event, await self._asked_in(event)):
                    yield frame

    async def _asked_in(self, event: BaseEvent) -> list[Asked]:
        if not isinstance(event, RunFinishedEvent):
            return []
        ids = [(each.metadata or {})["askedId"] for each in reply_of([event]).interrupts]
        return [asked for each in ids if (asked := await self.approvals.get(each))]

    def _select(self, request: ChatRequest) -> AgentService:
        service = self._conversation(self._runtime)
        service.select(request.session_id, request.agent)
        return service


def _listed(
    request: ChatRequest, requests: Sequence[AgentRequest] | None
) -> Sequence[AgentRequest]:
    if requests is not None:
        return requests
    return [AgentRequestText(prompt=request.prompt)] if request.prompt else []
