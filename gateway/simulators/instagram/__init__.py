"""A professional Instagram account."""

import time
from collections.abc import Sequence

from aiohttp import web

from gateway.simulators.meta.graph import Endpoints, Request, node, require
from gateway.simulators.meta.messaging import MessagingSimulator, attachment_type
from gateway.simulators.room import Upload
from gateway.simulators.simulator import Call

_DAY = 86_400
_TOKEN_SECONDS = 60 * _DAY
_TYPES = (
    *("image/png", "image/jpeg", "image/gif", "application/pdf"),
    *("audio/aac", "audio/mp4", "audio/x-m4a", "audio/wav", "audio/x-wav"),
    *("video/mp4", "video/ogg", "video/x-msvideo", "video/quicktime", "video/webm"),
)


class InstagramSimulator(MessagingSimulator):
    name = "instagram"
    webhook_object = "instagram"
    account_id = "17841400000000001"
    page_id = "104820000000002"
    sends_per_second = 100
    window_subcode = 2534022

    def __init__(self) -> None:
        super().__init__()
        self.app.permissions = [
            "instagram_basic",
            "instagram_manage_messages",
            "pages_manage_metadata",
        ]
        self.facebook_login = False
        """The account is reached through its Page, and not with Instagram Login."""
        self.issued_at = {self.token: time.time() - 2 * _DAY}
        """Of each Instagram Login token."""

    def routes(self) -> Sequence[web.RouteDef]:
        return [*super().routes(), web.get("/refresh_access_token", self._refresh)]

    def accepts(self, token: str) -> bool:
        if self.facebook_login:
            return super().accepts(token)
        return time.time() < self.issued_at.get(token, 0) + _TOKEN_SECONDS

    async def _refresh(self, request: web.Request) -> web.Response:
        async def act() -> web.Response:
            old = request.query.get("access_token", "")
            require(request.query.get("grant_type") == "ig_refresh_token", "Invalid grant_type")
            require(self.accepts(old) and not self.facebook_login, "Invalid access token", 190)
            require(time.time() >= self.issued_at[old] + _DAY, "The token is too new")
            token = f"renewed-access-token-{next(self.serial)}"
            self.issued_at[token] = time.time()
            return web.json_response({"access_token": token, "expires_in": _TOKEN_SECONDS})

        return await self.answer(request, Call("refresh_access_token", {}), act)

    def environment(self) -> dict[str, str]:
        page = {"INSTAGRAM_PAGE_ID": self.page_id} if self.facebook_login else {}
        return super().environment() | page

    def endpoints(self) -> Endpoints:
        if self.facebook_login:
            page = node({"id": self.page_id, "instagram_business_account": {"id": self.account_id}})
            account = node({"id": self.account_id, "username": "threadline"})
            nodes = {"me": page, self.page_id: page, self.account_id: account}
            endpoints = self.app.endpoints() | self.messaging_endpoints(self.page_id)
        else:
            account = node({"id": "9920001", "user_id": self.account_id, "username": "threadline"})
            nodes = {"me": account, self.account_id: account}
            endpoints = self.messaging_endpoints(self.account_id)
        return endpoints | {("GET", path): get for path, get in nodes.items()}

    def text_fits(self, text: str) -> bool:
        return len(text.encode()) <= 1000

    def check_upload(self, request: Request, file: Upload) -> None:
        require(request.arguments.get("platform") == "instagram", "The platform is required")
        require(file.mime_type in _TYPES and file.name.isascii(), "Upload attachment failure")
        megabytes = 8 if attachment_type(file) == "image" else 25
        require(len(file.data) <= megabytes * 10**6, "Attachment size exceeds the limit")
