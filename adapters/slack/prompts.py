"""Prompts as Block Kit messages, and forms as modals."""

from collections.abc import Sequence
from typing import Any

from adapters.contract.chat import ClosingPrompter, Dialogs
from adapters.contract.errors import Permanent
from adapters.contract.inbound import Click
from adapters.contract.prompts import Button, Choice, Input, Prompt
from adapters.labels import distinct_labels
from adapters.markdown import utf8_size
from adapters.slack.clicks import Origin
from adapters.slack.text import clipped, escaped, inert
from adapters.slack.thread import Thread

_Block = dict[str, Any]
_LABEL_BYTES = 75


class SlackPrompter(ClosingPrompter):
    max_buttons = 25
    max_text = 3000
    forms = True

    def __init__(self, thread: Thread) -> None:
        self._thread = thread

    async def show(self, prompt: Prompt, tag: str) -> str:
        blocks = [*_question(prompt), *_buttons(prompt.buttons), *_aside(prompt.hint)]
        return await self._thread.post(tag, text=escaped(prompt.text), blocks=blocks)

    async def close(self, message_id: str, prompt: Prompt, outcome: str) -> None:
        await self._thread.update(
            message_id,
            text=escaped(f"{outcome}: {prompt.title}"),
            blocks=[*_question(prompt), *_aside(outcome)],
            parse="none",
        )

    async def acknowledge(self, click: Click, text: str) -> bool:
        if text:
            try:
                await self._thread.api.call(
                    "chat.postEphemeral",
                    channel=self._thread.channel,
                    thread_ts=self._thread.ts,
                    user=click.sender.id,
                    text=escaped(text),
                )
            except Permanent:
                return False
        return True


class SlackDialogs(Dialogs):
    def __init__(self, thread: Thread) -> None:
        self._thread = thread

    async def open(self, click: Click, prompt: Prompt) -> None:
        submit = next(button for button in prompt.buttons if button.submits)
        origin = Origin(
            token=submit.token,
            channel=self._thread.channel,
            thread_ts=self._thread.ts,
            message_ts=click.message_id,
        )
        view = {
            "type": "modal",
            "callback_id": "threadline_form",
            "private_metadata": origin.model_dump_json(),
            "title": _plain("Your answer", 24),
            "submit": _plain(submit.label, 24),
            "close": _plain("Close", 24),
            "blocks": [*_question(prompt), *map(_input, prompt.inputs)],
        }
        await self._thread.api.call("views.open", trigger_id=click.handle["trigger_id"], view=view)


def _plain(text: str, limit: int) -> _Block:
    return {"type": "plain_text", "text": clipped(inert(text), limit) or " ", "emoji": False}


def _question(prompt: Prompt) -> list[_Block]:
    """Rich text has no markup to escape, so a tool's arguments show exactly as they are."""
    parts: list[tuple[str, str, _Block]] = [
        ("rich_text_section", prompt.title, {"style": {"bold": True}}),
        ("rich_text_section", prompt.body, {}),
        ("rich_text_preformatted", prompt.code, {}),
    ]
    elements = [
        {"type": kind, "elements": [{"type": "text", "text": inert(text), **style}]}
        for kind, text, style in parts
        if text
    ]
    return [{"type": "rich_text", "elements": elements}] if elements else []


def _aside(text: str) -> list[_Block]:
    return [{"type": "context", "elements": [_plain(text, 2000)]}] if text else []


def _labels(labels: Sequence[str]) -> list[_Block]:
    short = distinct_labels(map(inert, labels), _LABEL_BYTES, utf8_size)
    return [_plain(label, _LABEL_BYTES) for label in short]


def _buttons(buttons: Sequence[Button]) -> list[_Block]:
    labels = _labels([button.label for button in buttons])
    elements = [
        {"type": "button", "action_id": f"answer_{index}", "text": label, "value": button.token}
        | ({} if button.style == "default" else {"style": button.style})
        for index, (button, label) in enumerate(zip(buttons, labels, strict=True))
    ]
    return [{"type": "actions", "elements": elements}] if elements else []


def _input(field: Input) -> _Block:
    element: _Block
    if field.kind in ("choice", "choices"):
        element = _select(field.choices, field.default, many=field.kind == "choices")
    elif field.kind == "number":
        element = {"type": "number_input", "is_decimal_allowed": not field.whole}
        bounds = {"min_value": field.minimum, "max_value": field.maximum}
        element |= {
            name: f"{bound:f}".rstrip("0").rstrip(".")
            for name, bound in bounds.items()
            if bound is not None and (bound.is_integer() or not field.whole)
        }
    else:
        element = {"type": "plain_text_input"}
    if not field.choices and any(field.default):
        element["initial_value"] = field.default[0]
    return {
        "type": "input",
        "block_id": field.id,
        "label": _plain(field.label, 2000),
        "optional": not field.required,
        "element": {**element, "action_id": "value"},
    } | ({"hint": _plain(field.hint, 2000)} if field.hint else {})


def _select(choices: Sequence[Choice], default: Sequence[str], many: bool) -> _Block:
    labels = _labels([choice.label for choice in choices])
    options = [
        {"text": label, "value": choice.id} for choice, label in zip(choices, labels, strict=True)
    ]
    select: _Block = {
        "type": "multi_static_select" if many else "static_select",
        "options": options,
    }
    if chosen := [option for option in options if option["value"] in default]:
        select |= {"initial_options": chosen} if many else {"initial_option": chosen[0]}
    return select
