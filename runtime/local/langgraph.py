"""A LangGraph graph, through ag-ui-langgraph."""

import asyncio
from contextlib import aclosing
from typing import Any

from ag_ui.core import RunFinishedEvent, RunFinishedInterruptOutcome
from ag_ui_langgraph import LangGraphAgent
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph

from runtime.errors import Failure, RunFailure
from runtime.files import from_base64, to_base64
from runtime.local.base import Events, LocalRunner, bridge_input, keep_for_resume, take_paused
from runtime.local.loading import LoadError
from runtime.runner import RunInput


class LangGraphRunner(LocalRunner):
    """Any node may act without a tool call, so it never claims to report its actions."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph.compile() if isinstance(graph, StateGraph) else graph
        if "messages" not in self._graph.channels:
            raise LoadError(
                "The graph's state has no `messages`, so it cannot hold a conversation. "
                "Build it on MessagesState, or call it from a function that takes the turn."
            )
        # A bridge serves one run, and would spend 30 ms of each on working these out.
        self._schema_keys = LangGraphAgent(name="agent", graph=self._graph).get_schema_keys({})

    async def events(self, run: RunInput) -> Events:
        graph, saver, state = self._graph, None, run.session.state
        if isinstance(graph.checkpointer, BaseCheckpointSaver):
            thread: Any = {"configurable": {"thread_id": run.session.thread_id}}
            if await graph.checkpointer.aget_tuple(thread):
                # Its reducers would add what we send to what it has kept.
                state = {}
            elif run.resume:
                raise RunFailure(Failure.FAILED, "the graph's checkpointer has lost the pause")
        else:
            # The transcript is the graph's memory. Checkpoints are needed only across a pause.
            saved = take_paused(run)
            saver = await asyncio.to_thread(_restored, saved) if saved else InMemorySaver()
            graph = graph.copy({"checkpointer": saver})
        bridge = LangGraphAgent(name="agent", graph=graph, emit_interrupt_outcome=True)
        bridge.get_schema_keys = lambda _: self._schema_keys
        async with aclosing(bridge.run(bridge_input(run, state=state))) as events:
            async for event in events:
                match event:
                    case RunFinishedEvent(outcome=RunFinishedInterruptOutcome()) if saver:
                        keep_for_resume(run, await asyncio.to_thread(_dumped, saver))
                yield event


def _dumped(saver: InMemorySaver) -> str:
    checkpoints = [
        (thread, namespace, checkpoint_id, checkpoint)
        for thread, namespaces in saver.storage.items()
        for namespace, each in namespaces.items()
        for checkpoint_id, checkpoint in each.items()
    ]
    writes = [(key, *write) for key, each in saver.writes.items() for write in each.items()]
    kind, data = saver.serde.dumps_typed([checkpoints, writes, list(saver.blobs.items())])
    return f"{kind}:{to_base64(data)}"


def _restored(saved: str) -> InMemorySaver:
    saver = InMemorySaver()
    kind, _, data = saved.partition(":")
    checkpoints, writes, blobs = saver.serde.loads_typed((kind, from_base64(data)))
    for thread, namespace, checkpoint_id, checkpoint in checkpoints:
        saver.storage[thread][namespace][checkpoint_id] = checkpoint
    for key, place, write in writes:
        saver.writes[tuple(key)][tuple(place)] = write
    saver.blobs.update((tuple(key), blob) for key, blob in blobs)
    return saver
