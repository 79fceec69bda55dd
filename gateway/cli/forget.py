"""`threadline forget`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.store import AccountOption, in_transaction, with_store
from gateway.errors import OperatorError

if TYPE_CHECKING:
    from gateway.operations.search import Footprint
    from gateway.settings import Settings
    from gateway.store.database import Database

_MOST_LISTED = 20


def forget(
    person: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Their id, mail address or phone number on the platform."),
    ] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Its id, a channel's id, or an API session's.")
    ] = None,
    account: AccountOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    rewrite: Annotated[
        bool, typer.Option(help="Rewrite SQLite's file, so that no stray copy is left in it.")
    ] = True,
) -> None:
    """Erase one person or one conversation, files included."""
    from gateway.operations import search
    from gateway.operations.erasure import Eraser
    from gateway.store import privacy
    from gateway.store.opening import open_files

    if not (name := person or conversation) or (person and conversation):
        raise OperatorError("Give either --person or --conversation.")
    find = search.for_person if person else search.for_conversation
    found = in_transaction(lambda sql: find(sql, name, account))
    if not found.lanes and not found.people:
        where = f" on {account}" if account else ""
        raise OperatorError(f"Nothing is stored about {name!r}{where}.")
    _describe(found)
    if not yes:
        if not sys.stdin.isatty():
            raise OperatorError("Nothing was erased. Add --yes to erase this.")
        if not typer.confirm("Erase this for good?"):
            raise OperatorError("Nothing was erased.")

    async def erase(settings: Settings, store: Database) -> Settings:
        await Eraser(store, open_files(settings, store)).forget(found)
        return settings

    settings = with_store(erase)
    if not settings.database_url:
        privacy.scrub(settings.data_dir, rewrite=rewrite)
    typer.echo("Erased. The chats themselves, the agent's own records and backups are untouched.")


def _describe(found: Footprint) -> None:
    from gateway.terminal.escapes import printable

    for account, person in sorted(found.people):
        typer.echo(printable(f"Person: {account} {person}"))
    for lane in sorted(found.lanes)[:_MOST_LISTED]:
        typer.echo(printable(f"Conversation: {lane}"))
    if len(found.lanes) > _MOST_LISTED:
        typer.echo(f"And {len(found.lanes) - _MOST_LISTED} more conversations.")
    if found.people and found.lanes:
        typer.echo(
            "Answers can quote the person, so a shared conversation starts anew for everyone."
        )
