"""Where files live: pasted images behind the bot's token, and the rest in OneDrive."""

import mimetypes
import secrets
from typing import TYPE_CHECKING

from aiohttp import web

from gateway.simulators.room import Room, Upload
from gateway.simulators.simulator import Call
from gateway.simulators.teams.drawing import Json
from gateway.simulators.teams.errors import bad_request, refusal

if TYPE_CHECKING:
    from gateway.simulators.teams.simulator import TeamsSimulator

_BROWSER_LINK = "https://alder.example/Documents/"


class Files:
    def __init__(self, teams: TeamsSimulator) -> None:
        self._teams = teams
        self.drive: dict[str, Upload] = {}
        self._expected: dict[str, Json] = {}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/amer/{tenant}/v3/attachments/{id}/views/original", self._image),
            web.get("/drive/{id}", self._download),
            web.put("/drive/{id}", self._upload),
        ]

    def attachment(self, room: Room, file: Upload) -> Json:
        """How a person's file reaches the bot."""
        file_id = secrets.token_hex(8)
        self.drive[file_id] = file
        if file.mime_type.startswith("image/"):
            url = f"{self._teams.service_url}v3/attachments/{file_id}/views/original"
            return {"contentType": "image/*", "contentUrl": url}
        link = {"name": file.name, "contentUrl": _BROWSER_LINK + file_id}
        if room.group:
            return {"contentType": "reference", **link}
        return {
            "contentType": "application/vnd.microsoft.teams.file.download.info",
            "content": {"downloadUrl": self._url(file_id), **_identity(file_id, file.name)},
            **link,
        }

    def upload_info(self, consent_card: Json) -> Json:
        file_id, name = secrets.token_hex(8), consent_card["name"]
        self._expected[file_id] = consent_card
        return {
            "name": name,
            "uploadUrl": self._url(file_id),
            "contentUrl": _BROWSER_LINK + file_id,
            **_identity(file_id, name),
        }

    def _url(self, file_id: str) -> str:
        return f"{self._teams.url}/drive/{file_id}?tempauth=drive-secret-{file_id}"

    def _content(self, request: web.Request) -> web.Response:
        file = self.drive.get(request.match_info["id"])
        if not file:
            raise refusal(404, "itemNotFound", "The file does not exist")
        return web.Response(body=file.data, content_type=file.mime_type.partition(";")[0])

    async def _image(self, request: web.Request) -> web.Response:
        async def act() -> web.Response:
            self._teams.login.authorize(request)
            return self._content(request)

        return await self._teams.answer(request, Call("image", {}), act)

    async def _download(self, request: web.Request) -> web.Response:
        async def act() -> web.Response:
            _authorize(request)
            return self._content(request)

        return await self._teams.answer(request, Call("download", {}), act)

    async def _upload(self, request: web.Request) -> web.Response:
        file_id, data = request.match_info["id"], await request.read()

        async def act() -> web.Response:
            _authorize(request)
            if file_id not in self._expected:
                raise refusal(404, "itemNotFound", "The upload session was not found")
            size = self._expected[file_id]["content"]["sizeInBytes"]
            whole = f"bytes 0-{size - 1}/{size}"
            if request.headers.get("Content-Range") != whole or len(data) != size:
                raise bad_request("The Content-Range does not match the file")
            name = self._expected.pop(file_id)["name"]
            mime_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
            self.drive[file_id] = Upload(name, mime_type, data)
            return web.json_response({"id": file_id}, status=201)

        return await self._teams.answer(request, Call("upload", {}), act)


def _identity(file_id: str, name: str) -> Json:
    return {"uniqueId": file_id, "fileType": name.rpartition(".")[2]}


def _authorize(request: web.Request) -> None:
    own = request.query.get("tempauth") == f"drive-secret-{request.match_info['id']}"
    if not own or "Authorization" in request.headers:
        raise refusal(401, "unauthenticated", "The address's own credential is the only one taken")
