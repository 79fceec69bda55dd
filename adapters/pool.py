"""The one pool of outbound connections."""

from functools import cached_property
from typing import TYPE_CHECKING

import aiohttp

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 10
# Long, because a send that is given up early may be delivered twice.
READ_SECONDS = 30


class Pool:
    """Make it inside the running event loop."""

    def __init__(self) -> None:
        self.session = aiohttp.ClientSession(
            # Idle connections go early: one that a server closes under a send leaves it in doubt.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=READ_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    @cached_property
    def http(self) -> httpx.AsyncClient:
        """httpx over the same connections. Its stock transport stalls under many calls at once."""
        import httpx
        from httpx_aiohttp import AiohttpTransport

        return httpx.AsyncClient(
            transport=AiohttpTransport(client=self.session),
            timeout=httpx.Timeout(READ_SECONDS, connect=CONNECT_SECONDS),
        )

    async def close(self) -> None:
        await self.session.close()
