"""`threadline manifest`."""

from pathlib import Path
from typing import Annotated

import typer

from gateway.errors import OperatorError


def manifest(
    platform: Annotated[
        str, typer.Argument(help="slack or teams; for a further account, such as slack/support.")
    ],
    name: Annotated[str, typer.Option(metavar="NAME", help="The app's name.")] = "Threadline",
    socket_mode: Annotated[
        bool, typer.Option("--socket-mode", help="Use no public address, even if one is set.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = None,
) -> None:
    """Print Slack's app manifest, or write Teams' app package."""
    from gateway.environment import read_environment
    from gateway.onboarding.manifests import build_manifest

    built = build_manifest(read_environment(), platform, name, socket_mode)
    if built.is_text and not output:
        typer.echo(built.data, nl=False)
        typer.echo(built.directions, err=True)
        return
    path = output or Path(built.filename)
    try:
        path.write_bytes(built.data)
    except OSError as error:
        raise OperatorError(f"{path} cannot be written: {error.strerror}.") from None
    typer.echo(f"Wrote {path}. {built.directions}")
