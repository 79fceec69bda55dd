"""Check everything that stands between a message and its answer, and report it all at once."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import aiohttp

from adapters.contract.settings import is_loopback
from adapters.contract.setup import Finding
from adapters.pool import Pool
from gateway.accounts import webhook_url
from gateway.config import AccountConfig, Config, examine_config
from gateway.environment import ENV_FILE
from gateway.errors import OperatorError
from gateway.logs import keep_out_of_logs
from gateway.onboarding.agents import check_agents, import_agents
from gateway.onboarding.findings import (
    attempt,
    check_credentials,
    nobody_admitted,
    setup_of,
    show,
    show_heading,
)
from gateway.onboarding.registration import current_tunnel
from gateway.process import require_a_way_in
from gateway.queue.broker import check_broker
from gateway.queue.topology import check_topology
from gateway.settings import Settings
from gateway.store.opening import open_database

_CORRECT = "correct it in .env or threadline.toml, or run `threadline init`"
_PUBLIC_SECONDS = 10


def examine(environment: Mapping[str, str], *, run: bool) -> int:
    """Print each section as soon as those before it are done. Returns the number of failures."""
    config, settings = _check_settings(environment)
    keep_out_of_logs(config.secrets())
    failures = _report("Settings", settings)
    import_agents(config)
    return failures + asyncio.run(_check_services(config, run))


async def _check_services(config: Config, run: bool) -> int:
    store, tunnel_url = await _check_store(config.settings)
    failures = _report("Store", store)
    public_url = tunnel_url or config.settings.public_url
    async with AsyncExitStack() as stack:
        pool = Pool()
        stack.push_async_callback(pool.close)
        checks: dict[str, Awaitable[Sequence[Finding]]] = {}
        # A broker with no shared database is a fault of the settings, and was told there.
        if config.settings.queue_url and config.settings.database_url:
            checks["Broker"] = _check_broker(config.settings)
        checks["Agents"] = check_agents(config, pool, run=run)
        if public_url:
            checks["Public URL"] = _check_public_url(public_url, pool)
        for account in config.accounts:
            title = account.platform.title
            heading = title if account.name == account.platform.name else account.name
            checks[heading] = _check_account(account, public_url, pool)
        tasks = {heading: asyncio.ensure_future(check) for heading, check in checks.items()}
        for task in tasks.values():
            stack.callback(task.cancel)
        for heading, task in tasks.items():
            failures += _report(heading, await task)
    return failures


def _report(heading: str, findings: Sequence[Finding]) -> int:
    show_heading(heading)
    for finding in findings:
        show(finding)
    return sum(bool(finding.fix) for finding in findings)


def _check_settings(environment: Mapping[str, str]) -> tuple[Config, list[Finding]]:
    config, problems = examine_config(environment)
    findings = [Finding(line, _CORRECT) for each in problems for line in each.splitlines()]
    if not problems:
        try:
            require_a_way_in(config)
            check_topology(config.settings)
            findings.append(Finding("the settings are valid"))
        except OperatorError as error:
            findings.append(Finding("`serve` would not start", str(error)))
    notes = list(config.warnings)
    if ENV_FILE.exists() and ENV_FILE.stat().st_mode & 0o077:
        notes.append("other users can read .env: `chmod 600 .env`")
    return config, findings + [Finding(note, is_note=True) for note in notes]


async def _check_store(settings: Settings) -> tuple[list[Finding], str | None]:
    """It takes no lock on the data folder, so `serve` may be running."""
    try:
        database = await asyncio.to_thread(open_database, settings)
        try:
            tunnel_url = await current_tunnel(database)
        finally:
            await database.close()
    except OperatorError as error:
        setting = "THREADLINE_DATABASE_URL" if settings.database_url else "THREADLINE_DATA_DIR"
        return [Finding(str(error), f"check {setting}, and that this user may write there")], None
    place = "PostgreSQL" if settings.database_url else settings.data_dir.resolve()
    return [Finding(f"the store in {place} is open and up to date")], tunnel_url


async def _check_broker(settings: Settings) -> list[Finding]:
    try:
        await check_broker(settings)
    except OperatorError as error:
        return [Finding("the broker cannot be used", str(error))]
    return [Finding("the broker answers")]


async def _check_public_url(url: str, pool: Pool) -> list[Finding]:
    try:
        async with pool.session.get(
            f"{url.rstrip('/')}/healthz",
            timeout=aiohttp.ClientTimeout(total=_PUBLIC_SECONDS),
            # No platform follows one.
            allow_redirects=False,
        ) as response:
            outcome = f"HTTP {response.status}"
    except aiohttp.ClientSSLError:
        return [Finding(f"{url} has no trusted certificate", "give it one from a public authority")]
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        outcome = type(error).__name__
    if outcome != "HTTP 200":
        fix = "start `threadline serve`, and check that the proxy or tunnel leads to its port"
        return [Finding(f"the gateway does not answer at {url} ({outcome})", fix)]
    if is_loopback(urlsplit(url).hostname or ""):
        return [Finding(f"{url} answers, but only on this machine", is_note=True)]
    return [Finding(f"{url} answers")]


async def _check_account(
    account: AccountConfig, public_url: str | None, pool: Pool
) -> list[Finding]:
    findings = [*await check_credentials(account, pool)]
    # Without working credentials, the webhook's check could only say the same again.
    if not findings[0].fix:
        url = public_url and webhook_url(public_url, account.name)
        findings += await attempt(account, setup_of(account, pool).check_webhook(url))
    if not (account.settings.allow or account.platform.insiders):
        findings.append(nobody_admitted(account.platform))
    return findings
