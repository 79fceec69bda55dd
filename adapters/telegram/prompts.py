"""Prompts, as messages with an inline keyboard."""

from collections.abc import Sequence
from html import escape
from typing import Any

from telegram import InlineKeyboardButton, InlineKeyboardMarkup
from telegram.constants import CallbackQueryLimit

from adapters.contract.chat import ClosingPrompter, Content
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Click
from adapters.contract.prompts import Button, Prompt
from adapters.labels import distinct_labels, shorten
from adapters.markdown import literal, render
from adapters.telegram.destination import Destination
from adapters.telegram.formats import HTML, text_parameters

_STYLES = {"default": None, "primary": "primary", "danger": "danger"}
_LABEL_LENGTH = 48
_OUTCOME_LENGTH = 300
# Characters of labels that a phone shows side by side.
_ROW_LENGTH = 28


class TelegramPrompter(ClosingPrompter):
    max_buttons = 24
    # Leaves room, within 4,096, for the outcome and for the marks that keep @names from pinging.
    max_text = 2400

    def __init__(self, to: Destination) -> None:
        self._to = to

    async def show(self, prompt: Prompt, tag: str) -> str:
        hint = prompt.hint
        if hint and not self._to.private:
            # With privacy mode on, nothing else that is typed in a group reaches the bot.
            hint += " When you type, reply to this message."
        parameters = _text(prompt, hint) | {"reply_markup": _keyboard(prompt.buttons)}
        return await self._to.post("sendMessage", parameters)

    async def close(self, message_id: str, prompt: Prompt, outcome: str) -> None:
        parameters = _text(prompt, shorten(outcome, _OUTCOME_LENGTH))
        parameters["reply_markup"] = {"inline_keyboard": []}
        await self._to.change("editMessageText", message_id, parameters)

    async def acknowledge(self, click: Click, text: str) -> bool:
        """Until this call, the button keeps spinning."""
        fits = len(text) <= CallbackQueryLimit.ANSWER_CALLBACK_QUERY_TEXT_LENGTH
        parameters = click.handle | ({"text": text, "show_alert": True} if text and fits else {})
        try:
            await self._to.api.call("answerCallbackQuery", parameters, scope=self._to.scope)
        except Permanent:
            # A click can be answered for a few seconds only.
            return not text
        return fits


def _text(prompt: Prompt, last_line: str) -> dict[str, Any]:
    parts = (
        ("<b>{}</b>", _inert(prompt.title)),
        ("{}", _inert(prompt.body)),
        ("<pre>{}</pre>", escape(prompt.code, quote=False)),
        ("<i>{}</i>", _inert(last_line)),
    )
    html = "\n\n".join(shape.format(text) for shape, text in parts if text)
    return text_parameters(Content(html, HTML))


def _inert(text: str) -> str:
    return render(literal(text), HTML.markup)


def _keyboard(buttons: Sequence[Button]) -> InlineKeyboardMarkup | None:
    if not buttons:
        return None
    labels = distinct_labels((button.label for button in buttons), _LABEL_LENGTH)
    keys = [
        InlineKeyboardButton(label, callback_data=button.token, style=_STYLES[button.style])
        for label, button in zip(labels, buttons, strict=True)
    ]
    if len(keys) * max(map(len, labels)) <= _ROW_LENGTH and len(keys) <= 5:
        return InlineKeyboardMarkup.from_row(keys)
    return InlineKeyboardMarkup.from_column(keys)
