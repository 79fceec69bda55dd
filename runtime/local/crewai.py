"""A CrewAI crew or agent, which answers whole."""

from typing import Any

from crewai import Crew

from runtime.local.functions import FunctionRunner
from runtime.local.loading import LoadError
from runtime.local.turn import Turn


class CrewAiRunner(FunctionRunner):
    def __init__(self, target: Any) -> None:
        super().__init__(self._answer)
        self._target = target
        if isinstance(target, Crew):
            wanted = target.fetch_inputs()
            if "message" not in wanted or wanted - {"message", "history"}:
                raise LoadError(
                    "A crew's tasks must use {message}, and may use {history}. These use "
                    f"{', '.join(sorted(wanted)) or 'no input'}. To give other inputs, start "
                    "the crew from a function that takes the turn."
                )

    def _answer(self, turn: Turn) -> object:
        # A run writes its inputs and results into the crew, so each has a copy.
        target, text = self._target.copy(), turn.text_with_notes()
        if isinstance(target, Crew):
            history = "\n".join(f"{said.role}: {said.text}" for said in turn.history)
            output = target.kickoff({"message": text, "history": history})
        else:
            earlier = [{"role": said.role, "content": said.text} for said in turn.history]
            output = target.kickoff([*earlier, {"role": "user", "content": text}])
        return output.pydantic or getattr(output, "json_dict", None) or output.raw
