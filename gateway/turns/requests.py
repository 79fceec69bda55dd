"""Build a turn's request list: its text, its context and its downloaded attachments."""

import asyncio
import logging
import time
from itertools import batched

from pydantic import BaseModel

from adapters.contract.errors import FileRefused, OutcomeUnknown, PlatformError, Wait
from adapters.contract.inbound import Attachment, Message
from adapters.downloads import too_large
from gateway.accounts import Account
from gateway.backoff import backoff
from gateway.queue.job import Job
from gateway.settings import MIB, Settings
from gateway.turns.turn import Turn
from runtime.files import File, FileStore, to_base64
from runtime.requests import (
    AgentRequest,
    AgentRequestFile,
    AgentRequestImage,
    AgentRequestText,
    Caller,
    ChatRequest,
)

log = logging.getLogger(__name__)

_CONTEXT_CHARACTERS = 4000
_DOWNLOAD_SECONDS = 120


class Downloads(BaseModel):
    """Stored, because a platform's download links may not outlast a restart."""

    file_ids: list[str] = []
    unread: list[tuple[str, str]] = []
    """Names, and why they could not be read."""


def chat_request(account: Account, turn: Turn) -> ChatRequest:
    sender = turn.requester
    return ChatRequest(
        session_id=turn.session_id,
        request_id=turn.id,
        agent=turn.agent,
        user_id=sender.id,
        resume=not turn.messages,
        caller=Caller(
            platform=account.platform.name,
            account=account.name,
            conversation_id=turn.conversation.id,
            conversation_kind=turn.conversation.kind,
            user_id=sender.id,
            name=sender.name,
            email=sender.email,
            aliases=sender.aliases,
        ),
    )


async def request_list(turn: Turn, downloads: Downloads, files: FileStore) -> list[AgentRequest]:
    if not turn.messages:
        return []
    requests: list[AgentRequest] = []
    if text := _text(turn, downloads):
        requests.append(AgentRequestText(prompt=text))
    for file_id in downloads.file_ids:
        if file := await files.get(file_id):
            requests.append(await asyncio.to_thread(file_request, file))
    return requests or [AgentRequestText(prompt="[The user addressed you without any text.]")]


def file_request(file: File) -> AgentRequest:
    data = to_base64(file.data)
    if file.mime_type.startswith("image/"):
        return AgentRequestImage(image_data=data, name=file.name, mime_type=file.mime_type)
    return AgentRequestFile(file_data=data, name=file.name, mime_type=file.mime_type)


def _text(turn: Turn, downloads: Downloads) -> str:
    sections = []
    if turn.context:
        said = "\n".join(_quoted(_overheard(message)) for message in turn.context)
        sections.append(f"[Said earlier in this conversation, not addressed to you:]\n{said}")
    for message in turn.messages:
        if message.quote:
            sections.append(f"[In reply to:]\n{_quoted(message.quote)}")
        sections += [message.text, *(f"[Also sent: {note}]" for note in message.notes)]
    sections += [
        f"[{f'The attachment {name!r}' if name else 'An attachment'} could not be read: {reason}.]"
        for name, reason in downloads.unread
    ]
    return "\n\n".join(filter(None, sections))


def _overheard(message: Message) -> str:
    extras = [*message.notes, *(f"a file, {each.name}" for each in message.attachments)]
    words = " ".join([message.text, *(f"[{extra}]" for extra in extras)]).strip()
    return f"{message.sender.name or message.sender.id}: {words}"


def _quoted(text: str) -> str:
    """Every line is marked, so that others' words cannot pass for the requester's."""
    return "> " + "\n>   ".join(text[:_CONTEXT_CHARACTERS].splitlines())


async def download_all(
    job: Job, account: Account, turn: Turn, files: FileStore, settings: Settings
) -> Downloads:
    attachments = [each for message in turn.messages for each in message.attachments]
    if saved := job.saved("downloads", Downloads):
        return saved
    downloads, room = Downloads(), int(settings.max_turn_attachments_mib * MIB)
    limit = int(settings.max_attachment_mib * MIB)
    # A few at once: quick for an album, and bounded in memory for a hundred.
    for group in batched(attachments, 4, strict=False):
        results = await asyncio.gather(*(_download(account, each, limit) for each in group))
        for attachment, result in zip(group, results, strict=True):
            if isinstance(result, File) and len(result.data) <= room:
                room -= len(result.data)
                downloads.file_ids.append(await files.put(turn.session_id, result))
            else:
                total = (
                    f"the attachments together are over {settings.max_turn_attachments_mib:g} MiB"
                )
                reason = result if isinstance(result, str) else total
                downloads.unread.append((attachment.name, reason))
    await job.save("downloads", downloads)
    return downloads


async def _download(account: Account, attachment: Attachment, limit: int) -> File | str:
    """The file, or the reason why there is none."""
    if (attachment.size or 0) > limit:
        return str(too_large(limit))
    waits, deadline = backoff(4), time.monotonic() + attachment.patience
    while True:
        try:
            async with asyncio.timeout(_DOWNLOAD_SECONDS):
                return await account.adapter.download(attachment, limit)
        except FileRefused as error:
            return str(error)
        except (PlatformError, TimeoutError) as error:
            wait = (isinstance(error, Wait) and error.seconds) or next(waits)
            if not isinstance(error, Wait | OutcomeUnknown) or time.monotonic() + wait > deadline:
                log.warning("%s could not download an attachment: %r", account.name, error)
                return "the platform did not hand it over"
            await asyncio.sleep(wait)
