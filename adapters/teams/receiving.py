"""Turn a verified activity into an event."""

import re
import time
from datetime import datetime

from adapters.cards import read_submission
from adapters.contract.inbound import (
    Attachment,
    Click,
    Conversation,
    Event,
    Message,
    Reference,
    Sender,
)
from adapters.payload import text_at, value_at
from adapters.teams.activity import Activity, Enclosure
from adapters.teams.connector import Address
from adapters.teams.prompts import PRIVATE_MARK

CARD_ACTION = "adaptiveCard/action"
_FILE = "application/vnd.microsoft.teams.file.download.info"
_QUOTE_PLACEHOLDER = re.compile(r'<quoted messageId="[^"<>]*"\s*/>')


def event_of(activity: Activity, own_tenant: str) -> Event | None:
    if activity.sender.id == activity.recipient.id:
        return None
    sender = _sender(activity, own_tenant)
    if activity.type == "message":
        if activity.value is None or activity.text:
            return _message(activity, sender)
        return _click(activity, sender, activity.value)
    if activity.name == CARD_ACTION:
        return _click(activity, sender, value_at(activity.value, "action", "data"))
    if activity.name == "fileConsent/invoke":
        return _consent(activity)
    return None


def _key(activity: Activity) -> str:
    # An id is little more than a time, so it is unique only within its conversation.
    return f"{activity.conversation.id}/{activity.type}/{activity.id}"


def _sender(activity: Activity, own_tenant: str) -> Sender:
    account = activity.sender
    # In a chat shared between organisations, the sender's tenant need not be the chat's.
    tenant = account.tenant_id or activity.channel_data.tenant.id or activity.conversation.tenant_id
    is_bot = account.role == "bot" or account.id.startswith("28:")
    # Someone who joined a meeting anonymously has no directory id.
    known = bool(account.aad_object_id) or is_bot
    return Sender(
        id=account.aad_object_id or account.id,
        name=account.name,
        aliases=(account.id,),
        is_bot=is_bot,
        insider=known and bool(own_tenant) and tenant.lower() == own_tenant.lower(),
    )


def _conversation(activity: Activity, *, reply_to: str = "", private: bool = False) -> Conversation:
    scope = activity.conversation.scope
    private = private and scope != "personal"
    address = Address(
        service_url=activity.service_url,
        conversation_id=activity.conversation.id,
        scope=scope,
        bot_id=activity.recipient.id,
        reply_to=reply_to,
        only_for=activity.sender.id if private else "",
    )
    direct = private or scope == "personal"
    return Conversation(
        # A private exchange gets a memory of its own, or a later public answer could repeat it.
        id=address.conversation_id + (f";for={address.only_for}" if private else ""),
        kind="direct" if direct else "thread" if scope == "channel" else "group",
        address=address.model_dump(exclude_defaults=True),
        aliases=tuple(filter(None, (address.chat_id, activity.channel_data.team.id))),
    )


def _click(activity: Activity, sender: Sender, data: object) -> Click:
    submission = read_submission(data) if isinstance(data, dict) else None
    # Without a token it matches no prompt, which the person is then told.
    token, values = submission or ("", {})
    private = bool(values.pop(PRIVATE_MARK, ""))
    return Click(
        key=_key(activity),
        sender=sender,
        token=token,
        conversation=_conversation(activity, private=private),
        message_id=activity.reply_to_id,
        values=values,
        handle={"member": activity.sender.id},
    )


def _consent(activity: Activity) -> Reference:
    address = _conversation(activity).address
    data = {"address": address, "card": activity.reply_to_id, "answer": activity.value}
    return Reference(key=_key(activity), lane=activity.conversation.id, data=data)


def _message(activity: Activity, sender: Sender) -> Message | None:
    bot = activity.recipient
    mentioned = {each.mentioned.id for each in activity.entities if each.mentioned}
    quotes = [each.quoted_reply for each in activity.entities if each.quoted_reply]
    # A text/html attachment only repeats the message.
    enclosed = [
        _enclosed(each, activity.service_url)
        for each in activity.attachments
        if each.content_type != "text/html"
    ]
    if not (activity.text or enclosed):
        return None
    conversation = _conversation(activity, reply_to=activity.id, private=bot.is_targeted)
    return Message(
        key=_key(activity),
        conversation=conversation,
        sender=sender,
        sent_at=_seconds(activity.timestamp),
        text=_text(activity),
        attachments=tuple(each for each in enclosed if isinstance(each, Attachment)),
        notes=tuple(each for each in enclosed if isinstance(each, str)),
        quote="\n".join(each.preview for each in quotes),
        addressed=conversation.kind == "direct"
        or bot.id in mentioned
        or any(each.sender_id == bot.id for each in quotes),
        mentions_others=bool(mentioned - {bot.id}),
    )


def _text(activity: Activity) -> str:
    text = _QUOTE_PLACEHOLDER.sub("", activity.text)
    for entity in activity.entities:
        if not (entity.mentioned and entity.text):
            continue
        # One at a time and in order, since a person can have the same name as the bot.
        before, found, after = text.partition(entity.text)
        if found and entity.mentioned.id == activity.recipient.id:
            text = before + after.removeprefix("&nbsp;").lstrip(" \xa0")
        elif found:
            text = f"{before}@{entity.mentioned.name}{after}"
    return text.strip()


def _enclosed(enclosure: Enclosure, service_url: str) -> Attachment | str:
    """A file to download, or a note on what is not one."""
    kind, name = enclosure.content_type, enclosure.name
    if kind == _FILE and (url := text_at(enclosure.content, "downloadUrl")):
        return Attachment(name=name, source={"url": url, "service_url": service_url})
    if kind.startswith(("image/", "audio/", "video/")) and enclosure.content_url:
        source = {"url": enclosure.content_url, "service_url": service_url, "pasted": True}
        return Attachment(name=name, source=source, mime_type=kind)
    if kind.startswith("application/vnd.microsoft.card."):
        return "a card"
    if kind == "reference":
        return f"a file that Teams gives to a bot only in a personal chat: {name}"
    return f"an attachment that cannot be read: {name or kind}"


def _seconds(timestamp: str) -> float:
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except ValueError:
        return time.time()
