"""`threadline chat`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.flags import agent_settings
from gateway.cli.interruption import interruptible
from gateway.errors import OperatorError


def chat(
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The configured agent to begin with: by default the first."
        ),
    ] = None,
    agent_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="An agent's address, in place of the configured one."),
    ] = None,
    downloads: Annotated[
        Path,
        typer.Option(metavar="FOLDER", file_okay=False, help="The folder for the agent's files."),
    ] = Path("threadline-files"),
) -> None:
    """Talk to your agent in the terminal."""
    if agent and agent_url is not None:
        raise OperatorError("Give --agent or --agent-url, not both.")
    with interruptible(lambda: "Bye."):
        from gateway.terminal.launch import launch

        own = None if agent_url is None else agent_settings(agent_url, {})
        if not launch("default" if own else agent, own, downloads):
            raise typer.Exit(1)
