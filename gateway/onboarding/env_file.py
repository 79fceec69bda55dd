"""Change some settings in `.env`, and keep every other byte of it."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from gateway.atomic import replace_file
from gateway.errors import OperatorError


def update_env_file(path: Path, changes: Mapping[str, str | None]) -> None:
    """None comments a setting out. The file is replaced in one step, with mode 600."""
    target = path.resolve()
    try:
        old = target.read_bytes().decode() if target.exists() else ""
        replace_file(target, _updated(old, changes).encode())
    except OSError as error:
        raise OperatorError(f"{path} cannot be written: {error.strerror}.") from None


def _updated(text: str, changes: Mapping[str, str | None]) -> str:
    body = text.removeprefix("\ufeff")
    bindings = list(parse_stream(io.StringIO(body)))
    # Of several lines with one name, the last counts.
    last = {binding.key: binding for binding in bindings}
    kept = [text.removesuffix(body)]
    for binding in bindings:
        line = binding.original.string
        if binding.key and binding.key in changes:
            value = changes[binding.key]
            if value is None:
                line = re.sub(r"(?m)^(?=[^\r\n]*\S)", "# ", line)
            elif binding is last[binding.key] and binding.value != value:
                line = _with_value(binding, value)
        kept.append(line)
    added = [
        f"{name}={_quoted(value)}"
        for name, value in changes.items()
        if value is not None and name not in last
    ]
    if added and body:
        added[:0] = [""] if body.endswith("\n") else ["", ""]
    ending = "\r\n" if "\r\n" in body else "\n"
    return "".join([*kept, *(f"{line}{ending}" for line in added)])


def _with_value(binding: Binding, value: str) -> str:
    """The same line, with its `export`, its spacing and its comment."""
    line = binding.original.string
    start, end = line.index("=") + 1, len(line.rstrip())
    for mark in re.finditer(r"[ \t]*#", line):
        before = next(parse_stream(io.StringIO(line[: mark.start()])))
        if not before.error and before.value == binding.value:
            end = mark.start()
            break
    rest = line[end:]
    return f"{line[:start]}{_quoted(value)}{' ' * rest.startswith('#')}{rest}"


def _quoted(value: str) -> str:
    """Single quotes, within which neither a shell nor Docker Compose expands a `$`."""
    if re.fullmatch(r"[\w@%+=:,./*-]+", value):
        return value
    return "'{}'".format(re.sub(r"([\\'])", r"\\\1", value))
