"""Run the demo until it is done, or until a signal ends it with one line."""

import asyncio
import signal
import sys
from collections.abc import Coroutine, Mapping
from typing import Any

from gateway.playground.say import say
from runtime.messages import valid_unicode


def launch(
    platform: str, text: str | None, agent: Mapping[str, str], port: int | None, *, browser: bool
) -> None:
    if text is None:
        from gateway.playground.page import serve_page

        work = serve_page(platform, agent, port, browser=browser)
    else:
        work = say(platform, valid_unicode(text), agent)
    try:
        asyncio.run(_until_terminated(work))
    except KeyboardInterrupt, asyncio.CancelledError:
        print("Stopped.", file=sys.stderr)
        sys.exit(0 if text is None else 130)


async def _until_terminated(work: Coroutine[Any, Any, None]) -> None:
    """SIGTERM ends the work as Ctrl-C does, so that the temporary folder is removed."""
    task = asyncio.create_task(work)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    await task
