"""Calls to the Bot API: python-telegram-bot's `Bot`, over the shared connections."""

import logging
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import aiohttp
from pydantic_core import from_json, to_json
from telegram import Bot
from telegram.error import TelegramError
from telegram.request import BaseRequest, RequestData
from telegram.warnings import PTBUserWarning

from adapters.contract.errors import (
    OutcomeUnknown,
    PlatformError,
    ServerFault,
    Throttled,
    Unauthorized,
)
from adapters.network import connection_failure, status_failure
from adapters.pool import Pool
from adapters.telegram.settings import TelegramSettings

_JSON = {"Content-Type": "application/json"}

# The library's debug lines hold the token and the text of every message. A filter, unlike a
# level, stays in force whatever the application does with its logging.
logging.getLogger("telegram.Bot").addFilter(lambda record: record.levelno > logging.DEBUG)


class Refusal(TelegramError):
    """Telegram's error reply, whole: the library's own errors merge 401 with 404, and 5xx."""

    def __init__(self, status: int, headers: Mapping[str, str], reply: dict[str, Any]) -> None:
        super().__init__(str(reply.get("description", "")))
        self.status = status
        self.headers = headers
        parameters = reply.get("parameters")
        self.parameters: dict[str, Any] = parameters if isinstance(parameters, dict) else {}

    def says(self, *phrases: str) -> bool:
        """There are no symbolic codes, only descriptions."""
        return any(phrase in self.message.lower() for phrase in phrases)


type Meaning = Callable[[Refusal], PlatformError | None]
"""What a refusal means for one kind of call, where that is not the usual."""


class _PoolRequest(BaseRequest):
    """Sends JSON, which costs far less to encode than the library's forms."""

    def __init__(self, pool: Pool, token: str) -> None:
        self._pool = pool
        self._token = token

    @property
    def read_timeout(self) -> float | None:
        return self._pool.session.timeout.sock_read

    async def initialize(self) -> None:
        """The pool is already open."""

    async def shutdown(self) -> None:
        """The gateway closes the pool."""

    @staticmethod
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        try:
            reply = from_json(payload)
        except ValueError:
            return {}
        return reply if isinstance(reply, dict) else {}

    async def do_request(
        self, url: str, method: str, request_data: RequestData | None = None, *_: Any, **__: Any
    ) -> tuple[int, bytes]:
        assert request_data is not None
        body: bytes | aiohttp.FormData
        if request_data.contains_files:
            body, headers = _multipart(request_data), None
        else:
            body, headers = to_json(request_data.parameters), _JSON
        async with self._pool.session.post(
            url, data=body, headers=headers, allow_redirects=False
        ) as response:
            payload = await response.read()
        if response.status != 200:
            # A proxy may quote the address that it failed to reach.
            reply = self.parse_json_payload(payload.replace(self._token.encode(), b"<token>"))
            raise Refusal(response.status, response.headers, reply)
        return response.status, payload


def _multipart(request_data: RequestData) -> aiohttp.FormData:
    form = aiohttp.FormData(request_data.json_parameters, quote_fields=False)
    for field, (name, data, mime_type) in request_data.multipart_data.items():
        form.add_field(field, data, filename=name, content_type=mime_type)
    return form


class BotApi:
    def __init__(self, settings: TelegramSettings, pool: Pool) -> None:
        token, origin = settings.bot_token.get_secret_value(), settings.api_url.rstrip("/")
        request = _PoolRequest(pool, token)
        self._bot = Bot(token, f"{origin}/bot", f"{origin}/file/bot", request, request)
        # The typed methods that this warning recommends build an object tree from every reply,
        # and know neither rich messages nor the stop button.
        warnings.filterwarnings("ignore", "Please use 'Bot", PTBUserWarning)

    def file_url(self, path: str) -> str:
        """It holds the token."""
        return f"{self._bot.base_file_url}/{path}"

    async def call(
        self,
        method: str,
        parameters: dict[str, Any] | None = None,
        *,
        scope: str | None = None,
        meaning: Meaning | None = None,
    ) -> Any:
        """The call's `result`. A demand to wait stops `scope`. Parameters of None are left out."""
        try:
            return await self._bot.do_api_request(method, parameters)
        except Refusal as refusal:
            raise (meaning and meaning(refusal)) or _usual(refusal, method, scope) from None
        except TelegramError as error:
            raise connection_failure(error.__cause__ or error) from None
        except KeyError:
            raise ServerFault(f"{method} was answered without a result") from None

    async def get(self, method: str, *required: str, **options: Any) -> dict[str, Any]:
        """`call`, for a result that is an object with the `required` fields."""
        result = await self.call(method, **options)
        if not isinstance(result, dict) or not all(field in result for field in required):
            raise OutcomeUnknown(f"{method} was answered with an incomplete result")
        return result

    async def identity(self) -> dict[str, Any]:
        return await self.get("getMe", "id", "username", meaning=_malformed_token)


def _malformed_token(refusal: Refusal) -> PlatformError | None:
    if refusal.status == 404:
        return Unauthorized("HTTP 404: Telegram knows no bot with this TELEGRAM_BOT_TOKEN")
    return None


def _usual(refusal: Refusal, method: str, scope: str | None) -> PlatformError:
    seconds = refusal.parameters.get("retry_after")
    if isinstance(seconds, int | float) and seconds >= 0:
        return Throttled(f"HTTP {refusal.status} from {method}", seconds, scope)
    if refusal.status == 401:
        return Unauthorized("HTTP 401: Telegram refuses this TELEGRAM_BOT_TOKEN")
    reason = f"from {method}: {refusal.message[:200]}"
    return status_failure(refusal.status, refusal.headers, reason, scope)
