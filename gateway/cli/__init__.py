"""The `threadline` command. Each command imports what it needs, so that `--help` is quick."""

import sys
from typing import Annotated

import typer

from gateway.cli import chat, demo, doctor, failed, forget, init, manifest, move, serve
from gateway.cli.interruption import interruptible
from gateway.errors import OperatorError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    init.init,
    doctor.doctor,
    manifest.manifest,
    serve.serve,
    chat.chat,
    forget.forget,
    move.move,
):
    app.command()(command)
app.add_typer(failed.app, name="failed")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"threadline {version('threadline')}")
        raise typer.Exit


@app.callback()
def threadline(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Put an AG-UI agent in your company's chat."""
    context.with_resource(interruptible())


def main() -> None:
    try:
        app()
    except OperatorError as error:
        sys.exit(str(error))
