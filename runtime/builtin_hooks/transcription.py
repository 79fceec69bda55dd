"""Give the agent the words of a voice note in place of its sound."""

import asyncio
import io

import aiohttp

from runtime.agent import Agent
from runtime.builtin_hooks.model_calls import call_model
from runtime.builtin_hooks.settings import TranscriptionSettings
from runtime.files import from_base64
from runtime.hooks import PreHook
from runtime.requests import AgentRequest, AgentRequestFile, AgentRequestText
from runtime.session import Session

# Servers tell the format by the file's ending, and a voice note's own name may have none.
_ENDINGS = {"mpeg": "mp3", "mp4": "m4a", "opus": "ogg", "wave": "wav"}
_AT_ONCE = 4


class Transcription(PreHook):
    def __init__(self, settings: TranscriptionSettings, http: aiohttp.ClientSession | None) -> None:
        self._settings = settings
        self._http = http

    async def on_run(
        self, session: Session, agent: Agent, requests: list[AgentRequest]
    ) -> list[AgentRequest]:
        places = asyncio.Semaphore(_AT_ONCE)

        async def heard(request: AgentRequest) -> AgentRequest:
            if isinstance(request, AgentRequestFile) and request.mime_type.startswith("audio/"):
                async with places:
                    return AgentRequestText(prompt=_note(await self._words(request)))
            return request

        return await asyncio.gather(*map(heard, requests))

    async def _words(self, sound: AgentRequestFile) -> str | None:
        kind = sound.mime_type.partition(";")[0].strip().removeprefix("audio/").removeprefix("x-")
        try:
            data = await asyncio.to_thread(from_base64, sound.file_data)
        except ValueError:
            return None
        if not kind.isalnum():
            kind = "wav"
        form = aiohttp.FormData({"model": self._settings.model})
        if self._settings.language:
            form.add_field("language", self._settings.language)
        name = f"voice.{_ENDINGS.get(kind, kind)}"
        form.add_field("file", io.BytesIO(data), filename=name, content_type=f"audio/{kind}")
        return await call_model(self._http, self._settings, "audio/transcriptions", form, ("text",))


def _note(words: str | None) -> str:
    if words is None:
        return "[A voice note was sent, but it could not be transcribed. Tell the user so.]"
    return f"[Voice note]\n{words}" if words else "[A voice note was sent, with no words in it.]"
