"""The parts of an update that are read. Everything else is let through unread."""

from typing import Any

from pydantic import BaseModel, Field, FiniteFloat

KINDS = ["message", "callback_query", "stopped_message_generation"]
"""Asked for by name on every registration, or Telegram keeps the list that it had before."""


class Peer(BaseModel):
    """A user or a chat."""

    id: int
    type: str = ""
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    title: str = ""

    @property
    def name(self) -> str:
        return self.title or f"{self.first_name} {self.last_name}".strip()


class Entity(BaseModel):
    type: str
    offset: int = Field(ge=0)
    length: int = Field(ge=0)
    url: str = ""
    user: Peer | None = None


class Media(BaseModel):
    file_id: str
    file_name: str = ""
    mime_type: str = ""
    file_size: int | None = None
    width: int = 0
    height: int = 0


class Quote(BaseModel):
    text: str = ""


class Post(BaseModel, extra="allow"):
    """The Bot API's `Message`. Its kinds without a file stay in `model_extra`."""

    message_id: int = 0
    date: FiniteFloat = 0
    chat: Peer | None = None
    author: Peer | None = Field(None, alias="from")
    sender_chat: Peer | None = None
    is_automatic_forward: bool = False
    message_thread_id: int | None = None
    is_topic_message: bool = False
    media_group_id: str = Field("", coerce_numbers_to_str=True)
    reply_to_message: Post | None = None
    quote: Quote | None = None
    migrate_to_chat_id: int | None = None
    migrate_from_chat_id: int | None = None

    text: str = ""
    entities: list[Entity] = Field(default_factory=list)
    caption: str = ""
    caption_entities: list[Entity] = Field(default_factory=list)
    rich_message: Any = None

    photo: list[Media] = Field(default_factory=list)
    document: Media | None = None
    animation: Media | None = None
    audio: Media | None = None
    voice: Media | None = None
    video: Media | None = None
    video_note: Media | None = None

    @property
    def topic(self) -> int | None:
        """A plain reply chain carries a thread id too, which must not be sent back."""
        return self.message_thread_id if self.is_topic_message else None


class CallbackQuery(BaseModel):
    id: str = Field(coerce_numbers_to_str=True)
    author: Peer = Field(alias="from")
    data: str = ""
    message: Post | None = None


class StoppedDraft(BaseModel):
    chat: Peer
    draft_id: int | None = None
    message_thread_id: int | None = None


class Update(BaseModel):
    update_id: int
    message: Post | None = None
    callback_query: CallbackQuery | None = None
    stopped_message_generation: StoppedDraft | None = None


def message_key(chat_id: int, message_id: int) -> str:
    """A message's id as the gateway keeps it. Telegram's own is unique only within a chat."""
    return f"{chat_id}:{message_id}"


def message_address(key: str) -> dict[str, int]:
    chat_id, message_id = key.split(":")
    return {"chat_id": int(chat_id), "message_id": int(message_id)}
