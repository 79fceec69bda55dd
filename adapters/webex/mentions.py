"""Find the bot's mention, which a message's text holds as a bare name."""

import html
import re

from adapters.webex.models import Person, Post, same_id

_MENTION = re.compile(r'<spark-mention\b[^<>]*?data-object-id="([^"<>]*)"[^<>]*>([^<]*)')
_TAG = re.compile(r"<[^<>]*>")


def mentioned(post: Post) -> set[str]:
    return {*post.mentioned_people, *(tag[1] for tag in _MENTION.finditer(post.html))}


def without_mention(post: Post, bot: Person) -> str:
    """The text of a message that mentions the bot, less that one occurrence of its name."""
    place = _tagged(post, bot) or _leading(post.text, bot)
    if not place:
        return post.text
    before, after = post.text[: place.start()], post.text[place.end() :]
    if not before.strip():
        return after.lstrip(",:").strip()
    return (before.removesuffix(" ") + after).strip()


def _tagged(post: Post, bot: Person) -> re.Match[str] | None:
    tag = next((each for each in _MENTION.finditer(post.html) if same_id(each[1], bot.id)), None)
    if not tag or not (label := html.unescape(tag[2])):
        return None
    # The same word can come earlier without being the mention.
    earlier = html.unescape(_TAG.sub("", post.html[: tag.start()])).count(label)
    places = list(re.finditer(re.escape(label), post.text))
    return places[earlier] if earlier < len(places) else None


def _leading(text: str, bot: Person) -> re.Match[str] | None:
    if not (words := bot.display_name.split()):
        return None
    return re.match(rf"\s*@?({re.escape(bot.display_name)}|{re.escape(words[0])})(?!\w)", text)
