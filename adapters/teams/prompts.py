"""Prompts as Adaptive Cards, with their forms inline."""

from adapters.cards import closed_card, prompt_card
from adapters.contract.chat import ClosingPrompter
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Click
from adapters.contract.prompts import Prompt
from adapters.teams import text as texts
from adapters.teams.connector import Connector

# Comes back with a click on a card that one member sees, which Teams may not say itself.
PRIVATE_MARK = "threadline_private"
_VERSION = "1.5"


class TeamsPrompter(ClosingPrompter):
    max_buttons = 6
    max_text = 8000
    forms = True

    def __init__(self, connector: Connector) -> None:
        self._connector = connector

    async def show(self, prompt: Prompt, tag: str) -> str:
        card = prompt_card(prompt, version=_VERSION)
        if self._connector.address.only_for:
            for action in card["content"]["actions"]:
                action["data"][PRIVATE_MARK] = "yes"
        # No text goes with it: Teams would split the activity in two, and then refuse edits.
        return await self._connector.post({"attachments": [card]})

    async def close(self, message_id: str, prompt: Prompt, outcome: str) -> None:
        card = closed_card(prompt, outcome, version=_VERSION)
        await self._connector.put(message_id, {"attachments": [card]})

    async def acknowledge(self, click: Click, text: str) -> bool:
        if not text:
            return True
        if self._connector.address.scope == "personal":
            return False
        try:
            await self._connector.only_for(click.handle["member"]).post(texts.plain(text))
        except Permanent:
            return False
        return True
