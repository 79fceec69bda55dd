"""What an in-process agent is given."""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from runtime.files import File, from_base64
from runtime.hooks import offered_tools
from runtime.messages import Json, file_name, inline_media, left_out, text_of
from runtime.requests import Caller
from runtime.runner import RunInput

current_turn: ContextVar[Turn] = ContextVar("current_turn")


@dataclass(frozen=True)
class Said:
    """An earlier message of the conversation."""

    role: Literal["user", "assistant"]
    text: str


class Turn:
    def __init__(self, run: RunInput) -> None:
        earlier = run.session.turns
        if run.message:
            self._message = run.message
        else:
            earlier, self._message = earlier[:-1], earlier[-1].messages[0]
        self._earlier = list(earlier)
        self.text = text_of(self._message)
        self.caller = run.request.caller or Caller(user_id=run.request.requester)
        self.session_id = run.session.id
        self.context = {each.name: each.content for each in run.context}
        self.resume: list[Json] = (run.resume or {}).get("resume", [])
        """The AG-UI answers to the interrupts that the agent itself has sent."""
        self.state: Any = deepcopy(run.session.state)
        """JSON that lasts from turn to turn. A function's changes are saved when it ends."""
        self.tools: list[Callable[..., Awaitable[str]]] = list(offered_tools())
        """What hooks offer for this run."""

    @staticmethod
    def current() -> Turn:
        """The turn of the run that is calling, for a framework's tools."""
        if turn := current_turn.get(None):
            return turn
        raise LookupError("Turn.current() works only inside an in-process agent's run")

    @cached_property
    def files(self) -> list[File]:
        return [_file(part) for part in inline_media(self._message)]

    @cached_property
    def history(self) -> list[Said]:
        """Oldest first, without this turn."""
        return [
            Said(message["role"], text)
            for turn in self._earlier
            for message in turn.messages
            if message["role"] in ("user", "assistant") and (text := text_of(message))
        ]

    def text_with_notes(self, shown: Sequence[File] = ()) -> str:
        """For a model that is given no files but `shown`: the text, and a line on each other."""
        notes = [left_out(file.name) for file in self.files if file not in shown]
        return "\n".join([self.text, *notes]).strip()

    def confirm(self, question: str) -> bool:
        """Ask for approval. The function stops here, and starts again with the answer."""
        return bool(self._answer(question, "confirmation") == {"approved": True})

    def ask(self, question: str) -> str | None:
        """Like `confirm`, for a line of text. None if the person declines."""
        answer: str | None = self._answer(question, "input_required")
        return answer

    def _answer(self, question: str, reason: str) -> Any:
        raise RuntimeError("only a function can ask this way: use the framework's own approvals")


def _file(part: Json) -> File:
    source = part["source"]
    return File(file_name(part), source["mimeType"], from_base64(source["value"]))
