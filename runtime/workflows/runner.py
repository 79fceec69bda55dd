"""A workflow behind the `Runner` contract."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

from runtime.messages import Json, text_of
from runtime.runner import RunInput, Runner
from runtime.workflows.dialect import WorkflowDialect, take_decisions
from runtime.workflows.display import Display
from runtime.workflows.execution import Execution
from runtime.workflows.progress import Progress
from runtime.workflows.workflow import Workflow

_KEPT_AS = "workflow"


class WorkflowRunner(Runner):
    keeps_progress = True
    dialect = WorkflowDialect()

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow

    async def stream(self, run: RunInput) -> AsyncGenerator[list[Json]]:
        workflow, journal = self._workflow, self._workflow.journal
        key = f"{run.session.id} {workflow.name}"
        progress = _taken_up(await journal.read(key) or run.session.data.get(_KEPT_AS), run)
        ready: asyncio.Queue[Json | None] = asyncio.Queue()
        execution = Execution(workflow, run, progress, key, Display(ready.put_nowait))
        task = asyncio.create_task(execution.run())
        task.add_done_callback(lambda _: ready.put_nowait(None))
        try:
            while not (task.done() and ready.empty()):
                batch = []
                # A step's silence is for its own limit to judge, so the workflow shows life.
                with suppress(TimeoutError):
                    async with asyncio.timeout(workflow.limits.silence_seconds / 2):
                        batch.append(await ready.get())
                batch += (ready.get_nowait() for _ in range(ready.qsize()))
                yield list(filter(None, batch))
            yield [task.result()]
        finally:
            if task.cancel():
                await asyncio.wait([task])
            # Files are kept only until the answer that holds them is stored.
            without_files = {"results": {"__all__": {"files"}}}
            run.session.data[_KEPT_AS] = progress.model_dump(mode="json", exclude=without_files)
            await journal.clear(key)


def _taken_up(stored: Json | None, run: RunInput) -> Progress:
    """A resume, or the same request again, goes on. Any other message starts afresh."""
    progress = Progress.model_validate(stored) if stored else None
    if not progress or (run.message and progress.id != run.request.request_id):
        return Progress(id=run.request.request_id, input=text_of(run.message or {}))
    if waiting := progress.current.waiting:
        take_decisions(waiting, run.resume or {})
        if any(each.status in ("cancelled", "expired") for each in waiting.asked):
            # Nobody decided, so the step comes to its question again.
            progress.current.waiting = None
            progress.current.started = waiting.reason in ("agent", "repeat")
    return progress
