"""What a paused agent asks, in one shape for every dialect."""

from typing import Literal

from pydantic import BaseModel, JsonValue


class Option(BaseModel, frozen=True):
    label: str
    value: JsonValue


class FormField(BaseModel, frozen=True):
    name: str
    label: str
    kind: Literal["text", "number", "integer", "boolean", "choice", "choices"]
    description: str = ""
    options: tuple[Option, ...] = ()
    required: bool = False
    default: JsonValue = None
    minimum: float | None = None
    """Of a number's value, a text's length, or the count of choices."""
    maximum: float | None = None
    format: Literal["", "email", "url"] = ""


class Question(BaseModel, frozen=True):
    """An approval when it has no fields, otherwise a form. All of its strings are plain text."""

    interrupt_id: str
    message: str = ""
    tool_name: str = ""
    tool_call_id: str = ""
    arguments: str = ""
    """The tool's arguments for display, with secrets masked."""
    fields: tuple[FormField, ...] = ()

    @property
    def reason(self) -> Literal["input_required", "tool_call", "confirmation"]:
        """AG-UI's word for its kind, which is Agent Kernel's too."""
        if self.fields:
            return "input_required"
        return "tool_call" if self.tool_name else "confirmation"
