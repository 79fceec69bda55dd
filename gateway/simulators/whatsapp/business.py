"""The business account and its number, as set-up sees them."""

from collections.abc import Awaitable, Callable

from gateway.simulators.meta.app import App
from gateway.simulators.meta.graph import Endpoints, Json, Request, node, require


class Business:
    id = "102290000000001"
    display_number = "15550100000"

    def __init__(self, app: App, verify: Callable[[str, str], Awaitable[bool]]) -> None:
        self.number_id = "106540000000001"
        self.subscribed = False
        self.number_url = ""
        """The number's own webhook, which outranks the app's."""
        self._app = app
        self._verify = verify

    def endpoints(self) -> Endpoints:
        urls = {"phone_number": self.number_url, "application": self._app.callback_url}
        number = {
            "id": self.number_id,
            "verified_name": "Threadline",
            "display_phone_number": self.display_number,
            "webhook_configuration": {level: url for level, url in urls.items() if url},
        }
        return {
            ("GET", self.number_id): node(number),
            ("POST", self.number_id): self._override,
            ("GET", f"{self.id}/subscribed_apps"): self._subscribed_apps,
            ("POST", f"{self.id}/subscribed_apps"): self._subscribe,
        }

    async def _override(self, request: Request) -> Json:
        given = request.arguments["webhook_configuration"]
        url = given["override_callback_uri"]
        require(self.subscribed, "The app must be subscribed to the business account first")
        require(len(url) <= 200, "Param override_callback_uri is invalid")
        require(await self._verify(url, given["verify_token"]), "Verification failed", 2200)
        self.number_url = url
        return {"success": True}

    async def _subscribed_apps(self, request: Request) -> Json:
        ours = {"whatsapp_business_api_data": {"id": self._app.id, "name": "Threadline"}}
        return {"data": [ours] if self.subscribed else []}

    async def _subscribe(self, request: Request) -> Json:
        self.subscribed = True
        return {"success": True}
