"""What a settings model tells `init` about its fields."""

from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo


def mark(field: FieldInfo, name: str) -> Any:
    """One of the marks of `adapters.contract.settings`."""
    marks = field.json_schema_extra
    return marks.get(name) if isinstance(marks, dict) else None


def way_without_webhook(model: type[BaseModel]) -> tuple[str, str] | None:
    """The field that turns it on, and what it is called."""
    for name, field in model.model_fields.items():
        if way := mark(field, "instead_of_webhook"):
            return name, way
    return None
