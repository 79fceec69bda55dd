"""The connector API, through which a bot sends, edits and deletes."""

import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from aiohttp import web

from gateway.simulators.room import Room, Shown
from gateway.simulators.simulator import Call
from gateway.simulators.teams.drawing import CONSENT, Json, draw, size_of
from gateway.simulators.teams.errors import bad_request, refusal

if TYPE_CHECKING:
    from gateway.simulators.teams.simulator import TeamsSimulator

_CHAT_QUOTAS = ((7, 1), (8, 2), (60, 30), (1800, 3600))
_TYPING_SECONDS = 4


class Connector:
    def __init__(self, teams: TeamsSimulator) -> None:
        self._teams = teams

    def routes(self) -> list[web.RouteDef]:
        conversation = "/amer/{tenant}/v3/conversations/{conversation}"
        return [
            web.post(f"{conversation}/activities", self._post),
            web.put(f"{conversation}/activities/{{id}}", self._put),
            web.delete(f"{conversation}/activities/{{id}}", self._delete),
            web.get(f"{conversation}/pagedmembers", self._members),
        ]

    async def _serve(
        self,
        request: web.Request,
        name: str,
        activity: Json,
        act: Callable[[Room], Awaitable[web.Response]],
    ) -> web.Response:
        teams = self._teams
        room = teams.rooms.get(request.match_info["conversation"])

        async def checked() -> web.Response:
            teams.login.authorize(request)
            if not room:
                raise refusal(404, "ConversationNotFound", "Conversation not found.")
            quotas = [("tenant", 50, 1)]
            if name != "members" and (name != "edit" or teams.edits_count):
                quotas += [(room.id.partition(";")[0], *quota) for quota in _CHAT_QUOTAS]
            for quota in quotas:
                if wait := teams.over_quota(*quota):
                    raise refusal(429, "Throttled", "API calls quota exceeded", wait)
            if name != "stream" and size_of(activity) > teams.max_bytes:
                raise refusal(413, "MessageSizeTooBig", "Message size too large.")
            return await act(room)

        call = Call(name, activity, writes=name not in ("typing", "members"), room=room)
        return await teams.answer(request, call, checked)

    async def _post(self, request: web.Request) -> web.Response:
        teams, activity = self._teams, await request.json()
        entities = activity.get("entities", ())
        stream = next((each for each in entities if each.get("type") == "streaminfo"), None)
        name = "stream" if stream else "typing" if activity.get("type") == "typing" else "send"

        async def act(room: Room) -> web.Response:
            if _is_targeted(request) and name != "send":
                raise bad_request("Only a message can be targeted")
            if stream:
                return teams.streams.step(room, activity, stream)
            if name == "send":
                return await self._send(request, room, activity)
            if not teams.streams.open_in(room):
                room.typing_until = time.time() + _TYPING_SECONDS
            return web.json_response({}, status=202)

        return await self._serve(request, name, activity, act)

    async def _send(self, request: web.Request, room: Room, activity: Json) -> web.Response:
        teams = self._teams
        if activity.get("type") != "message":
            raise bad_request("Unknown activity type")
        message = Shown(teams.new_id(), None)
        if _is_targeted(request):
            message.only_for = teams.members.get(activity.get("recipient", {}).get("id"))
            if not (teams.targeted_messages and room.group and message.only_for):
                raise bad_request("A targeted message cannot be sent to this recipient")
        draw(room, message, activity, teams.files.drive)
        room.messages.append(message)
        room.typing_until = 0
        offers_file = any(
            each["contentType"] == CONSENT for each in activity.get("attachments", ())
        )
        if offers_file and teams.accepts_files:
            await teams.press(room, message, "Allow")
        return web.json_response({"id": message.id}, status=201)

    async def _put(self, request: web.Request) -> web.Response:
        activity = await request.json()

        async def act(room: Room) -> web.Response:
            message = _own_message(request, room)
            if activity.get("type") != "message":
                raise bad_request("Only a message can replace a message")
            draw(room, message, activity, self._teams.files.drive)
            self._teams.streams.replace(message)
            message.edits += 1
            return web.json_response({"id": message.id})

        return await self._serve(request, "edit", activity, act)

    async def _delete(self, request: web.Request) -> web.Response:
        async def act(room: Room) -> web.Response:
            message = _own_message(request, room)
            self._teams.streams.replace(message)
            room.messages.remove(message)
            room.deleted += 1
            return web.Response()

        return await self._serve(request, "delete", {}, act)

    async def _members(self, request: web.Request) -> web.Response:
        async def act(room: Room) -> web.Response:
            return web.json_response({"members": [self._teams.account(room.person)]})

        return await self._serve(request, "members", {}, act)


def _is_targeted(request: web.Request) -> bool:
    return request.query.get("isTargetedActivity") == "true"


def _own_message(request: web.Request, room: Room) -> Shown:
    for message in reversed(room.messages):
        found = message.id == request.match_info["id"] and not message.author
        if found and bool(message.only_for) == _is_targeted(request):
            return message
    raise refusal(404, "ActivityNotFoundInConversation", "Activity not found.")
