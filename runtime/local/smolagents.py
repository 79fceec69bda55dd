"""A smolagents agent, which answers whole."""

import io
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from copy import copy, deepcopy
from typing import Any

from PIL import Image
from smolagents import AgentLogger, LocalPythonExecutor, LogLevel
from smolagents.agent_types import AgentImage
from smolagents.memory import ActionStep, AgentMemory, FinalAnswerStep, TaskStep
from smolagents.monitoring import Timing

from runtime.files import File
from runtime.local.functions import FunctionRunner
from runtime.local.turn import Turn


class SmolagentsRunner(FunctionRunner):
    def __init__(self, agent: Any) -> None:
        super().__init__(self._answer)
        self._agent = agent
        # A sandbox of the user's cannot be copied, and runs one thing at a time.
        executor = getattr(agent, "python_executor", None)
        self._turn_taking: AbstractContextManager[Any] = (
            threading.Lock() if executor and not _is_local(executor) else nullcontext()
        )

    def _answer(self, turn: Turn) -> Iterator[object]:
        agent = _for_one_run(self._agent)
        agent.memory.steps = [
            TaskStep(said.text)
            if said.role == "user"
            else ActionStep(0, Timing(0, 0), model_output=said.text)
            for said in turn.history
        ]
        pictures = [file for file in turn.files if file.mime_type.startswith("image/")]
        images = [Image.open(io.BytesIO(file.data)) for file in pictures]
        task = turn.text_with_notes(shown=pictures)
        with self._turn_taking:
            # Step by step, so that a stop takes effect at the next one.
            for step in agent.run(task, stream=True, reset=False, images=images or None):
                yield _reply(step.output) if isinstance(step, FinalAnswerStep) else None


def _for_one_run(shared: Any) -> Any:
    """An agent keeps its memory and variables on itself, and conversations must share neither."""
    agent = copy(shared)
    agent.memory = AgentMemory(shared.system_prompt)
    agent.state = dict(shared.state)
    agent.monitor.reset()
    # Its own would print every message.
    agent.logger = AgentLogger(LogLevel.OFF)
    agent.managed_agents = {name: _for_one_run(a) for name, a in shared.managed_agents.items()}
    if _is_local(getattr(shared, "python_executor", None)):
        executor = agent.python_executor = copy(shared.python_executor)
        executor.state, executor.custom_tools = deepcopy(executor.state), {}
    return agent


def _is_local(executor: object) -> bool:
    return isinstance(executor, LocalPythonExecutor)


def _reply(output: object) -> object:
    if not isinstance(output, AgentImage):
        return str(output) if isinstance(output, str) else output
    encoded = io.BytesIO()
    output.to_raw().save(encoded, "PNG")
    return File("image.png", "image/png", encoded.getvalue())
