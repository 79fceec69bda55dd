"""Ask a platform's `Setup`, and show what was found."""

import asyncio
from collections.abc import Awaitable, Sequence
from pkgutil import resolve_name
from typing import Any

import typer

from adapters.contract.errors import PlatformError, Throttled, Unauthorized
from adapters.contract.platform import Platform
from adapters.contract.setup import Finding, Setup
from adapters.pool import Pool
from gateway.config import AccountConfig
from gateway.terminal.escapes import printable

_CHECK_SECONDS = 20


def setup_of(account: AccountConfig, pool: Pool) -> Setup[Any]:
    setup: Setup[Any] = resolve_name(account.platform.setup)(account.settings, pool)
    return setup


async def attempt(account: AccountConfig, check: Awaitable[Sequence[Finding]]) -> Sequence[Finding]:
    """The check's findings, or one that says why there are none."""
    try:
        async with asyncio.timeout(_CHECK_SECONDS):
            return await check
    except (PlatformError, TimeoutError) as error:
        return [failure(account, error)]


async def check_credentials(account: AccountConfig, pool: Pool) -> Sequence[Finding]:
    return await attempt(account, setup_of(account, pool).check_credentials())


def failure(account: AccountConfig, error: PlatformError | TimeoutError) -> Finding:
    text = f"a call to {account.platform.title} failed: {str(error) or 'no response in time'}"
    if isinstance(error, Unauthorized):
        return Finding(text, "check the credentials, or enter them again with `threadline init`")
    if isinstance(error, Throttled):
        return Finding(text, "try again in a minute")
    page = f"docs/platforms/{account.platform.name}.md"
    return Finding(text, f"check this machine's network, and the set-up against {page}")


def nobody_admitted(platform: Platform) -> Finding:
    source = "the bot's reply" if platform.tells_refused else "the log"
    return Finding(
        f"nobody is admitted yet: write to the bot, and {source} gives the id for its allow list",
        is_note=True,
    )


def one_line(finding: Finding) -> str:
    return printable(f"{finding.text}. To fix it: {finding.fix}" if finding.fix else finding.text)


def show_heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)


def show(finding: Finding) -> None:
    label, colour = ("note", "yellow") if finding.is_note else ("ok", "green")
    if finding.fix:
        label, colour = "FAIL", "red"
    typer.echo(f"  {typer.style(label.ljust(4), colour)}  {printable(finding.text)}")
    if finding.fix:
        typer.echo(f"        Fix: {printable(finding.fix)}")
