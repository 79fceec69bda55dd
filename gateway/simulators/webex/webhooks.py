"""Webhook registrations, and the signed calls that they bring."""

import hmac
import json
from typing import TYPE_CHECKING

from aiohttp import web

from gateway.simulators.simulator import Delivery
from gateway.simulators.webex.records import Json, new_id, not_found, page, require

if TYPE_CHECKING:
    from gateway.simulators.webex.simulator import WebexSimulator


class Webhooks:
    """While none is registered, events go to `webhook_url` as if one had been made by hand."""

    def __init__(self, webex: WebexSimulator) -> None:
        self._webex = webex
        self._unlisted_id = new_id("WEBHOOK")
        self.registered: dict[str, Json] = {}

    def add(self, **fields: str) -> Json:
        hook = {"id": new_id("WEBHOOK"), "event": "created", "status": "active", **fields}
        self.registered[hook["id"]] = hook
        return hook

    def disable(self) -> None:
        """As Webex does after repeated failures."""
        for hook in self.registered.values():
            hook["status"] = "inactive"

    def is_disabled(self, resource: str) -> bool:
        statuses = {hook["status"] for hook in self._for(resource)}
        return statuses == {"inactive"}

    def event(self, resource: str, event: str, data: Json) -> Delivery:
        hook = next(iter(self._for(resource)), {})
        body = {
            "id": hook.get("id", self._unlisted_id),
            "name": hook.get("name", resource),
            "resource": resource,
            "event": event,
            # Of the webhook's owner, whoever caused the event.
            "orgId": self._webex.bot["orgId"],
            "createdBy": self._webex.bot["id"],
            "ownedBy": "creator",
            "status": "active",
            "actorId": data["personId"],
            "data": data,
        }
        return self.sign(json.dumps(body).encode(), hook.get("secret"))

    def sign(self, body: bytes, secret: str | None = None) -> Delivery:
        key = (secret or self._webex.secret).encode()
        sha1, sha256, sha512 = (
            hmac.new(key, body, name).hexdigest() for name in ("sha1", "sha256", "sha512")
        )
        headers = {"Content-Type": "application/json", "X-Spark-Signature": sha1}
        if self._webex.newer_signature:
            headers["X-Webex-Signature"] = f"SHA-256={sha256}, SHA-512={sha512}"
        return Delivery(body, headers)

    def create(self, request: web.Request, body: Json) -> web.Response:
        for name in ("name", "targetUrl", "resource", "event"):
            require(body.get(name), f"{name} cannot be null.")
        return web.json_response(self.add(**body))

    def update(self, request: web.Request, body: Json) -> web.Response:
        hook = self._named(request)
        require(body.get("name") and body.get("targetUrl"), "name and targetUrl cannot be null.")
        require(body.get("status", "active") == "active", "status can only be set to active.")
        hook |= {key: body[key] for key in ("name", "targetUrl", "secret", "status") if key in body}
        return web.json_response(hook)

    def delete(self, request: web.Request, body: Json) -> web.Response:
        del self.registered[self._named(request)["id"]]
        return web.Response(status=204)

    def index(self, request: web.Request, body: Json) -> web.Response:
        return page(request, list(self.registered.values()), self._webex.page_size)

    def _for(self, resource: str) -> list[Json]:
        return [hook for hook in self.registered.values() if hook["resource"] == resource]

    def _named(self, request: web.Request) -> Json:
        if request.match_info["id"] not in self.registered:
            raise not_found()
        return self.registered[request.match_info["id"]]
