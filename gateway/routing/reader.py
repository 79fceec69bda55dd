"""Read a TOML file into models, and name each mistake by its key. No value is ever quoted."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from gateway.validation import cause_of, with_full_stop
from runtime.tables import nearest

type Key = tuple[str | int, ...]

_REFERENCE = '{ env = "VARIABLE" }'


class Reader:
    def __init__(self, path: Path, environment: Mapping[str, str]) -> None:
        self.path = path
        self.problems: list[str] = []
        self.variables: set[str] = set()
        """Those that the file refers to."""
        self._environment = environment
        self._referring: set[Key] = set()
        self._blamed: set[Key] = set()

    def report(self, key: Key, cause: str) -> None:
        if key not in self._blamed:
            self._blamed.add(key)
            self.problems.append(f"{self.path}: {_spelled(key)}: {with_full_stop(cause)}")

    def refer(self, key: Key, kind: str, names: Iterable[str], known: Iterable[str]) -> None:
        for name in names:
            if name not in known:
                self.report(key, f"there is no {kind} {name!r}. {nearest(name, known)}")

    def parse(self) -> dict[str, Any]:
        """The whole file, with each reference to a variable replaced by its value."""
        try:
            tables = tomllib.loads(self.path.read_text(encoding="utf-8-sig"))
            return {name: self._resolved((name,), value) for name, value in tables.items()}
        except UnicodeDecodeError:
            problem = "is not UTF-8 text. Save it again as UTF-8"
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        except ValueError as error:
            problem = f"is not valid TOML: {error}"
        except RecursionError:
            problem = "is nested too deeply"
        self.problems.append(f"{self.path} {problem}.")
        return {}

    def table[ModelT: BaseModel](
        self, model: type[ModelT], key: Key, values: object, prefix: str = ""
    ) -> ModelT | None:
        """`prefix` is that of the model's variables, which a complaint must call by their keys."""
        try:
            table = model.model_validate(values, context={"folder": self.path.parent})
        except ValidationError as error:
            for problem in error.errors():
                place = tuple(part for part in problem["loc"] if part != "[key]")
                cause = _cause(model, problem)
                if prefix:
                    cause = re.sub(rf"\b{prefix}([A-Z_]+)", lambda name: name[1].lower(), cause)
                self.report(key + place, cause)
            return None
        for place, _ in secrets_in(table, key):
            if not any(place[:length] in self._referring for length in range(len(place) + 1)):
                cause = "a secret does not belong in this file. Put it in a variable, and write"
                self.report(place, f"{cause} {_REFERENCE}")
        is_sound = not any(place[: len(key)] == key for place in self._blamed)
        return table if is_sound or not key else None

    def _resolved(self, key: Key, value: object) -> object:
        match value:
            case {"env": str(variable), **others} if not others:
                return self._variable(key, variable)
            case dict():
                return {name: self._resolved((*key, name), each) for name, each in value.items()}
            case list():
                return [self._resolved((*key, at), each) for at, each in enumerate(value)]
        return value

    def _variable(self, key: Key, variable: str) -> str:
        self._referring.add(key)
        self.variables.add(variable)
        if variable in self._environment:
            return self._environment[variable]
        if re.fullmatch("[A-Z_][A-Z0-9_]*", variable):
            self.report(key, f"the variable {variable} is not set, in the environment or in .env")
        else:
            self.report(key, "env takes the name of a variable that is set, such as MY_TOKEN")
        return ""


def _spelled(key: Key) -> str:
    """Tables in a list are counted from 1, as a person counts them."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key)
    return "".join(parts).removeprefix(".")


def secrets_in(value: object, key: Key = ()) -> Iterator[tuple[Key, str]]:
    inside: Iterable[tuple[Any, object]] = ()
    match value:
        case SecretStr() if value.get_secret_value():
            yield key, value.get_secret_value()
        case BaseModel():
            inside = value
        case dict():
            inside = value.items()
        case tuple() | list():
            inside = enumerate(value)
    for name, each in inside:
        yield from secrets_in(each, (*key, name))


def _cause(model: type[BaseModel], problem: ErrorDetails) -> str:
    place, kind = problem["loc"], problem["type"]
    if kind in ("extra_forbidden", "missing"):
        fields = _model_at(model, place[:-1]).model_fields
        if kind == "extra_forbidden":
            return f"unknown key. {nearest(str(place[-1]), fields)}"
        description = fields[str(place[-1])].description
        return f"it is missing. It is {description}" if description else "it is missing"
    if isinstance(problem["input"], dict) and kind == "string_type":
        return f"must be text in quotes, or {_REFERENCE}"
    return cause_of(problem)


def _model_at(annotation: Any, place: Key) -> type[BaseModel]:
    """The model of the table at `place`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if not place:
            return annotation
        return _model_at(annotation.model_fields[str(place[0])].annotation, place[1:])
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (dict, list, tuple):
        return _model_at(inner[origin is dict], place[1:])
    return _model_at(inner[0], place)
