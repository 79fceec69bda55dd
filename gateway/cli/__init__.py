"""The `threadline` command. Each command imports what it needs, so that `--help` is quick."""

import sys

import typer

from gateway.cli.serve import serve
from gateway.errors import OperatorError

app = typer.Typer(
    help="Put an AG-UI agent in your company's chat.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serve)


@app.callback()
def _commands() -> None:
    pass


def main() -> None:
    try:
        app()
    except OperatorError as error:
        sys.exit(str(error))
