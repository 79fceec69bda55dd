"""Slack's messages and stop events, normalized."""

import re
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from adapters.contract.inbound import Attachment, Message, Sender, Stop
from adapters.slack.thread import Identity, conversation

# Every other subtype is an edit, a deletion or a notice such as "joined the channel".
_SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_ENTITY = re.compile("&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}


class Profile(BaseModel):
    display_name: str | None = None
    real_name: str | None = None
    name: str | None = None

    @property
    def label(self) -> str:
        return self.display_name or self.real_name or self.name or ""


class SharedFile(BaseModel):
    id: str = ""
    name: str | None = None
    mimetype: str | None = None
    size: int | None = None
    url_private: str | None = None
    url_private_download: str | None = None
    is_external: bool = False
    mode: str | None = None
    user: str | None = None
    user_team: str | None = None

    @property
    def url(self) -> str:
        return self.url_private_download or self.url_private or ""


class _Card(BaseModel):
    """What Slack calls an attachment: an integration's alert, or a forwarded message."""

    pretext: str | None = None
    title: str | None = None
    text: str | None = None
    fallback: str | None = None
    is_share: bool = False

    @property
    def words(self) -> str:
        return "\n".join(filter(None, (self.pretext, self.title, self.text))) or self.fallback or ""


class _Message(BaseModel):
    channel: str = Field(min_length=1)
    ts: str = Field(pattern=r"^[0-9]{1,12}(\.[0-9]{1,9})?$")
    thread_ts: str | None = None
    channel_type: str | None = None
    subtype: str | None = None
    text: str | None = None
    user: str | None = None
    bot_id: str | None = None
    username: str | None = None
    team: str | None = None
    user_team: str | None = None
    user_profile: Profile | None = None
    bot_profile: Profile | None = None
    files: list[Any] | None = None
    attachments: list[Any] | None = None


class _Stopped(BaseModel):
    channel: str
    thread_ts: str
    user: str | None = None
    event_ts: str = ""


def is_direct(channel: str, channel_type: str | None = None) -> bool:
    return channel_type == "im" if channel_type else channel.startswith("D")


def implied_team(envelope: dict[str, Any]) -> str:
    """The sender's workspace where an event omits it. In a shared channel it could be any."""
    team = envelope.get("team_id")
    return team if isinstance(team, str) and not envelope.get("is_ext_shared_channel") else ""


def read_message(event: dict[str, Any], me: Identity, default_team: str) -> Message | None:
    """The same for a mention's `message` and `app_mention` copies. Raises ValidationError."""
    if event.get("subtype") not in _SPOKEN or me.wrote(event.get("user"), event.get("bot_id")):
        return None
    raw = _Message.model_validate(event)
    sender_id = raw.user or raw.bot_id
    if not sender_id:
        return None
    files = [_valid(SharedFile, each) for each in raw.files or ()]
    cards = [_valid(_Card, each) for each in raw.attachments or ()]
    # Anyone can share a member's file, so only the sender's own upload says where they belong.
    uploaded_in = next((file.user_team for file in files if file.user == raw.user), None)
    team = raw.user_team or raw.team or uploaded_in or default_team
    is_bot = bool(raw.bot_id) or raw.user == "USLACKBOT"
    profile = raw.user_profile or raw.bot_profile
    direct = is_direct(raw.channel, raw.channel_type)
    written = raw.text or ""
    mentioned = {target for target, _ in _TOKEN.findall(written) if target[0] in "@!"}
    if is_bot:
        written = "\n".join([written, *(card.words for card in cards)])
    return Message(
        key=f"message:{raw.channel}:{raw.ts}",
        conversation=conversation(
            raw.channel, raw.thread_ts or raw.ts, direct, user=sender_id, team=team, ts=raw.ts
        ),
        sender=Sender(
            id=sender_id,
            name=profile.label if profile else raw.username or "",
            aliases=(raw.bot_id,) if raw.bot_id else (),
            is_bot=is_bot,
            insider=team == me.team,
        ),
        sent_at=float(raw.ts),
        text=_readable(written, me),
        attachments=tuple(_attachment(file) for file in files if not _obstacle(file)),
        notes=tuple(filter(None, map(_obstacle, files))),
        quote=_readable("\n".join(card.words for card in cards if card.is_share), me),
        addressed=direct or f"@{me.user}" in mentioned,
        mentions_others=any(
            target != f"@{me.user}" and not target.startswith("!date") for target in mentioned
        ),
    )


def is_root(message: Message) -> bool:
    address = message.conversation.address
    return bool(address["ts"] == address["thread_ts"])


def read_stop(envelope: dict[str, Any], me: Identity) -> Stop:
    raw = _Stopped.model_validate(envelope["event"])
    team = implied_team(envelope)
    return Stop(
        key=f"stop:{envelope.get('event_id')}:{raw.event_ts}",
        conversation=conversation(
            raw.channel, raw.thread_ts, is_direct(raw.channel), user=raw.user or "", team=team
        ),
        sender=Sender(id=raw.user, insider=team == me.team) if raw.user else None,
    )


def _valid[Item: (SharedFile, _Card)](model: type[Item], item: object) -> Item:
    """A malformed item counts as an empty one, so that it does not cost the message."""
    try:
        return model.model_validate(item)
    except ValidationError:
        return model()


def _obstacle(file: SharedFile) -> str:
    if file.is_external:
        return f"a file that is kept outside Slack and cannot be read: {file.name or 'unnamed'}"
    if file.mode in ("tombstone", "hidden_by_limit") or not (file.id or file.url):
        return "a file that is not available"
    return ""


def _attachment(file: SharedFile) -> Attachment:
    return Attachment(
        name=file.name or "",
        source={"id": file.id, "url": file.url},
        mime_type=file.mimetype or "",
        size=file.size,
    )


def _readable(text: str, me: Identity) -> str:
    def resolve(match: re.Match[str]) -> str:
        target, label = match[1], match[2] or ""
        if target == f"@{me.user}":
            return ""
        if target[0] in "@#":
            return target[0] + (label or target[1:])
        if target[0] == "!":
            return label or f"@{target[1:]}"
        # Slack links what looks like an address by itself, and keeps what was typed as the label.
        if label and target.partition(":")[2].lstrip("/") == label:
            return label
        return f"{label} ({target})" if label and label != target else target

    return _ENTITY.sub(lambda match: _ENTITIES[match[1]], _TOKEN.sub(resolve, text)).strip()
