"""One direction's rules, applied to whole texts, JSON, files and messages."""

import asyncio
import json
from typing import Any

from runtime.builtin_hooks.rules import secret_rules, user_rule
from runtime.builtin_hooks.settings import GuardSettings
from runtime.builtin_hooks.sieve import Denied, Sieve
from runtime.errors import Halt
from runtime.files import from_base64, to_base64
from runtime.masking import MASK, is_secret_name
from runtime.messages import Json

_STRINGS_AT_A_TIME = 200


class Guard:
    def __init__(self, settings: GuardSettings, refusal: str) -> None:
        self._rules = [
            *(user_rule(pattern, denies=True) for pattern in settings.deny),
            *(user_rule(pattern, denies=False) for pattern in settings.mask),
            *(secret_rules() if settings.mask_secrets else ()),
        ]
        self._by_name = settings.mask_secrets
        self.refusal = settings.message or refusal
        self._strings = 0

    def sieve(self, *, refuses: bool) -> Sieve:
        return Sieve(self._rules, refuses=refuses)

    async def through(self, sieve: Sieve, piece: str, *, ended: bool = False) -> str:
        try:
            return await sieve.feed(piece, ended=ended)
        except Denied:
            raise Halt(self.refusal) from None

    async def checked(self, value: Any) -> Any:
        """Text or JSON, masked. Raises `Halt` if it is denied."""
        return await self._walk(value, refuses=True)

    async def masked(self, value: Any) -> Any:
        """The same with denied text masked, for what is no reason to end a run."""
        return await self._walk(value, refuses=False)

    async def masked_json(
        self, text: str, *, refuses: bool = False, indent: int | None = None
    ) -> str:
        """Arguments and results are often JSON, which escapes must not hide and masks not break."""
        try:
            value = json.loads(text)
            masked = await self._walk(value, refuses=refuses)
        except ValueError, RecursionError:
            return str(await self._walk(text, refuses=refuses))
        return text if masked == value else json.dumps(masked, ensure_ascii=False, indent=indent)

    async def file(self, encoded: str, *, refuses: bool = True) -> str:
        """Base64. A file that is not UTF-8 text passes unread."""
        try:
            text = await asyncio.to_thread(lambda: from_base64(encoded).decode())
        except ValueError:
            return encoded
        shown = await self._walk(text, refuses=refuses)
        return encoded if shown == text else await asyncio.to_thread(to_base64, shown.encode())

    async def content(self, content: str | list[Json]) -> str | list[Json]:
        """An AG-UI message's, masked."""
        if isinstance(content, str):
            return await self.masked_json(content)
        parts = []
        for part in content:
            source = part.get("source") or {}
            if source.get("type") == "data":
                source = source | {"value": await self.file(source["value"], refuses=False)}
                parts.append(await self.masked(part | {"source": None}) | {"source": source})
            else:
                parts.append(await self.masked(part))
        return parts

    async def _walk(self, value: Any, *, refuses: bool) -> Any:
        match value:
            case str():
                self._strings += 1
                if not self._strings % _STRINGS_AT_A_TIME:
                    await asyncio.sleep(0)
                return await self.through(self.sieve(refuses=refuses), value, ended=True)
            case list() | tuple():
                return [await self._walk(each, refuses=refuses) for each in value]
            case dict():
                return {
                    await self._walk(key, refuses=refuses): MASK
                    if self._by_name and is_secret_name(str(key))
                    else await self._walk(each, refuses=refuses)
                    for key, each in value.items()
                }
            case int() | float() if not isinstance(value, bool):
                shown = await self._walk(str(value), refuses=refuses)
                return value if shown == str(value) else shown
        return value
