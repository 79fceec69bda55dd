"""Turn one item of an entry's `messaging` list into an event."""

from urllib.parse import unquote

from adapters.contract.inbound import Attachment, Click, Conversation, Event, Message, Sender
from adapters.payload import Json, objects_at, sent_at, text_at, value_at

_FILES = ("image", "audio", "video", "file", "ig_story", "story_mention")
_NOTES = {
    "sticker": "a sticker",
    "reel": "a shared reel",
    "ig_reel": "a shared reel",
    "post": "a shared post",
    "ig_post": "a shared post",
    "share": "a shared post",
    "fallback": "a shared link",
}
# The usual payload of the button that opens a first conversation. It answers no prompt.
_GET_STARTED = "get_started"


def event_from(item: Json) -> Event | None:
    """None for reads, deliveries, reactions, edits and whatever else is not said to the bot."""
    person = text_at(item, "sender", "id")
    message, postback = item.get("message"), item.get("postback")
    if not person:
        return None
    at = sent_at(item, per_second=1000)
    sender = Sender(id=person)
    conversation = Conversation(id=person, kind="direct", address={"heard_at": at})

    if token := text_at(postback, "payload"):
        key = text_at(postback, "mid") or f"{person}:{text_at(item, 'timestamp')}:{token[:64]}"
        if token.lower() != _GET_STARTED:
            return Click(key=key, sender=sender, token=token, conversation=conversation)
        text = text_at(postback, "title") or "Get started"
        return Message(key=key, conversation=conversation, sender=sender, sent_at=at, text=text)

    key = text_at(message, "mid")
    if not key or value_at(message, "is_deleted"):
        return None
    if token := text_at(message, "quick_reply", "payload"):
        return Click(key=key, sender=sender, token=token, conversation=conversation)
    text = text_at(message, "text")
    parts = [_part(each) for each in objects_at(message, "attachments")]
    if value_at(message, "reply_to", "story"):
        parts.append("a reply to a story")
    if value_at(message, "is_unsupported") or not (text or parts):
        parts.append("a message of a kind that cannot be read")
    return Message(
        key=key,
        conversation=conversation,
        sender=sender,
        sent_at=at,
        text=text,
        attachments=tuple(part for part in parts if isinstance(part, Attachment)),
        notes=tuple(dict.fromkeys(part for part in parts if isinstance(part, str))),
    )


def _part(attachment: Json) -> Attachment | str:
    """A file to download, or a note. A shared link's address is passed on and never fetched."""
    kind, payload = text_at(attachment, "type"), attachment.get("payload")
    url = text_at(payload, "url")
    if kind == "sticker" or text_at(payload, "sticker_id"):
        return _NOTES["sticker"]
    if kind in _FILES:
        if not url:
            return "a file that is not available"
        # A document's name is the last segment of its address; the others' are serial numbers.
        name = unquote(url.partition("?")[0].rpartition("/")[2]) if kind == "file" else ""
        return Attachment(name=name if "." in name else "", source={"url": url})
    if kind == "location":
        place = value_at(payload, "coordinates")
        return f"a location: {text_at(place, 'lat')}, {text_at(place, 'long')}"
    if kind not in _NOTES:
        return f"an attachment of a kind that cannot be read ({kind[:40] or 'unnamed'})"
    about = " ".join(filter(None, (text_at(payload, "title"), url if kind == "fallback" else "")))
    return f"{_NOTES[kind]}: {about[:500]}" if about else _NOTES[kind]
