"""Keep one open page up to date: server-sent events that carry only what has changed."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from dataclasses import asdict

from gateway.playground.chat import Chat
from gateway.playground.playground import Playground
from gateway.simulators.room import Shown
from runtime.messages import Json

_FRAME_SECONDS = 0.05
_FRAMES_BETWEEN_CHECKS = 20


class Feed:
    def __init__(self, playground: Playground) -> None:
        self._playground = playground
        self._sent: dict[str, tuple[Json, dict[str, Json]]] = {}
        """For each chat, its state and its messages as the page has them."""

    async def events(self) -> AsyncIterator[str]:
        playground, frame, last_entry, checks_held = self._playground, 0, 0, 0
        yield _event("hello", playground.describe())
        while not playground.closing:
            for chat in playground.chats.values():
                for change in self._changes(chat):
                    yield _event("chat", change)
            if entries := playground.timeline.after(last_entry):
                last_entry = entries[-1]["number"]
                yield _event("timeline", entries)
            if (frame := frame + 1) % _FRAMES_BETWEEN_CHECKS == 0:
                # Twice running, since a poll also keeps the gateway busy for a moment.
                was_held = checks_held >= 2
                checks_held = checks_held + 1 if await playground.is_held() else 0
                if was_held != (checks_held >= 2):
                    yield _event("held", not was_held)
            await asyncio.sleep(_FRAME_SECONDS)

    def _changes(self, chat: Chat) -> Iterator[Json]:
        room = chat.room
        state = {
            "key": chat.key,
            "room": room.id,
            "order": [message.id for message in room.messages],
            "typing": room.typing,
            "canStop": chat.can_stop,
            "running": self._playground.timeline.running[chat.platform] > 0,
        }
        views = {message.id: _view(message) for message in room.messages}
        old_state, old_views = self._sent.get(chat.key, ({}, {}))
        if old_state.get("room") != room.id:
            old_views = {}
        changed = [
            # Drawing the body is the costly part, so it is left until something differs.
            views[message.id] | {"body": message.html}
            for message in room.messages
            if views[message.id] != old_views.get(message.id)
        ]
        self._sent[chat.key] = state, views
        if changed or state != old_state:
            yield state | {"changed": changed}


def _view(message: Shown) -> Json:
    return {
        "id": message.id,
        "author": message.author and message.author.name,
        "onlyFor": message.only_for and message.only_for.name,
        "at": message.versions[0][0] if message.versions else None,
        "body": message.body,
        "streaming": message.streaming,
        "edits": message.edits,
        "tasks": [asdict(task) for task in message.tasks.values()],
        "files": [
            {"name": file.name, "type": file.mime_type, "size": len(file.data)}
            for file in message.files
        ],
        "buttons": [{"label": each.label, "style": each.style} for each in message.buttons],
        "inputs": [
            {name: value for name, value in vars(each).items() if name != "data"}
            for each in message.inputs
        ],
    }


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
