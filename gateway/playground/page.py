"""`threadline demo`: serve the page, and open it where there is a browser."""

import asyncio
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Mapping

from gateway.errors import OperatorError
from gateway.logs import configure_logging
from gateway.playground.playground import Playground
from gateway.playground.stage import staged
from gateway.playground.web import playground_app
from gateway.process import listen
from gateway.server import listening
from gateway.simulators import PLATFORMS

_HOST, _USUAL_PORT = "127.0.0.1", 8700


async def serve_page(
    platform: str, agent: Mapping[str, str], port: int | None, *, browser: bool
) -> None:
    """Runs until it is cancelled."""
    configure_logging("warning")
    with _listener(port) as listener:
        async with staged(PLATFORMS, agent) as stage:
            playground = Playground(stage, scripted=not agent)
            async with listening(playground_app(playground), listener):
                url = f"http://{_HOST}:{listener.getsockname()[1]}/"
                url += f"#{platform}" if platform != PLATFORMS[0] else ""
                print(f"The playground is at {url}")
                print("Its platforms are simulated. Press Ctrl-C to stop.", flush=True)
                if browser and _has_desktop():
                    # Some browsers do not return until they are closed.
                    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
                try:
                    await asyncio.Event().wait()
                finally:
                    playground.closing = True


def _listener(port: int | None) -> socket.socket:
    if port is not None:
        return listen(_HOST, port)
    try:
        return listen(_HOST, _USUAL_PORT)
    except OperatorError:
        return listen(_HOST, 0)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(map(os.environ.get, signs))
