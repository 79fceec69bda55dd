"""Turn the `value` of a `messages` change into events."""

from collections.abc import Iterator, Mapping

from adapters.contract.inbound import (
    Attachment,
    Click,
    Conversation,
    Event,
    Message,
    Receipt,
    Sender,
)
from adapters.meta.adapter import arrival
from adapters.meta.graph import explain
from adapters.payload import Json, number_at, objects_at, sent_at, text_at

_FILES = ("image", "video", "audio", "document")
_NOT_PROMPTS = ("reaction", "system", "edit", "revoke", "request_welcome")
_FILE_TOO_LARGE = 131052


def events_from(value: object) -> Iterator[Event]:
    names = {
        text_at(contact, field): text_at(contact, "profile", "name")
        for contact in objects_at(value, "contacts")
        for field in ("user_id", "wa_id")
    }
    for message in objects_at(value, "messages"):
        if event := _event(message, names):
            yield event
    for status in objects_at(value, "statuses"):
        if receipt := _receipt(status):
            yield receipt


def _event(message: Json, names: Mapping[str, str]) -> Event | None:
    key, kind = text_at(message, "id"), text_at(message, "type")
    phone, user_id = text_at(message, "from"), text_at(message, "from_user_id")
    # The user id comes first: the phone number is withheld once its owner takes a username.
    person = user_id or phone
    # What was said in a group must not be answered in private.
    if not (key and person) or kind in _NOT_PROMPTS or message.get("group_id"):
        return None
    aliases = (phone, phone and f"+{phone}", text_at(message, "from_parent_user_id"))
    sender = Sender(
        id=person,
        name=names.get(person) or (phone and names.get(phone)) or "",
        aliases=tuple(filter(None, aliases)),
    )
    at = sent_at(message, per_second=1)
    recipient = {"to": phone} if phone else {"recipient": user_id}
    address = {"recipient": recipient, "message_id": key, "heard_at": at}
    conversation = Conversation(id=person, kind="direct", address=address)

    content = message.get(kind)
    if token := text_at(content, "button_reply", "id") or text_at(content, "list_reply", "id"):
        return Click(
            key=key,
            sender=sender,
            token=token,
            conversation=conversation,
            message_id=text_at(message, "context", "id"),
        )
    # `button` is a tap on a template, which answers no prompt and so counts as its words.
    text = text_at(content, {"text": "body", "button": "text"}.get(kind, "caption"))
    attachment = _attachment(content) if kind in _FILES else None
    readable = attachment or (text and kind in ("text", "button"))
    return Message(
        key=key,
        conversation=conversation,
        sender=sender,
        sent_at=at,
        text=text,
        attachments=(attachment,) if attachment else (),
        notes=() if readable else (_note(message, kind)[:500],),
    )


def _attachment(media: object) -> Attachment | None:
    if not (media_id := text_at(media, "id")):
        return None
    name, mime_type = text_at(media, "filename"), text_at(media, "mime_type")
    return Attachment(name=name, mime_type=mime_type, source={"id": media_id})


def _note(message: Json, kind: str) -> str:
    if kind == "location":
        fields = ("latitude", "longitude", "name", "address")
        return "a location: " + _listed([text_at(message, kind, field) for field in fields])
    if kind == "contacts":
        return "; ".join(map(_contact, objects_at(message, kind))) or "a contact"
    if kind == "sticker":
        return "a sticker"
    if kind == "order":
        return f"an order of {len(objects_at(message, kind, 'product_items'))} catalogue items"
    if _error_code(message) == _FILE_TOO_LARGE:
        return "a file that is too large for WhatsApp to pass on"
    if kind in _FILES:
        return "a file that is not available"
    return f"a message of a kind that cannot be read ({kind[:40] or 'unnamed'})"


def _contact(card: Json) -> str:
    phones = [text_at(each, "phone") for each in objects_at(card, "phones")]
    return "a contact: " + _listed([text_at(card, "name", "formatted_name"), *phones])


def _listed(parts: list[str]) -> str:
    return ", ".join(filter(None, parts))


def _receipt(status: Json) -> Receipt | None:
    message_id, tag = text_at(status, "id"), text_at(status, "biz_opaque_callback_data")
    if not message_id:
        return None
    if status.get("status") == "failed":
        error = explain(_error_code(status))
        return Receipt(key=f"failed:{message_id}", message_id=message_id, tag=tag, error=error)
    return arrival(message_id, tag) if tag else None


def _error_code(item: Json) -> int | None:
    return next((number_at(error, "code") for error in objects_at(item, "errors")), None)
