"""`threadline demo`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from gateway.errors import OperatorError

_URL = "THREADLINE_AGENT_URL"
_AGENT_SETTINGS = tuple(
    f"THREADLINE_AGENT_{name}" for name in ("TOKEN", "HEADERS", "PROTOCOL", "ID", "HISTORY")
)


def demo(
    platform: Annotated[
        str,
        typer.Option(
            help="slack, teams, telegram, whatsapp, webex, gmail, messenger or instagram."
        ),
    ] = "slack",
    say: Annotated[
        str | None, typer.Option(help="Send this, print the finished chat and exit.")
    ] = None,
    agent_url: Annotated[
        str | None, typer.Option(help="Your own agent, in place of the scripted one.")
    ] = None,
    agent_token: Annotated[
        str | None, typer.Option(help="Its bearer token, or set THREADLINE_AGENT_TOKEN.")
    ] = None,
    agent_protocol: Annotated[
        str | None, typer.Option(help="Its protocol: agui (the default), caipe or agent-kernel.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The page's port: by default 8700, or any free one."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Try all eight platforms, simulated, with no account."""
    from gateway.simulators import PLATFORMS

    if (platform := platform.lower()) not in PLATFORMS:
        raise OperatorError(f"--platform must be one of: {', '.join(PLATFORMS)}.")
    if say is not None and not say.strip():
        raise OperatorError("--say needs some text.")
    flags = {"THREADLINE_AGENT_TOKEN": agent_token, "THREADLINE_AGENT_PROTOCOL": agent_protocol}
    given = {name: value for name, value in flags.items() if value}
    if given and agent_url is None:
        raise OperatorError("--agent-token and --agent-protocol need --agent-url.")
    agent = {} if agent_url is None else _own_agent(agent_url, given)

    from gateway.playground.launch import launch

    launch(platform, say, agent, port, browser=browser)


def _own_agent(url: str, flags: Mapping[str, str]) -> dict[str, str]:
    from gateway.config import ConfigError, load_settings, read_env_file

    try:
        load_settings({_URL: url})
    except ConfigError as error:
        raise OperatorError(str(error).replace(_URL, "--agent-url")) from None
    saved = read_env_file(Path(".env"))
    # A token in .env goes only to the agent that it was saved for.
    known = {**(saved if saved.get(_URL) == url else {}), **os.environ, **flags}
    return {_URL: url} | {name: known[name] for name in _AGENT_SETTINGS if known.get(name)}
