"""`threadline failed`."""

import json
from datetime import UTC, datetime
from typing import Annotated

import typer

from gateway.cli.store import AccountOption, in_transaction
from gateway.errors import OperatorError

app = typer.Typer(help="List and retry dead letters.", no_args_is_help=True)


@app.command("list")
def list_failed(
    account: AccountOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """Show what could not be answered or delivered, oldest first."""
    from gateway.operations import dead_letters
    from gateway.terminal.escapes import printable

    letters = in_transaction(lambda sql: dead_letters.find(sql, account))
    for letter in letters:
        received = datetime.fromtimestamp(letter.received_at, UTC).isoformat(timespec="seconds")
        if as_json:
            extras = {"reference": letter.reference, "can_retry": not letter.obstacle}
            typer.echo(json.dumps(letter._asdict() | extras | {"received_at": received}))
            continue
        source = f" from {letter.sender}" if letter.sender else ""
        what = f"{letter.account} {letter.kind}{source} in {letter.conversation}"
        typer.echo(printable(f"{letter.reference}  {received}  {what}"))
        typer.echo(printable(f"    {letter.error}"))
    if not letters and not as_json:
        typer.echo("Nothing has failed.")


@app.command()
def retry(
    references: Annotated[
        list[str] | None, typer.Argument(help="As in the list or a notice, such as TL-42.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="All that can be retried.")] = False,
    account: AccountOption = None,
) -> None:
    """Try again. A stored answer is only delivered; after a failed run, the agent runs again."""
    from gateway.operations import dead_letters

    if bool(references) == every:
        raise OperatorError("Give references, such as TL-42, or else --all.")

    named = [f"TL-{each.upper().removeprefix('TL-')}" for each in references or ()]
    retried, problems = in_transaction(lambda sql: dead_letters.retry(sql, named, account))
    for name in retried:
        typer.echo(f"{name} is back in the queue.")
    if problems:
        raise OperatorError("\n".join(problems))
    if not retried:
        typer.echo("There is nothing to retry.")
