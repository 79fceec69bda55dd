"""Flags that stand for settings, such as `--agent-url`."""

import os
from collections.abc import Mapping

from gateway.errors import ConfigError

_URL = "THREADLINE_AGENT_URL"
_AGENT_SETTINGS = tuple(
    f"THREADLINE_AGENT_{name}" for name in ("TOKEN", "HEADERS", "PROTOCOL", "ID", "HISTORY")
)


def agent_settings(url: str, flags: Mapping[str, str]) -> dict[str, str]:
    from gateway.environment import read_env_file

    check_flags({_URL: url, **flags})
    saved = read_env_file()
    # A token in .env goes only to the agent that it was saved for.
    known = {**(saved if saved.get(_URL) == url else {}), **os.environ, **flags}
    return {_URL: url} | {name: known[name] for name in _AGENT_SETTINGS if known.get(name)}


def check_flags(flags: Mapping[str, str]) -> None:
    """Takes each value under its variable's name, and blames the flag for a bad one."""
    from gateway.validation import with_full_stop
    from gateway.variables import GATEWAY

    for name, fault in GATEWAY.faults(flags).items():
        flag = name.removeprefix(GATEWAY.prefix).lower().replace("_", "-")
        raise ConfigError(f"--{flag} is not valid: {with_full_stop(fault)}")
