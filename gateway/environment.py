"""The process's variables, and those of `.env`."""

import io
import os
from pathlib import Path

from dotenv.parser import parse_stream

from gateway.errors import ConfigError

ENV_FILE = Path(".env")


def read_environment(env_file: Path = ENV_FILE) -> dict[str, str]:
    """The process's variables over those of the file. An empty value counts as unset."""
    values = [*read_env_file(env_file).items(), *os.environ.items()]
    return {name: value.strip() for name, value in values if value.strip()}


def read_env_file(path: Path = ENV_FILE) -> dict[str, str]:
    """Nothing is interpolated: a `$` in a secret is just a character."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    values = {}
    for line in parse_stream(io.StringIO(text)):
        if line.key and line.value is not None:
            values[line.key] = line.value
        elif line.key or line.error:
            # The parser counts the blank lines before a line as its beginning.
            blank = len(line.original.string) - len(line.original.string.lstrip())
            number = line.original.line + line.original.string.count("\n", 0, blank)
            raise ConfigError(f"{path}, line {number}: write NAME=value, and close any quotes.")
    return values
