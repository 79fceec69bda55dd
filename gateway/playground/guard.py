"""Keep other sites out of the playground, and everything but its own files out of its page."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gateway.settings import MIB

# Over the gateway's own limits on attachments, so that those can be seen at work.
_MAX_BODY_MIB = 64

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types inert"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            await (_refusal(scope) or self._app)(scope, receive, send_with_headers)
        else:
            await send({"type": "websocket.close"})


def _refusal(scope: Scope) -> Response | None:
    headers, reads = Headers(scope=scope), scope["method"] in ("GET", "HEAD")
    # Any other name may be a stranger's, pointed at this machine.
    if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
        return PlainTextResponse("Open the playground at 127.0.0.1 or localhost.", 403)
    own = f"http://{host}"
    if headers.get("origin", own if reads else None) != own:
        return PlainTextResponse("Only the playground's own page may do this.", 403)
    if "transfer-encoding" in headers:
        return PlainTextResponse("A request must state its length.", 411)
    if int(headers.get("content-length", 0)) > _MAX_BODY_MIB * MIB:
        return PlainTextResponse(f"The playground takes at most {_MAX_BODY_MIB} MiB at once.", 413)
    return None
