"""Files to and from the agent."""

import itertools
import re
import shlex
from pathlib import Path

from adapters.downloads import named_file
from gateway.errors import OperatorError
from gateway.settings import MIB
from runtime.files import File

_LONGEST_NAME_BYTES = 200


def read_attachment(typed: str, most_mib: float) -> File:
    """`typed` is a path as it is, or quoted as a terminal does when a file is dropped on it."""
    try:
        path = Path(typed).expanduser()
        if not path.exists() and len(words := shlex.split(typed)) == 1:
            path = Path(words[0]).expanduser()
        if not path.is_file():
            raise OperatorError(f"There is no file {typed}.")
        if path.stat().st_size > most_mib * MIB:
            raise OperatorError(f"{path.name} is over the limit of {most_mib:g} MiB.")
        return named_file(path.name, "", path.read_bytes())
    except OSError as error:
        raise OperatorError(f"{typed} cannot be read: {error.strerror}.") from None
    except ValueError, RuntimeError:
        raise OperatorError(f"There is no file {typed}.") from None


def save(folder: Path, file: File) -> Path:
    """Under a plain, visible name that nothing has yet."""
    name = re.sub(r"[^\w.-]+", "_", named_file(file.name, file.mime_type, file.data).name)
    name = name.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore").strip(".-") or "file"
    folder.mkdir(parents=True, exist_ok=True)
    path = first = folder / name
    for number in itertools.count(2):
        try:
            with path.open("xb") as new:
                new.write(file.data)
            break
        except FileExistsError:
            path = first.with_stem(f"{first.stem}-{number}")
    return path
