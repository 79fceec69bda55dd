"""What one run adds to the conversation, rebuilt from its events under the server's ids."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

from ag_ui.core import Message
from pydantic import TypeAdapter, ValidationError

from runtime.messages import Json, text_of
from runtime.session import Session
from runtime.tool_calls import Results, without_calls

_MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)


class Transcript:
    def __init__(self, session: Session, question: Json | None) -> None:
        self._session = session
        self._question = question
        self.resumed = session.pending_calls
        """The calls that the previous run left waiting."""
        self._messages: dict[str, Json] = {}
        self._latest: dict[str, Json] = {}
        """The message that each id last named."""
        self._texts: dict[str, list[str]] = {}
        self._calls: dict[str, Json] = {}
        self._arguments: dict[str, list[str]] = {}
        """Of the calls that are still being written."""
        self._snapshot: list[Json] = []
        self._before_snapshot: set[str] = set()
        self._state = session.state
        self._patches: list[Any] = []

    def text(self, message_id: str, role: str = "assistant") -> list[str]:
        """The list that collects a message's deltas."""
        # Some servers give an answer's reasoning and tool results the id of the answer.
        key = message_id if role == "assistant" else f"{role}:{message_id}"
        if key not in self._texts:
            message = self._messages.setdefault(key, {"id": message_id, "role": role})
            self._latest[message_id], self._texts[key] = message, []
        return self._texts[key]

    def start_call(self, call_id: str, name: str, parent_id: str | None) -> None:
        if call_id in self.resumed:
            return
        if not parent_id:
            last = next(reversed(self._messages.values()), None)
            parent_id = last["id"] if last and last["role"] == "assistant" else call_id
        self.text(parent_id)
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        self._messages[parent_id].setdefault("toolCalls", []).append(call)
        self._calls[call_id], self._arguments[call_id] = call, []

    def add_arguments(self, call_id: str, delta: str) -> None:
        if call_id in self._arguments:
            self._arguments[call_id].append(delta)

    def end_call(self, call_id: str) -> None:
        if (deltas := self._arguments.pop(call_id, None)) is not None:
            self._calls[call_id]["function"]["arguments"] = "".join(deltas) or "{}"

    def add_result(self, message: Json) -> None:
        self._messages[f"tool:{len(self._messages)}"] = self._latest[message["id"]] = message

    def attach_encrypted(self, subtype: str, entity_id: str, value: str) -> None:
        if subtype == "message" and entity_id not in self._latest:
            self.text(entity_id, "reasoning")
        entities = self._latest if subtype == "message" else self._calls
        if entity_id in entities:
            entities[entity_id]["encryptedValue"] = value

    def set_state(self, state: Any) -> None:
        self._state, self._patches = state, []

    def patch_state(self, patch: Any) -> None:
        self._patches.append(patch)

    def adopt(self, snapshot: list[Json]) -> list[Json]:
        """Take this run's messages from the server's whole conversation, and return them."""
        known = {message["id"] for message in self._session.messages}
        ids = [message.get("id") for message in snapshot]
        if self._question and self._question["id"] in ids:
            start = ids.index(self._question["id"]) + 1
        else:
            old = [i for i, m in enumerate(snapshot) if ids[i] in known or m.get("role") == "user"]
            start = old[-1] + 1 if old else 0
            if start and self._is_earlier_question(snapshot[start - 1]):
                return []
        new = [message for message in snapshot[start:] if message.get("id") not in known]
        if new:
            self._snapshot, self._before_snapshot = list(_valid(new)), set(self._messages)
        return new

    def unstreamed(self) -> Iterator[tuple[str, str]]:
        """The id and text of what the assistant said only in a snapshot."""
        streamed = {key: "".join(deltas) for key, deltas in self._texts.items() if deltas}
        shown = "".join(
            "".join(text.split())
            for key, text in streamed.items()
            if self._messages[key]["role"] == "assistant"
        )
        for message in self._snapshot:
            if message["role"] != "assistant" or message.get("subagentRunId"):
                continue
            text, sent = text_of(message), streamed.get(message["id"])
            if sent and text.startswith(sent) and text[len(sent) :].strip():
                yield message["id"], text[len(sent) :]
            # Some servers stream a message under one id and keep it under another.
            elif not sent and "".join(text.split()) not in shown:
                yield message["id"], text

    def commit(self, user_id: str, *, paused: bool) -> None:
        """Add the run to the session, in a form that the next run accepts."""
        session, added = self._session, self._added()
        earlier = session.turns[-1].messages if session.turns else []
        if self._question:
            results = Results([*earlier, *added] if self.resumed else added)
            if self.resumed:
                session.rewrite_last_turn(results.placed_in(earlier, leave_open=False))
            session.add_turn(
                user_id, results.placed_in([self._question, *added], leave_open=paused)
            )
        else:
            whole = [*earlier, *added]
            session.rewrite_last_turn(Results(whole).placed_in(whole, leave_open=paused))
        session.state = self._final_state()

    def _is_earlier_question(self, message: Json) -> bool:
        """Whether a snapshot under other ids was taken before our question arrived."""
        if not self._question or message.get("role") != "user":
            return False
        asked = [text_of(each) for each in self._session.messages if each["role"] == "user"]
        return text_of(message) != text_of(self._question) and text_of(message) in asked

    def _added(self) -> list[Json]:
        for message_id, deltas in self._texts.items():
            message = self._messages[message_id]
            if deltas or message["role"] == "reasoning":
                message["content"] = "".join(deltas)
        adopted = {message["id"]: message for message in self._snapshot}
        for key, message in self._messages.items():
            if key in adopted:
                adopted[key] = _fuller(adopted[key], message)
            elif key not in self._before_snapshot or message["role"] == "tool":
                adopted[key] = message
        # A call whose arguments were cut short was never made.
        return without_calls(list(adopted.values()), set(self._arguments))

    def _final_state(self) -> Any:
        if not self._patches:
            return self._state
        import jsonpatch

        state = deepcopy(self._state)
        for patch in self._patches:
            # The next snapshot mends a state that a patch did not fit.
            with suppress(Exception):
                state = jsonpatch.apply_patch(state, patch, in_place=True)
        return state


def _fuller(kept: Json, streamed: Json) -> Json:
    """A snapshot's message, with whatever was streamed into it afterwards."""
    grown = [key for key in ("content", "toolCalls") if key in streamed]
    return kept | {
        key: streamed[key] for key in grown if len(streamed[key]) > len(kept.get(key, ""))
    }


def _valid(messages: list[Json]) -> Iterator[Json]:
    """Those that a server will accept back."""
    for message in messages:
        if message.get("role") == "assistant" and isinstance(message.get("content"), list):
            message = message | {"content": text_of(message)}
        with suppress(ValidationError):
            if (model := _MESSAGE.validate_python(message)).role != "activity":
                yield model.model_dump(mode="json", by_alias=True, exclude_none=True)
