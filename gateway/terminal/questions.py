"""Put an agent's approvals and forms to the person. What is unclear approves nothing."""

from pydantic import JsonValue

from gateway.terminal import keyboard
from gateway.terminal.screen import PlainScreen
from runtime.answers import read_value, read_verdict
from runtime.approvals import Asked
from runtime.errors import InvalidAnswer
from runtime.questions import FormField
from runtime.wire.decisions import Decision

_DECLINE = "/cancel"
_HINTS = {"boolean": "yes or no", "choices": "any, with commas", "integer": "a whole number"}


class _Declined(Exception):
    pass


def ask(screen: PlainScreen, asked: Asked) -> Decision:
    question = asked.question
    keyboard.discard_typed()
    if question.message:
        screen.note(question.message, "bold yellow")
    if question.tool_name and not question.fields:
        screen.note(f"The agent wants to use {question.tool_name}.", "bold yellow")
    if question.arguments:
        screen.note(question.arguments, "")
    try:
        if question.fields:
            screen.note(f"{_DECLINE} declines this form.")
        else:
            _approve(screen)
        values = {field.name: _fill_in(screen, field) for field in question.fields}
    except _Declined:
        screen.note("Declined." if question.fields else "Denied.")
        return Decision(id=asked.id, status="denied")
    screen.note("Sent." if question.fields else "Approved.")
    return Decision(id=asked.id, status="approved", values=values)


def _approve(screen: PlainScreen) -> None:
    while (word := _read("Approve? [y/N] ").lower()) != "y" and not read_verdict(word):
        if word in ("", "n") or read_verdict(word) is False:
            raise _Declined
        _complain(screen, "Please answer y or n.")


def _fill_in(screen: PlainScreen, field: FormField) -> JsonValue:
    default = next((o.label for o in field.options if o.value == field.default), field.default)
    hints = [
        field.description,
        _HINTS.get(field.kind, ""),
        "" if default is None else f"Enter for {default}",
        "" if field.required or default is not None else "optional",
    ]
    hint = "; ".join(filter(None, hints))
    screen.note(f"{field.label} ({hint})" if hint else field.label, "bold")
    # Among choices that are numbers, a typed number is a label and not a position.
    has_numbers = any(each.label.lstrip("+-").isdecimal() for each in field.options)
    for number, option in enumerate(field.options, 1):
        screen.note(f"  {'-' if has_numbers else f'{number}.'} {option.label}", "")
    while True:
        try:
            return read_value(field, _read("? "))
        except InvalidAnswer as error:
            _complain(screen, str(error))


def _read(prompt: str) -> str:
    if (typed := keyboard.read_line(prompt).strip()) == _DECLINE:
        raise _Declined
    return typed


def _complain(screen: PlainScreen, complaint: str) -> None:
    """A pipe cannot be asked again: its next line was written for something else."""
    screen.note(complaint, "red")
    if not keyboard.is_interactive():
        raise _Declined
