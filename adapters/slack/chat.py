"""What the bot can do in one Slack thread."""

from collections.abc import Sequence
from contextlib import suppress

from adapters.contract.chat import Chat, Content, Edits, Operation, Rate, Status
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Conversation
from adapters.markdown import Format, utf8_size
from adapters.slack.api import Api, Refused
from adapters.slack.files import SlackUploads
from adapters.slack.markup import MARKDOWN, PLAIN
from adapters.slack.prompts import SlackDialogs, SlackPrompter
from adapters.slack.streams import SlackStreams
from adapters.slack.thread import Identity, Thread, metadata

# The limit of `chat.update`, as any post may be edited.
_MESSAGE_BYTES = 4000


def _per_minute(count: int, *methods: str) -> tuple[Rate, ...]:
    """Slack counts each method apart, for the whole workspace. A 429 names its method's scope."""
    return tuple(Rate(method, count, 60, account_wide=True) for method in methods)


_RATES = {
    Operation.SEND: _per_minute(300, "chat.postMessage"),
    Operation.PROMPT: _per_minute(300, "chat.postMessage"),
    Operation.EDIT: _per_minute(50, "chat.update"),
    Operation.PROMPT_CLOSE: _per_minute(50, "chat.update"),
    Operation.DELETE: _per_minute(50, "chat.delete"),
    Operation.STREAM_OPEN: _per_minute(20, "chat.startStream"),
    Operation.STREAM_UPDATE: _per_minute(100, "chat.appendStream"),
    Operation.STREAM_CLOSE: _per_minute(20, "chat.stopStream"),
    Operation.TYPING: _per_minute(100, "agents.sessions.setStatus"),
    Operation.UPLOAD: _per_minute(
        100, "files.getUploadURLExternal", "files.completeUploadExternal"
    ),
    Operation.ACKNOWLEDGE: _per_minute(100, "chat.postEphemeral", "views.open"),
    Operation.READ: _per_minute(50, "conversations.replies"),
}


class SlackChat(Chat):
    formats = (
        Format(MARKDOWN, _MESSAGE_BYTES, utf8_size),
        Format(PLAIN, _MESSAGE_BYTES, utf8_size),
    )
    finds_sends = True

    def __init__(self, api: Api, me: Identity, conversation: Conversation) -> None:
        address = conversation.address
        self._thread = thread = Thread(api, me, address)
        recipient = {
            "recipient_user_id": address["user"],
            "recipient_team_id": address["team"] or me.team,
        }
        self.streams = SlackStreams(thread, {} if conversation.kind == "direct" else recipient)
        self.edits = SlackEdits(thread)
        self.typing = SlackStatus(thread)
        self.uploads = self._uploads = SlackUploads(thread)
        self.prompter = SlackPrompter(thread)
        self.dialogs = SlackDialogs(thread)

    def rates(self, operation: Operation) -> Sequence[Rate]:
        rates = _RATES.get(operation, ())
        if operation in (Operation.SEND, Operation.PROMPT):
            return (*rates, Rate(f"chat.postMessage:{self._thread.channel}", 1, 1))
        return rates

    async def send(self, content: Content, tag: str) -> str:
        if content.format.markup is PLAIN:
            return await self._thread.post(tag, text=content.text, mrkdwn=False)
        return await self._thread.post(tag, markdown_text=content.text)

    async def ping(self) -> None:
        await self._thread.api.call("auth.test")

    async def find(self, tag: str, content: Content | None, since: float) -> str | None:
        file_id = self._uploads.file_ids.get(tag)
        for message in await self._thread.own_replies(since):
            has_file = any(file.get("id") == file_id for file in message.get("files") or ())
            if has_file or message.get("metadata") == metadata(tag):
                return str(message["ts"])
        return None


class SlackEdits(Edits):
    interval = 1.2

    def __init__(self, thread: Thread) -> None:
        self._thread = thread

    async def edit(self, message_id: str, content: Content) -> None:
        if content.format.markup is PLAIN:
            await self._thread.update(message_id, text=content.text, blocks=[], parse="none")
        else:
            await self._thread.update(message_id, markdown_text=content.text)

    async def delete(self, message_id: str) -> None:
        try:
            await self._thread.api.call("chat.delete", channel=self._thread.channel, ts=message_id)
        except Refused as error:
            if error.code != "message_not_found":
                raise


class SlackStatus(Status):
    """The agent session's status. While it is `processing`, Slack shows its stop button."""

    interval = 1800  # It lapses after an hour.

    def __init__(self, thread: Thread) -> None:
        self._thread = thread

    async def show(self) -> None:
        await self._set("processing")

    async def clear(self, awaiting_answer: bool) -> None:
        await self._set("suspended" if awaiting_answer else "active")

    async def _set(self, status: str) -> None:
        with suppress(Permanent):  # An app that is not declared as an agent has no sessions.
            await self._thread.api.call(
                "agents.sessions.setStatus",
                channel_id=self._thread.channel,
                thread_ts=self._thread.ts,
                status=status,
            )
