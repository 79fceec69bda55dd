"""Keep a transcript's tool calls and their results in the order that model APIs demand."""

from collections import defaultdict, deque
from collections.abc import Sequence
from uuid import uuid4

from runtime.messages import Json

_NO_RESULT = "No result: the run ended before this call reported one."


def unanswered_calls(messages: Sequence[Json]) -> dict[str, Json]:
    calls: dict[str, Json] = {}
    for message in messages:
        calls |= {call["id"]: call for call in message.get("toolCalls", ())}
        calls.pop(message.get("toolCallId", ""), None)
    return calls


class Results:
    """Tool results, each to be placed once, straight after its call."""

    def __init__(self, messages: Sequence[Json]) -> None:
        self._by_call: defaultdict[str, deque[Json]] = defaultdict(deque)
        for message in messages:
            if message["role"] == "tool":
                self._by_call[message["toolCallId"]].append(message)

    def placed_in(self, messages: Sequence[Json], *, leave_open: bool) -> list[Json]:
        placed = []
        for message in messages:
            if message["role"] != "tool":
                placed.append(message)
            for call in message.get("toolCalls", ()):
                if results := self._by_call[call["id"]]:
                    placed.append(results.popleft())
                elif not leave_open:
                    missing = {"id": str(uuid4()), "role": "tool", "toolCallId": call["id"]}
                    placed.append(missing | {"content": _NO_RESULT})
        return placed


def without_calls(messages: Sequence[Json], call_ids: set[str]) -> list[Json]:
    """Also leaves out what then has nothing to say, and reasoning that led nowhere."""
    kept = []
    for message in messages:
        calls = [call for call in message.get("toolCalls", ()) if call["id"] not in call_ids]
        rest = {key: value for key, value in message.items() if key != "toolCalls"}
        if calls or message["role"] != "assistant" or message.get("content"):
            kept.append(rest | {"toolCalls": calls} if calls else rest)
    while kept and kept[-1]["role"] == "reasoning":
        kept.pop()
    return kept
