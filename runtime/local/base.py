"""What the runners of in-process agents share."""

import asyncio
import logging
import traceback
from abc import abstractmethod
from collections.abc import AsyncGenerator
from contextlib import aclosing
from copy import deepcopy

from ag_ui.core import BaseEvent, EventType, RunAgentInput

from runtime.errors import Failure, RunFailure
from runtime.local.turn import Turn, current_turn
from runtime.messages import Json
from runtime.runner import RunInput, Runner
from runtime.runners.briefing import agui_input

log = logging.getLogger(__name__)

Events = AsyncGenerator[BaseEvent | Json]

_BATCH = 256
_PAUSED = "paused run"
_TIDYING_SECONDS = 5


class LocalRunner(Runner):
    reports_tool_calls = False

    @abstractmethod
    def events(self, run: RunInput) -> Events:
        """The run's AG-UI events, up to RUN_FINISHED."""

    async def stream(self, run: RunInput) -> AsyncGenerator[list[Json]]:
        # In a task of its own: an agent's timeouts and task groups must not cancel the reader.
        ready: asyncio.Queue[Json | RunFailure] = asyncio.Queue(_BATCH)
        task = asyncio.create_task(self._produce(run, ready))
        try:
            while True:
                batch = [await ready.get(), *(ready.get_nowait() for _ in range(ready.qsize()))]
                yield [each for each in batch if isinstance(each, dict)]
                if isinstance(batch[-1], RunFailure):
                    raise batch[-1]
        finally:
            if task.cancel():
                await asyncio.wait([task], timeout=_TIDYING_SECONDS)

    async def _produce(self, run: RunInput, ready: asyncio.Queue[Json | RunFailure]) -> None:
        last: Json | RunFailure = RunFailure(Failure.CUT_OFF, "the agent's stream ended early")
        try:
            current_turn.set(Turn(run))
            async with aclosing(self.events(run)) as events:
                async for event in events:
                    if isinstance(event, BaseEvent) and event.type is EventType.RAW:
                        continue
                    wire = as_json(event)
                    # Kept back, so that the framework finishes its own work before we stop it.
                    if wire["type"] in ("RUN_FINISHED", "RUN_ERROR"):
                        last = last if isinstance(last, dict) else wire
                    else:
                        await ready.put(wire)
        except RunFailure as failure:
            last = failure
        except Exception as error:
            last = RunFailure.of(error)
            # Without the exception's text, which may quote a message.
            stack = "".join(traceback.format_tb(error.__traceback__)).rstrip()
            log.error("The agent raised %s:\n%s", type(error).__name__, stack)
        except (SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            last = RunFailure(Failure.FAILED, f"the agent raised {type(error).__name__}")
        await ready.put(last)


def as_json(event: BaseEvent | Json) -> Json:
    if isinstance(event, dict):
        return event
    # The framework's own event is bulky, and only these two need what it says.
    bulk = None if event.type in (EventType.CUSTOM, EventType.TOOL_CALL_RESULT) else {"raw_event"}
    return event.model_dump(
        mode="json", by_alias=True, exclude_none=True, exclude=bulk, fallback=repr
    )


def bridge_input(run: RunInput, **changes: object) -> RunAgentInput:
    """For a framework's AG-UI bridge, which may change what it is given."""
    return RunAgentInput.model_validate(deepcopy(agui_input(run) | changes))


def keep_for_resume(run: RunInput, saved: str) -> None:
    """Save a framework's own record of a pause with the session, so that it outlasts a restart."""
    run.session.data[_PAUSED] = saved


def take_paused(run: RunInput) -> str | None:
    """What was kept, if this run resumes it. Either way it is used up."""
    saved: str | None = run.session.data.pop(_PAUSED, None)
    if run.resume and not saved:
        raise RunFailure(Failure.FAILED, "the agent's record of its pause is gone")
    return saved if run.resume else None
