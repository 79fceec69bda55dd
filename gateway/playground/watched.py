"""A runner that passes another's events on, and shows them to the inspector."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from gateway.playground.timeline import Timeline
from runtime.errors import RunFailure
from runtime.messages import Json
from runtime.runner import RunInput, Runner


class WatchedRunner(Runner):
    def __init__(self, runner: Runner, timeline: Timeline) -> None:
        self.dialect = runner.dialect
        self.reports_tool_calls = runner.reports_tool_calls
        self.keeps_progress = runner.keeps_progress
        self._runner = runner
        self._timeline = timeline

    async def stream(self, run: RunInput) -> AsyncGenerator[list[Json]]:
        timeline, platform = (
            self._timeline,
            run.request.caller.platform if run.request.caller else "",
        )
        timeline.running[platform] += 1
        try:
            async with aclosing(self._runner.stream(run)) as batches:
                async for batch in batches:
                    for event in batch:
                        timeline.add_event(platform, event)
                    yield batch
        except RunFailure as failure:
            timeline.add_event(platform, {"type": "RUN_ERROR", "message": failure.in_full})
            raise
        finally:
            timeline.running[platform] -= 1
