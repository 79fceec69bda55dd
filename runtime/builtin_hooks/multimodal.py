"""Keep attachments in the file store and out of the history, and let the agent look at them."""

import asyncio
import io
from collections.abc import Awaitable, Callable, Sequence

import aiohttp
from pydantic_core import to_json

from runtime.agent import Agent
from runtime.builtin_hooks.model_calls import call_model
from runtime.builtin_hooks.settings import MultimodalSettings
from runtime.errors import Failure, RunFailure
from runtime.files import File, FileStore, from_base64, to_base64
from runtime.hooks import PreHook, offered_tools
from runtime.messages import Json, valid_unicode
from runtime.requests import AgentRequest, AgentRequestFile, AgentRequestImage, AgentRequestText
from runtime.session import Session

_KEY = "attachments"
_ID_CHARACTERS = 12
_DESCRIPTION_CHARACTERS = 2000
_TEXT_CHARACTERS = 200_000
_AT_ONCE = 4
_DESCRIBE = (
    "Describe this attachment in a few sentences for an assistant that cannot see it. "
    "Include whatever is needed to answer the message that came with it.\n\nThe message: "
)


async def analyze_attachments(attachment_ids: list[str], prompt: str) -> str:
    """Look at images or files that the user has attached, and answer a question about them.

    Args:
        attachment_ids: The ids given in the conversation under "Attached".
        prompt: What to find out.
    """
    session = Session.current()
    hook: Multimodal | None = session.volatile.get(_KEY) if session else None
    if not session or not hook:
        return "Error: this conversation has no attachments."
    return await hook.analysis(session, attachment_ids, prompt)


class Multimodal(PreHook):
    def __init__(
        self,
        settings: MultimodalSettings,
        http: aiohttp.ClientSession | None,
        files: FileStore,
        screen: Callable[[str], Awaitable[str]] | None = None,
    ) -> None:
        """What the model reads out of an attachment goes through `screen`."""
        self._settings = settings
        self._http = http
        self._files = files
        self._screen = screen

    async def on_run(
        self, session: Session, agent: Agent, requests: list[AgentRequest]
    ) -> list[AgentRequest]:
        attached = [r for r in requests if isinstance(r, AgentRequestImage | AgentRequestFile)]
        rest: list[AgentRequest] = [each for each in requests if each.type in ("text", "other")]
        if attached:
            stored = [await self._store(session, each) for each in attached]
            said = "\n".join(each.prompt for each in rest if isinstance(each, AgentRequestText))
            places = asyncio.Semaphore(_AT_ONCE)
            lines = await asyncio.gather(*(self._line(file, said, places) for file in stored))
            rest.append(AgentRequestText(prompt="\n".join(["[Attached]", *lines])))
        if session.data.get(_KEY) and _KEY not in session.volatile:
            session.volatile[_KEY] = self
            offered_tools().append(analyze_attachments)
        return rest

    async def analysis(self, session: Session, ids: Sequence[str], prompt: str) -> str:
        # Only ids noted on this session are looked up, so no agent reads another chat's files.
        known = {file_id[:_ID_CHARACTERS]: file_id for file_id in session.data[_KEY]}
        if not ids or not all(each in known for each in ids):
            return f"Error: give one or more of these ids: {', '.join(known)}."
        files = []
        for each in dict.fromkeys(ids):
            if not (file := await self._files.get(known[each])):
                return f"Error: the attachment {each} is no longer kept."
            files.append(file)
        return await self._ask(files, prompt) or "Error: the attachments could not be read."

    async def _store(self, session: Session, request: AgentRequestImage | AgentRequestFile) -> File:
        is_image = isinstance(request, AgentRequestImage)
        encoded = getattr(request, "image_data" if is_image else "file_data")
        try:
            data = await asyncio.to_thread(from_base64, encoded)
        except ValueError:
            raise RunFailure(Failure.FAILED, "an attachment is not base64") from None
        file_id = await self._files.put(session.id, File(request.name, request.mime_type, data))
        earlier = [each for each in session.data.get(_KEY, ()) if each != file_id]
        session.data[_KEY] = [*earlier, file_id][-self._settings.max_attachments :]
        return File(request.name, request.mime_type, data, file_id)

    async def _line(self, file: File, said: str, places: asyncio.Semaphore) -> str:
        async with places:
            words = await self._ask([file], _DESCRIBE + said[-_DESCRIPTION_CHARACTERS:])
        description = (words or "It could not be read.")[:_DESCRIPTION_CHARACTERS]
        line = f"- {file.id[:_ID_CHARACTERS]}: {file.name} ({file.mime_type}). {description}"
        return " ".join(line.split())

    async def _ask(self, files: Sequence[File], prompt: str) -> str | None:
        if not (encoded := await asyncio.to_thread(self._request, files, prompt)):
            return None
        body = aiohttp.BytesIOPayload(io.BytesIO(encoded), content_type="application/json")
        answer_at = ("choices", 0, "message", "content")
        words = await call_model(self._http, self._settings, "chat/completions", body, answer_at)
        return await self._screen(words) if words and self._screen else words

    def _request(self, files: Sequence[File], prompt: str) -> bytes | None:
        try:
            content = [_text(prompt), *map(_part, files)]
        except UnicodeDecodeError:
            return None
        messages = [{"role": "user", "content": content}]
        return to_json({"model": self._settings.model, "messages": messages})


def _part(file: File) -> Json:
    """Models take images and PDFs. Anything else has to be text."""
    if not file.mime_type.startswith(("image/", "application/pdf")):
        text = file.data.decode()
        rest = "\n[The rest is left out.]" if len(text) > _TEXT_CHARACTERS else ""
        return _text(f"[The file {file.name}]\n{text[:_TEXT_CHARACTERS]}{rest}")
    address = f"data:{file.mime_type};base64,{to_base64(file.data)}"
    if file.mime_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": address}}
    return {"type": "file", "file": {"filename": valid_unicode(file.name), "file_data": address}}


def _text(text: str) -> Json:
    return {"type": "text", "text": valid_unicode(text)}
