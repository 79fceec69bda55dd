"""The `threadline` command. Each command imports what it needs, so that `--help` is quick."""

import sys

import typer

from gateway.cli import chat, demo, doctor, failed, forget, init, manifest, move, serve
from gateway.errors import OperatorError

app = typer.Typer(
    help="Put an AG-UI agent in your company's chat.",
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


def main() -> None:
    try:
        app()
    except OperatorError as error:
        sys.exit(str(error))
