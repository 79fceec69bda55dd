"""The Bot API's server: its routes, and the methods that write into no chat."""

import inspect
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from aiohttp import web

from gateway.simulators.room import Person, Room, Shown, Upload
from gateway.simulators.simulator import Call
from gateway.simulators.telegram.chats import BOT
from gateway.simulators.telegram.messages import Messages
from gateway.simulators.telegram.wire import bad_request, failure, read_parameters, refused

if TYPE_CHECKING:
    from gateway.simulators.telegram.simulator import TelegramSimulator


class Api:
    def __init__(self, simulator: TelegramSimulator) -> None:
        self._sim = simulator
        self.files: dict[str, Upload] = {}
        self.clicks: dict[str, tuple[Room, Person, float]] = {}
        """Those that have not been answered."""
        self.commands: list[dict[str, str]] = []
        self._messages = Messages(simulator)
        self._methods: dict[str, Callable[[Call], Any]] = {
            **self._messages.lasting,
            **self._messages.passing,
            **simulator.updates.methods,
            "getMe": self._get_me,
            "getFile": self._get_file,
            "answerCallbackQuery": self._answer_click,
            "getMyCommands": lambda call: self.commands,
            "setMyCommands": self._set_commands,
        }
        self._names = {name.lower(): name for name in self._methods}

    async def serve_method(self, request: web.Request) -> web.Response:
        name = self._names.get(request.match_info["method"].lower(), request.match_info["method"])
        try:
            arguments = await read_parameters(request)
        except ValueError, TypeError:
            return failure(400, "Bad Request: can't parse the parameters")
        call = Call(name, arguments, name in self._messages.lasting, self._room(arguments))

        async def act() -> web.Response:
            self._check_token(request)
            if not self._offers(name):
                raise refused(404, "Not Found: method not found")
            result = self._methods[name](call)
            result = await result if inspect.iscoroutine(result) else result
            return web.json_response({"ok": True, "result": result})

        return await self._sim.answer(request, call, act)

    async def serve_file(self, request: web.Request) -> web.Response:
        file_id = request.match_info["file_id"]

        async def act() -> web.Response:
            self._check_token(request)
            if file_id not in self.files:
                raise refused(404, "Not Found")
            return web.Response(body=self.files[file_id].data)

        return await self._sim.answer(request, Call("download", {"file_id": file_id}), act)

    def _check_token(self, request: web.Request) -> None:
        token = request.match_info["token"]
        if token != self._sim.token:
            raise refused(401, "Unauthorized") if ":" in token else refused(404, "Not Found")

    def _offers(self, name: str) -> bool:
        return (
            name in self._methods
            and (self._sim.rich or "Rich" not in name)
            and (self._sim.drafts or "Draft" not in name)
        )

    def _room(self, arguments: Mapping[str, Any]) -> Room | None:
        chat_id, topic = str(arguments.get("chat_id")), arguments.get("message_thread_id")
        if "message_id" in arguments:
            topic = self._sim.topic_of(chat_id, str(arguments["message_id"]))
        return self._sim.rooms.get(f"{chat_id}/{topic}" if topic else chat_id)

    def _get_me(self, call: Call) -> Any:
        return BOT | {
            "can_join_groups": True,
            "can_read_all_group_messages": not self._sim.privacy_mode,
        }

    def _get_file(self, call: Call) -> Any:
        file_id = call.arguments.get("file_id", "")
        if file_id not in self.files:
            raise bad_request("invalid file_id")
        if (size := len(self.files[file_id].data)) > 20 * 2**20:
            raise bad_request("file is too big")
        ids = {"file_id": file_id, "file_unique_id": file_id}
        return ids | {"file_size": size, "file_path": f"documents/{file_id}"}

    def _answer_click(self, call: Call) -> Any:
        click_id, text = call.arguments.get("callback_query_id", ""), call.arguments.get("text", "")
        click = self.clicks.get(click_id)
        if not click or time.time() - click[2] > self._sim.click_seconds:
            raise bad_request(
                "query is too old and response timeout expired or query ID is invalid"
            )
        if len(text) > 200:
            raise bad_request("MESSAGE_TOO_LONG")
        call.room, person, _ = self.clicks.pop(click_id)
        if text:
            toast = Shown(f"toast-{click_id}", None, only_for=person)
            toast.write(text)
            call.room.messages.append(toast)
        return True

    def _set_commands(self, call: Call) -> Any:
        self.commands = call.arguments["commands"]
        return True
