"""What a message says and carries, as a person would read it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from adapters.contract.inbound import Attachment
from adapters.telegram.updates import Post

MENU = {
    "new": "Start a new conversation",
    "stop": "Stop the answer",
    "retry": "Ask again after an answer was cut off",
    "help": "Show what I can do",
}
_OUR_COMMANDS = {*MENU, "start", "agents", "use"}
_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?=\s|$)", re.ASCII)

# Telegram gives most of these neither a name nor a type.
_MEDIA = {
    "document": ("", ""),
    "audio": ("", ""),
    "voice": ("voice.ogg", "audio/ogg"),
    "video": ("video.mp4", "video/mp4"),
    "video_note": ("video.mp4", "video/mp4"),
}
_NOTES = {
    "venue": ("a place", "title", "address"),
    "location": ("a location", "latitude", "longitude"),
    "contact": ("a contact", "first_name", "last_name", "phone_number"),
    "sticker": ("a sticker", "emoji"),
    "poll": ("a poll", "question"),
    "dice": ("a roll of dice", "emoji", "value"),
    "checklist": ("a checklist", "title"),
    "story": ("a story, which bots cannot open",),
}
# Fields of the messages that Telegram itself writes into a chat.
_SERVICE = re.compile(
    r"(new|left|delete)_chat_|chat_|video_chat_|(general_)?forum_topic_|suggested_post_(?!info)"
    r"|pinned_message|message_auto_delete|write_access_allowed|boost_added|connected_website"
    r"|proximity_alert|checklist_tasks_|poll_option_"
    r"|.*_(created|completed|changed|payment|shared)$"
)


@dataclass(frozen=True, slots=True)
class Identity:
    id: int
    username: str
    """In lower case."""


@dataclass(frozen=True, slots=True)
class Words:
    text: str
    to_us: bool
    to_others: bool


def words(post: Post, bot: Identity) -> Words:
    """The text without our mention, with the addresses of its links, and whom it names."""
    text, to_us, to_others = plain_text(post), False, False
    if entities := post.entities or post.caption_entities:
        # Entities count in UTF-16 units.
        source, result, done = text.encode("utf-16-le"), bytearray(), 0
        for entity in sorted(entities, key=lambda each: each.offset):
            start, end = entity.offset * 2, (entity.offset + entity.length) * 2
            if start < done:
                continue
            covered = source[start:end].decode("utf-16-le", "replace")
            if (entity.type == "mention" and covered.lower() == f"@{bot.username}") or (
                entity.user and entity.user.id == bot.id
            ):
                to_us = True
                result += source[done:start]
                done = end + 2 * source.startswith(b" \0", end)
            elif entity.type in ("mention", "text_mention"):
                to_others = True
            elif entity.url and entity.url != covered:
                result += source[done:end] + f" ({entity.url})".encode("utf-16-le")
                done = end
        text = (result + source[done:]).decode("utf-16-le", "replace")
    text = text.strip()
    if not (command := _COMMAND.match(text)):
        return Words(text, to_us, to_others)
    name, target = command.groups("")
    if target and target.lower() != bot.username:
        return Words(text, to_us, True)
    text = "/help" if name == "start" else f"/{name}{text[command.end() :]}"
    # A command that names no bot goes to all of a group's bots.
    return Words(text, to_us or bool(target) or name in _OUR_COMMANDS, to_others)


def plain_text(post: Post) -> str:
    return post.text or post.caption or "".join(_rich_text(post.rich_message)).strip()


def _rich_text(node: Any, inline: bool = False) -> Iterator[str]:
    """Blocks hold further blocks, items or cells; their `text` is a string, a span or a list."""
    if isinstance(node, str) and inline:
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _rich_text(child, inline)
    elif isinstance(node, dict):
        for field, child in node.items():
            if field in ("text", "expression", "summary"):
                yield from _rich_text(child, inline=True)
                yield "" if inline else "\n"
            elif not inline:
                yield from _rich_text(child)


def attachments(post: Post) -> Iterator[Attachment]:
    if post.photo:
        largest = max(post.photo, key=lambda size: (size.width * size.height, size.file_size or 0))
        # With no type, the download tells it from the picture's first bytes.
        yield Attachment(
            name="photo.jpg", source={"file_id": largest.file_id}, size=largest.file_size
        )
    for kind, (name, mime_type) in _MEDIA.items():
        # An animation comes as a document too.
        if media := getattr(post, kind) or (kind == "document" and post.animation):
            yield Attachment(
                name=media.file_name or name,
                source={"file_id": media.file_id},
                mime_type=media.mime_type or mime_type,
                size=media.file_size,
            )


def notes(post: Post) -> Iterator[str]:
    extra = post.model_extra or {}
    for kind, (title, *fields) in _NOTES.items():
        if isinstance(item := extra.get(kind), dict):
            details = ", ".join(str(item[field]) for field in fields if field in item)
            yield f"{title}: {details}" if details else title


def is_service(post: Post) -> bool:
    return any(_SERVICE.match(field) for field in post.model_extra or ())
