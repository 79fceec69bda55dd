"""Read a click or a typed message as an answer. What is unclear approves nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from adapters.contract.chat import Chat
from adapters.contract.inbound import Click
from gateway.approvals.asking import APPROVE, DENY, SKIP, SUBMIT, Asking
from gateway.approvals.drawing import is_stepwise, options_of
from runtime.answers import bare_word, read_value, read_verdict
from runtime.errors import InvalidAnswer
from runtime.questions import FormField

_NOT_OFFERED = "That is not one of this prompt's answers."


@dataclass(frozen=True, slots=True)
class Given:
    verdict: Literal["approved", "denied"] | None = None
    values: dict[str, JsonValue] = field(default_factory=dict)
    """Form fields, by name. None means skipped."""


def read_click(asking: Asking, action: str, click: Click) -> Given:
    fields, current = asking.asked.question.fields, asking.next_field
    if action == DENY:
        return Given("denied")
    if action == APPROVE and not fields:
        return Given("approved")
    if action == SUBMIT and fields:
        inputs = {
            each.name: _from_input(each, click.values.get(str(n))) for n, each in enumerate(fields)
        }
        return Given(values=inputs)
    if action == SKIP and current:
        return Given(values={current.name: _skipped(current)})
    if current and current.kind != "choices":
        return Given(values={current.name: _chosen(current, action)})
    raise InvalidAnswer(_NOT_OFFERED)


def _from_input(field: FormField, raw: str | list[str] | None) -> JsonValue:
    texts = [text for text in ([raw] if isinstance(raw, str) else raw or []) if text.strip()]
    if not texts:
        return _skipped(field)
    if field.kind == "choices":
        return [_chosen(field, each) for each in dict.fromkeys(",".join(texts).split(","))]
    if len(texts) > 1:
        raise InvalidAnswer(_NOT_OFFERED)
    return _chosen(field, texts[0]) if options_of(field) else read_value(field, texts[0])


def _chosen(field: FormField, choice_id: str) -> JsonValue:
    for index, option in enumerate(options_of(field)):
        if str(index) == choice_id:
            return option.value
    raise InvalidAnswer(_NOT_OFFERED)


def _skipped(field: FormField) -> JsonValue:
    if field.required and field.default is None:
        raise InvalidAnswer(f"{field.label} is required.")
    return field.default


def read_typed(
    text: str, askings: Sequence[Asking], chat: Chat, *, first_line_only: bool
) -> tuple[Asking, Given] | None:
    """None if the text is not an answer, and so a new question."""
    text = text.strip().partition("\n")[0] if first_line_only else text
    for asking in askings:
        rest, named = re.subn(rf"\b{asking.code}\b[:,]?", "", text, count=1, flags=re.IGNORECASE)
        if named:
            if given := _typed_answer(asking, rest, chat):
                return asking, given
            raise InvalidAnswer("I could not read that as an answer, so nothing has changed.")
    if not chat.prompter and read_verdict(text) is None:
        return None
    if not chat.prompter or (len(askings) > 1 and read_verdict(text) is not None):
        raise InvalidAnswer("Please add the code from the prompt, so that I know what you answer.")
    if text.rstrip().endswith("?") or not (given := _typed_answer(askings[0], text, chat)):
        return None
    return askings[0], given


def _typed_answer(asking: Asking, text: str, chat: Chat) -> Given | None:
    word, fields, current = bare_word(text), asking.asked.question.fields, asking.next_field
    if not current:
        verdict = read_verdict(text)
        return None if verdict is None else Given("approved" if verdict else "denied")
    if not word:
        return None
    if word == "cancel":
        return Given("denied")
    if values := _labelled_values(fields, text):
        if not is_stepwise(asking, chat):
            values = {each.name: each.default for each in fields if not each.required} | values
        return Given(values=values)
    if not (is_stepwise(asking, chat) or len(fields) == 1):
        return None
    value = _skipped(current) if word == SKIP else read_value(current, text.strip())
    return Given(values={current.name: value})


def _labelled_values(fields: Sequence[FormField], text: str) -> dict[str, JsonValue]:
    """Lines of `label: value`, if that is all the text holds."""
    by_label = {key.casefold(): each for each in fields for key in (each.name, each.label)}
    entries = [entry.partition(":") for entry in re.split(r"[\n;]", text) if entry.strip()]
    if not all(colon and label.strip().casefold() in by_label for label, colon, _ in entries):
        return {}
    pairs = ((by_label[label.strip().casefold()], value.strip()) for label, _, value in entries)
    return {
        each.name: read_value(each, value) if value else _skipped(each) for each, value in pairs
    }
