"""What a settings model tells `init` about its fields."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic.fields import FieldInfo


def mark(field: FieldInfo, name: str) -> Any:
    """One of the marks of `adapters.contract.settings`."""
    marks = field.json_schema_extra
    return marks.get(name) if isinstance(marks, dict) else None


def is_secret(field: FieldInfo) -> bool:
    return SecretStr in (field.annotation, *get_args(field.annotation))


def way_without_webhook(model: type[BaseModel]) -> tuple[str, str] | None:
    """The field that turns it on, and what it is called."""
    for name, field in model.model_fields.items():
        if way := mark(field, "instead_of_webhook"):
            return name, way
    return None


def fault_in(model: type[BaseModel], name: str, values: Mapping[str, str]) -> str | None:
    """What is wrong with one field, whatever is wrong with the others."""
    try:
        model.model_validate(values)
    except ValidationError as error:
        for problem in error.errors():
            if problem["loc"][:1] == (name,):
                return problem["msg"].removeprefix("Value error, ")
    return None
