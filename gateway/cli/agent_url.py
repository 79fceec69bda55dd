"""The `--agent-url` option."""

import os
from collections.abc import Mapping
from pathlib import Path

from gateway.errors import OperatorError

_URL = "THREADLINE_AGENT_URL"
_AGENT_SETTINGS = tuple(
    f"THREADLINE_AGENT_{name}" for name in ("TOKEN", "HEADERS", "PROTOCOL", "ID", "HISTORY")
)


def agent_settings(url: str, flags: Mapping[str, str]) -> dict[str, str]:
    from gateway.config import ConfigError, load_settings, read_env_file

    try:
        load_settings({_URL: url})
    except ConfigError as error:
        raise OperatorError(str(error).replace(_URL, "--agent-url")) from None
    saved = read_env_file(Path(".env"))
    # A token in .env goes only to the agent that it was saved for.
    known = {**(saved if saved.get(_URL) == url else {}), **os.environ, **flags}
    return {_URL: url} | {name: known[name] for name in _AGENT_SETTINGS if known.get(name)}
