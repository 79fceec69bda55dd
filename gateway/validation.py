"""Pydantic's complaints in plain words, for variables and for threadline.toml alike."""

import re

from pydantic_core import ErrorDetails

from runtime.tables import nearest

_CAUSES = {
    "bool_parsing": "must be true or false",
    "float_parsing": "must be a number",
    "int_parsing": "must be a whole number",
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "tuple_type": "must be a list (for a list of tables, write the heading as [[...]])",
    "list_type": "must be a list",
    "string_type": "must be text in quotes",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
}


def cause_of(problem: ErrorDetails) -> str:
    """It quotes no value, since values can be secrets."""
    if problem["type"] == "literal_error":
        words = re.findall("'(.*?)'", problem["ctx"]["expected"])
        return f"unknown value. {nearest(str(problem['input']), words)}"
    cause = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return _CAUSES.get(problem["type"], cause)


def with_full_stop(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
