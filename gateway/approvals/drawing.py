"""What a prompt says: an approval, a whole form, or one field of a form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from textwrap import shorten

from pydantic import JsonValue

from adapters.contract.chat import Chat
from adapters.contract.prompts import Button, Choice, Input, Prompt
from adapters.markdown import literal
from gateway.approvals.asking import APPROVE, DENY, OPEN, SKIP, SUBMIT, Asking
from runtime.approvals import Asked
from runtime.questions import FormField, Option

_YES_OR_NO = (Option(label="Yes", value=True), Option(label="No", value=False))
# Forms beyond these sizes are asked a field at a time, since some platform would refuse them.
_MAX_INPUTS = 20
_MAX_CHOICES = 100
_WANTED = {
    "text": "your answer",
    "boolean": "yes or no",
    "choice": "your choice",
    "choices": "your choices, with commas between them",
}


def options_of(field: FormField) -> tuple[Option, ...]:
    return _YES_OR_NO if field.kind == "boolean" else field.options


def is_stepwise(asking: Asking, chat: Chat) -> bool:
    fields = asking.asked.question.fields
    has_forms = chat.dialogs or (chat.prompter and chat.prompter.forms)
    fits = len(fields) <= _MAX_INPUTS and all(len(each.options) <= _MAX_CHOICES for each in fields)
    return bool(fields) and (asking.step > 0 or not (has_forms and fits))


def prompt_for(asking: Asking, chat: Chat, *, one_of_several: bool = False) -> Prompt:
    code = asking.code if one_of_several or not chat.prompter else ""
    if not asking.asked.question.fields:
        return _approval(asking, code, has_buttons=bool(chat.prompter))
    if is_stepwise(asking, chat) and (field := asking.next_field):
        return _one_field(asking, field, chat)
    form = whole_form(asking)
    if chat.dialogs:
        fill_in = Button("Fill in", asking.token(OPEN), "primary")
        return replace(form, inputs=(), buttons=(fill_in, *form.buttons[1:]))
    return form


def whole_form(asking: Asking) -> Prompt:
    question = asking.asked.question
    lines = "; ".join(f"{field.label}: …" for field in question.fields)
    return Prompt(
        title="Input needed",
        body=question.message,
        code=question.arguments,
        inputs=tuple(_input(str(index), field) for index, field in enumerate(question.fields)),
        buttons=(
            Button("Submit", asking.token(SUBMIT), "primary", submits=True),
            Button("Cancel", asking.token(DENY)),
        ),
        hint=f"Or {_reply(asking)} with a line for each: {lines}",
    )


def _reply(asking: Asking) -> str:
    """Outside a direct chat, the bot may not hear what is not addressed to it."""
    return "reply" if asking.shown.conversation.kind == "direct" else "mention me and reply"


def _approval(asking: Asking, code: str, *, has_buttons: bool) -> Prompt:
    question = asking.asked.question
    words = f'"approve {code}" or "deny {code}"' if code else '"approve" or "deny"'
    return Prompt(
        title=f"Approval needed: {question.tool_name}" if question.tool_name else "Approval needed",
        body=question.message,
        code=question.arguments,
        buttons=(
            Button("Approve", asking.token(APPROVE), "primary"),
            Button("Deny", asking.token(DENY), "danger"),
        ),
        hint=f"Or {_reply(asking)} {words}."
        if has_buttons
        else f"Reply with {words} as the first line.",
    )


def _one_field(asking: Asking, field: FormField, chat: Chat) -> Prompt:
    question, options = asking.asked.question, options_of(field)
    room = chat.prompter.max_buttons if chat.prompter else 0
    is_first = not asking.step
    lines, buttons, words = [question.message if is_first else "", field.description], [], ""
    if field.kind != "choices" and len(options) <= room:
        buttons += [Button(each.label, asking.token(str(n))) for n, each in enumerate(options)]
    else:
        lines += [f"{n}. {each.label}" for n, each in enumerate(options, 1)]
    if field.default is not None:
        lines.append(f"Default: {describe_value(field, field.default)}")
    if not field.required or field.default is not None:
        buttons.append(Button("Skip", asking.token(SKIP)))
        words = '"skip" or '
    buttons.append(Button("Cancel", asking.token(DENY)))
    code = "" if chat.prompter else f" {asking.code} and then, on that line,"
    wanted = _WANTED.get(field.kind, "a number")
    number, total = len(asking.shown.given) + 1, len(question.fields)
    return Prompt(
        title=f"{field.label} ({number} of {total})" if total > 1 else field.label,
        body="\n".join(filter(None, lines)),
        code=question.arguments if is_first else "",
        buttons=tuple(buttons[:room]),
        hint=f'{_reply(asking).capitalize()} with{code} {wanted}, or {words}"cancel".',
    )


def _input(input_id: str, field: FormField) -> Input:
    options = options_of(field)
    choices = tuple(Choice(str(index), option.label) for index, option in enumerate(options))
    chosen = field.default if isinstance(field.default, list) else [field.default]
    if options:
        default = tuple(str(index) for index, each in enumerate(options) if each.value in chosen)
    else:
        default = () if field.default is None else (str(field.default),)
    kind = (
        "choice" if field.kind == "boolean" else "number" if field.kind == "integer" else field.kind
    )
    return Input(
        input_id,
        field.label,
        kind,
        field.description,
        choices,
        field.required,
        default,
        whole=field.kind == "integer",
        minimum=field.minimum,
        maximum=field.maximum,
    )


def describe_value(field: FormField, value: JsonValue) -> str:
    values = value if isinstance(value, list) else [value]
    labels = [option.label for option in options_of(field) if option.value in values]
    return ", ".join(labels) or str(value)


def summary(fields: Sequence[FormField], values: Mapping[str, JsonValue]) -> str:
    """What was just answered, short enough for the last line of a prompt."""
    given = [(each, values[each.name]) for each in fields if values.get(each.name) is not None]
    text = "; ".join(f"{field.label}: {describe_value(field, value)}" for field, value in given)
    return shorten(text, 100, placeholder="…") or "Skipped"


def outcome_of(asked: Asked, name: str) -> str:
    if asked.status == "expired":
        return "Expired without an answer"
    verb = (
        "Cancelled" if asked.status == "denied" and asked.question.fields else asked.status.title()
    )
    return f"{verb} by {name}" if name else verb


def as_markdown(prompt: Prompt) -> str:
    """For chats without buttons, and for details that are too long for a prompt."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", prompt.code))])
    code = prompt.code and f"{fence}\n{prompt.code}\n{fence}"
    title = f"**{literal(' '.join(prompt.title.split()))}**"
    return "\n\n".join(filter(None, (title, literal(prompt.body), code, literal(prompt.hint))))


def fits(prompt: Prompt, max_text: int) -> bool:
    return len(prompt.text.encode()) <= max_text


def fitted(prompt: Prompt, max_text: int) -> tuple[str, Prompt]:
    """Markdown to send first, if any, and a prompt that fits. Nothing is approved unseen."""
    if fits(prompt, max_text):
        return "", prompt
    title = prompt.title.encode()[: max_text // 2].decode(errors="ignore")
    return as_markdown(prompt), replace(prompt, title=title, body="See above.", code="", hint="")
