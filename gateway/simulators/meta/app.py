"""The Meta app: its secret, its token's permissions and its webhook."""

from collections.abc import Awaitable, Callable

from gateway.simulators.meta.graph import Endpoints, Json, Request, node, require


class App:
    id = "740021"

    def __init__(self, webhook_object: str, verify: Callable[[str, str], Awaitable[bool]]) -> None:
        self.secret = "simulated-app-secret"
        self.permissions: list[str] = []
        self.token_expires_at = 0
        self.callback_url = ""
        self.fields: list[str] = []
        self._object = webhook_object
        self._verify = verify

    @property
    def token(self) -> str:
        return f"{self.id}|{self.secret}"

    def endpoints(self) -> Endpoints:
        return {
            ("GET", "app"): node({"id": self.id}),
            ("GET", "debug_token"): self._debug_token,
            ("GET", f"{self.id}/subscriptions"): self._subscriptions,
            ("POST", f"{self.id}/subscriptions"): self._subscribe,
        }

    def needs_app_token(self, path: str) -> bool:
        return path in ("debug_token", f"{self.id}/subscriptions")

    async def _debug_token(self, request: Request) -> Json:
        require(request.arguments["input_token"], "The parameter input_token is required")
        token = {"app_id": self.id, "is_valid": True, "expires_at": self.token_expires_at}
        return {"data": {**token, "scopes": self.permissions}}

    async def _subscriptions(self, request: Request) -> Json:
        fields = [{"name": name, "version": "v26.0"} for name in self.fields]
        ours = {"object": self._object, "callback_url": self.callback_url, "active": True}
        return {"data": [{**ours, "fields": fields}] if self.callback_url else []}

    async def _subscribe(self, request: Request) -> Json:
        given = request.arguments
        require(given["object"] == self._object, "Invalid object")
        verified = await self._verify(given["callback_url"], given["verify_token"])
        require(verified, "Callback verification failed", 2200)
        self.callback_url, self.fields = given["callback_url"], given["fields"].split(",")
        return {"success": True}
