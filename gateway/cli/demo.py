"""`threadline demo`."""

from typing import Annotated

import typer

from gateway.cli.flags import agent_settings
from gateway.errors import OperatorError


def demo(
    platform: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="slack, teams, telegram, whatsapp, webex, gmail, messenger or instagram.",
        ),
    ] = "slack",
    say: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Send this, print the finished chat and exit."),
    ] = None,
    agent_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Your own agent, in place of the scripted one."),
    ] = None,
    agent_token: Annotated[
        str | None,
        typer.Option(metavar="TOKEN", help="Its bearer token, or set THREADLINE_AGENT_TOKEN."),
    ] = None,
    agent_protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Its protocol: agui (the default), caipe or agent-kernel."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="PORT",
            min=0,
            max=65535,
            help="The page's port: by default 8700, or any free one.",
        ),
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
    agent = {} if agent_url is None else agent_settings(agent_url, given)

    from gateway.playground.launch import launch

    launch(platform, say, agent, port, browser=browser)
