"""What arrives from a platform, normalized. Each event is stored before it is acknowledged.

Every `key` is the event's identity within its account: a second event with that key is dropped.
Fields of type `Opaque` are the adapter's own JSON, which the gateway keeps and hands back unopened.
"""

from typing import Any, Literal

from pydantic import BaseModel

Opaque = dict[str, Any]


class Conversation(BaseModel, frozen=True):
    id: str
    """Unique within the account. Each id has one worker and one agent memory."""
    kind: Literal["direct", "group", "thread"]
    """In a `thread`, whoever last addressed the bot may go on without mentioning it."""
    address: Opaque
    """All that `Adapter.chat` needs to answer the event that carried it."""
    aliases: tuple[str, ...] = ()
    """Ids by which an allow list or a route may name it, such as its channel's."""


class Sender(BaseModel, frozen=True):
    id: str
    name: str = ""
    email: str = ""
    aliases: tuple[str, ...] = ()
    """Other ids by which an allow list may name them. Never one that a sender can choose."""
    is_bot: bool = False
    insider: bool = False
    """Belongs to the bot's own workspace, tenant or organisation."""


class Attachment(BaseModel, frozen=True):
    name: str
    source: Opaque
    mime_type: str = ""
    size: int | None = None
    patience: float = 10
    """For how many seconds a failing download is tried again."""


class Message(BaseModel, frozen=True):
    type: Literal["message"] = "message"
    key: str
    conversation: Conversation
    sender: Sender
    sent_at: float
    """The platform's time of sending, in seconds since the epoch."""
    text: str = ""
    """As a person would read it, without the bot's own mention."""
    attachments: tuple[Attachment, ...] = ()
    notes: tuple[str, ...] = ()
    """Short descriptions of what is neither text nor a file: "a location: 59.9, 10.7"."""
    quote: str = ""
    """The text of the message that this one replies to."""
    addressed: bool = True
    """It is in a direct chat, mentions the bot, or replies to it."""
    mentions_others: bool = False
    album: str = ""
    """Shared by messages that were sent as one."""


class Click(BaseModel, frozen=True):
    """A button was pressed or a form was submitted. All but the sender is untrusted."""

    type: Literal["click"] = "click"
    key: str
    sender: Sender
    token: str
    """The `Button.token` that came back."""
    conversation: Conversation | None
    """None where the platform does not say; the prompt's own is then used."""
    message_id: str = ""
    """The message that held the button, where the platform says."""
    values: dict[str, str | list[str]] = {}
    """Form inputs by `Input.id`: text as typed, choices by `Choice.id`."""
    handle: Opaque = {}
    """What the adapter needs to acknowledge the click or to open a form."""


class Stop(BaseModel, frozen=True):
    """The platform's own stop button was pressed."""

    type: Literal["stop"] = "stop"
    key: str
    conversation: Conversation
    sender: Sender | None
    """None where the platform does not say who pressed it."""
    draft_id: int | None = None
    """The draft that had the button, so that a late stop ends no other run."""


class Receipt(BaseModel, frozen=True):
    """The platform reports, by webhook, what became of one of our own sends."""

    type: Literal["receipt"] = "receipt"
    key: str
    message_id: str
    tag: str = ""
    """The tag that the send was given, where it comes back."""
    error: str = ""
    """Why it was not delivered, with the platform's code. Empty when it was."""


class Reference(BaseModel, frozen=True):
    """Something happened, and `Adapter.resolve` must ask the platform what."""

    type: Literal["reference"] = "reference"
    key: str
    lane: str
    """References of one lane are resolved one at a time, in order."""
    data: Opaque


Event = Message | Click | Stop | Receipt | Reference
