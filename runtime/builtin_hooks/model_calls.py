"""One call to a model at an OpenAI-compatible address."""

import json
import logging
from typing import Any

import aiohttp

from runtime.builtin_hooks.settings import ModelSettings

logger = logging.getLogger(__name__)

_REPLY_BYTES = 4 * 2**20


async def call_model(
    http: aiohttp.ClientSession | None,
    settings: ModelSettings,
    path: str,
    body: aiohttp.FormData | aiohttp.Payload,
    answer_at: tuple[str | int, ...],
) -> str | None:
    """The text at `answer_at` in its reply. A failure is logged, and gives None."""
    key = settings.api_key
    try:
        async with (http or aiohttp).request(
            "POST",
            f"{settings.base_url.rstrip('/')}/{path}",
            data=body,
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            timeout=aiohttp.ClientTimeout(total=settings.timeout_seconds),
            # A redirect could take the key, or the file, to another host.
            allow_redirects=False,
        ) as response:
            if response.status == 200:
                return _text_at(await _read(response), answer_at)
            reason = f"it answered {response.status}. Check base_url, model and api_key"
    except TimeoutError:
        reason = f"it did not answer in {settings.timeout_seconds:g} s"
    except aiohttp.ClientError as error:
        reason = f"it cannot be reached ({type(error).__name__})"
    except ValueError, LookupError, TypeError:
        reason = "its answer is not in OpenAI's form"
    logger.warning("The call to %s for the model %s failed: %s.", path, settings.model, reason)
    return None


async def _read(response: aiohttp.ClientResponse) -> Any:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > _REPLY_BYTES:
            raise ValueError("too large")
    return json.loads(body)


def _text_at(value: Any, path: tuple[str | int, ...]) -> str:
    for step in path:
        value = value[step]
    if not isinstance(value, str):
        raise TypeError("not text")
    return value.strip()
