"""`threadline failed`."""

import typer

app = typer.Typer(help="List and retry dead letters.", no_args_is_help=True)
