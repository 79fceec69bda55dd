"""Prompts as Adaptive Cards."""

from typing import Any

from adapters.cards import closed_card, prompt_card
from adapters.contract.chat import ClosingPrompter
from adapters.contract.prompts import Prompt
from adapters.webex.api import Api, Missing, Rejected, path
from adapters.webex.outbox import Outbox, Place

_VERSION = "1.3"


class CardPrompter(ClosingPrompter):
    max_buttons = 5
    # The text goes twice, in the card and as its fallback, into a message of 22,740 bytes.
    max_text = 4000
    forms = True

    def __init__(self, api: Api, outbox: Outbox, place: Place) -> None:
        self._api = api
        self._outbox = outbox
        self._place = place

    async def show(self, prompt: Prompt, tag: str) -> str:
        card = prompt_card(prompt, version=_VERSION)
        # An element's id is the one place where Webex keeps a tag of ours.
        card["content"]["body"][0]["id"] = tag
        body = self._place.fields | _message(card, prompt.text)
        return await self._outbox.post(self._place, tag, json=body)

    async def close(self, message_id: str, prompt: Prompt, outcome: str) -> None:
        card = closed_card(prompt, outcome, version=_VERSION)
        closed = _message(card, f"{prompt.title}\n\n{outcome}")
        try:
            edit = {"roomId": self._place.room} | closed
            await self._api.call("PUT", path("messages", message_id), json=edit)
        except Rejected, Missing:
            # Cisco's documents disagree on whether a card can be edited. Deleting comes first,
            # so that an attempt which is cut short can be repeated.
            await self._api.delete_message(message_id)
            await self._api.call("POST", "messages", json=self._place.fields | closed)


def _message(card: dict[str, Any], fallback: str) -> dict[str, Any]:
    # Webex refuses a card whose fallback holds a mention.
    return {"text": fallback.replace("<@", "<\u200b@"), "attachments": [card]}
