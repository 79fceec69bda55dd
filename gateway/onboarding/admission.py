"""The part of `init` that settles who may talk to a bot."""

import asyncio

import typer

from adapters.contract.errors import PlatformError
from adapters.contract.inbound import Sender
from adapters.contract.platform import Platform
from adapters.contract.setup import Finding, MeetsSenders
from adapters.pool import Pool
from gateway.config import AccountConfig, load_account
from gateway.onboarding.draft import Draft, with_pool
from gateway.onboarding.findings import (
    attempt,
    check_credentials,
    nobody_admitted,
    one_line,
    setup_of,
    show,
)
from gateway.terminal.escapes import printable
from gateway.variables import variables_of

_MEETING_SECONDS = 120


def choose_people(draft: Draft, platform: Platform, *, is_working: bool) -> None:
    """`is_working` says that the credentials have been tried, and were accepted."""
    account, variables = load_account(platform, draft.environment), variables_of(platform)
    can_meet = False
    if is_working and not account.settings.uses_webhook:
        can_meet = with_pool(lambda pool: _can_meet(account, pool))
    blank = "finding yours by a message" if can_meet else platform.insiders or "nobody yet"
    draft.ask(variables, "allow", blank)
    if can_meet and draft.asks and variables.name("allow") not in draft.environment:
        draft.changes[variables.name("allow")] = _id_of_whoever_writes(account)
    show(_who_is_admitted(load_account(platform, draft.environment), is_working))


def _who_is_admitted(account: AccountConfig, is_working: bool) -> Finding:
    if "*" in account.settings.allow:
        return Finding("anyone who finds the bot can use the agent", is_note=True)
    if not (admitted := ", ".join(account.settings.allow) or account.platform.insiders):
        return nobody_admitted(account.platform)
    # The credentials work, so a failure now can only be about who is admitted.
    for finding in with_pool(lambda pool: check_credentials(account, pool)) if is_working else ():
        if finding.fix:
            return Finding(one_line(finding), is_note=True)
    return Finding(f"admitted: {admitted}")


def _id_of_whoever_writes(account: AccountConfig) -> str | None:
    """A stranger may have written first, so each sender is confirmed by name."""
    typer.echo(f"  Send the bot a direct message now. Waiting up to {_MEETING_SECONDS} s...")
    declined: set[str] = set()
    while sender := with_pool(lambda pool: _next_sender(account, pool, declined)):
        if typer.confirm(f"  Admit {printable(sender.name)} (id {sender.id})?", default=True):
            return sender.id
        declined.add(sender.id)
    return None


async def _can_meet(account: AccountConfig, pool: Pool) -> bool:
    """Also tells of a webhook that keeps the messages from us."""
    setup = setup_of(account, pool)
    if not isinstance(setup, MeetsSenders):
        return False
    obstacles = [each for each in await attempt(account, setup.check_webhook(None)) if each.fix]
    for obstacle in obstacles:
        show(obstacle)
    return not obstacles


async def _next_sender(account: AccountConfig, pool: Pool, declined: set[str]) -> Sender | None:
    setup = setup_of(account, pool)
    assert isinstance(setup, MeetsSenders)
    try:
        async with asyncio.timeout(_MEETING_SECONDS):
            async for sender in setup.senders():
                if sender.id not in declined:
                    return sender
    except (PlatformError, TimeoutError) as error:
        show(Finding(f"no message was seen: {str(error) or 'none came in time'}", is_note=True))
    return None
