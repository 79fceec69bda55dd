"""From the ids in a webhook to the message or the click behind them."""

import time

from adapters.cards import read_submission
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Attachment, Click, Conversation, Event, Message, Reference
from adapters.webex.api import Api, Missing, path
from adapters.webex.files import SCAN_SECONDS
from adapters.webex.mentions import mentioned, without_mention
from adapters.webex.models import Person, Post, Submission, epoch, same_id
from adapters.webex.people import People


def reference_to(resource: str, identifier: str, room_id: str | None) -> Reference:
    """The same for a webhook and for catching up, so that whichever comes second is dropped."""
    return Reference(
        key=f"{resource}/created/{identifier}",
        lane=room_id or identifier,
        data={"resource": resource, "id": identifier},
    )


def conversation_of(post: Post) -> Conversation:
    """A direct room is one conversation. In a group, each thread is; threads do not nest."""
    direct = post.room_type == "direct"
    parent = post.parent_id or ("" if direct else post.id)
    return Conversation(
        id=post.room_id if direct else f"{post.room_id}/{parent}",
        kind="direct" if direct else "thread",
        address={"room": post.room_id, "parent": parent},
        aliases=(post.room_id,),
    )


class Resolver:
    def __init__(self, api: Api, bot: Person, people: People) -> None:
        self._api = api
        self._bot = bot
        self._people = people

    async def resolve(self, reference: Reference) -> list[Event]:
        try:
            if reference.data["resource"] != "messages":
                return [await self._click(reference.data["id"])]
            post = await self._api.message(reference.data["id"])
        except Missing:
            return []
        return [] if same_id(post.person_id, self._bot.id) else [await self._message(post)]

    async def _message(self, post: Post) -> Message:
        is_us = [same_id(each, self._bot.id) for each in mentioned(post)]
        # A group delivers only what mentions the bot, but need not say that it does.
        unsaid = post.room_type != "direct" and not (is_us or post.mentioned_groups)
        to_us = any(is_us) or unsaid
        text = without_mention(post, self._bot) if to_us else post.text
        notes = ["a card"] if post.attachments else []
        if not (post.text or post.files or notes):
            notes.append("a message of an unknown kind")
        return Message(
            key=f"message/{post.id}",
            conversation=conversation_of(post),
            sender=await self._people.sender(post.person_id, post.person_email),
            sent_at=epoch(post.created) if post.created else time.time(),
            text=text,
            attachments=tuple(
                Attachment(name="", source={"url": url}, patience=SCAN_SECONDS)
                for url in post.files
            ),
            notes=tuple(notes),
            addressed=post.room_type == "direct" or to_us,
            mentions_others=not all(is_us) or bool(post.mentioned_groups),
        )

    async def _click(self, action_id: str) -> Click:
        action = Submission.read(await self._api.call("GET", path("attachment/actions", action_id)))
        token, values = read_submission(action.inputs) or ("", {})
        return Click(
            key=f"click/{action.id}",
            sender=await self._people.sender(action.person_id),
            token=token,
            conversation=await self._conversation_of_card(action.message_id),
            message_id=action.message_id,
            values=values,
        )

    async def _conversation_of_card(self, message_id: str) -> Conversation | None:
        """A submission names no thread, and its card may be deleted by now."""
        try:
            card = await self._api.message(message_id)
        except Permanent:
            return None
        return conversation_of(card) if card.room_type else None
