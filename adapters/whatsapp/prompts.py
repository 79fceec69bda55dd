"""Draw a prompt as reply buttons, or as a list where those are too few or too short."""

import textwrap
from collections.abc import Sequence

from adapters.contract.chat import Prompter
from adapters.contract.prompts import Button, Prompt
from adapters.labels import distinct_labels, shorten
from adapters.markdown import literal, render, utf16_size
from adapters.meta.chat import MetaChat
from adapters.payload import Json
from adapters.whatsapp.markup import WHATSAPP

_BUTTON_BODY = 1024
_BUTTON_TITLE = 20


class InteractivePrompter(Prompter):
    max_buttons = 10
    # Markup can take a body past this, but not past the 4,096 that a list allows.
    max_text = _BUTTON_BODY
    takes_lead = True

    def __init__(self, chat: MetaChat) -> None:
        self._chat = chat

    async def show(self, prompt: Prompt, tag: str) -> str:
        body, buttons = _body(prompt), prompt.buttons
        if not buttons:
            return await self._chat.deliver({"type": "text", "text": {"body": body}}, tag)
        fits = len(buttons) <= 3 and utf16_size(body) <= _BUTTON_BODY
        if fits and all(utf16_size(button.label) <= _BUTTON_TITLE for button in buttons):
            kind, action = "button", _reply_buttons(buttons)
        else:
            kind, action = "list", _list(buttons)
        interactive = {"type": kind, "body": {"text": body}, "action": action}
        return await self._chat.deliver({"type": "interactive", "interactive": interactive}, tag)


def _body(prompt: Prompt) -> str:
    title = " ".join(prompt.title.split())
    blocks = (
        title and f"**{literal(title)}**",
        literal(prompt.body),
        textwrap.indent(prompt.code, "    "),
        literal(prompt.hint),
    )
    rendered = (render(block, WHATSAPP) for block in blocks if block)
    return "\n\n".join(filter(None, (prompt.lead, *rendered)))


def _reply_buttons(buttons: Sequence[Button]) -> Json:
    titles = distinct_labels((button.label for button in buttons), _BUTTON_TITLE)
    replies = [
        {"type": "reply", "reply": {"id": button.token, "title": title}}
        for button, title in zip(buttons, titles, strict=True)
    ]
    return {"buttons": replies}


def _list(buttons: Sequence[Button]) -> Json:
    rows, titles = [], distinct_labels((button.label for button in buttons), 24)
    for button, title in zip(buttons, titles, strict=True):
        row = {"id": button.token, "title": title}
        if button.label.strip() not in title:
            row["description"] = shorten(button.label, 72)
        rows.append(row)
    return {"button": "Choose", "sections": [{"title": "Options", "rows": rows}]}
