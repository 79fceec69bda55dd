"""One call to a REST API, for the platforms that are reached through httpx."""

from typing import Any

import httpx

from adapters.contract.errors import ServerFault, Wait
from adapters.network import connection_failure
from adapters.pool import Pool


async def request(pool: Pool, method: str, url: str, **options: Any) -> httpx.Response:
    """The response, whatever its status. `options` are those of `httpx.AsyncClient.request`."""
    try:
        response = await pool.http.request(method, url, **options)
    except (httpx.RequestError, TimeoutError) as error:
        # The transport reports a dropped connection as ConnectError too; its cause tells which.
        if isinstance(error, httpx.ConnectError) and error.__cause__ is None:
            raise Wait("could not connect") from None
        raise connection_failure(error.__cause__ or error) from None
    # The spent stream refers back to its response, which would keep both bodies in memory
    # until the garbage collector came by.
    response.stream = httpx.ByteStream(b"")
    return response


def json_object(response: httpx.Response) -> dict[str, Any]:
    """The body as an object: empty if there is none, or if an error came as a proxy's page."""
    try:
        body = response.json() if response.content else {}
    except ValueError:
        body = None
    if isinstance(body, dict):
        return body
    if response.is_success:
        raise ServerFault(f"HTTP {response.status_code} without a JSON object")
    return {}
