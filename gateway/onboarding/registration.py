"""Point each platform at this server, or say where to paste its address. One line an account."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from adapters.contract.errors import OutcomeUnknown, PlatformError, Wait
from adapters.contract.setup import TAKE_OVER, Finding, Setup
from gateway.accounts import Account
from gateway.config import AccountConfig
from gateway.node import Gateway
from gateway.onboarding.findings import failure, one_line, setup_of
from gateway.store import memory
from gateway.store.database import Database, StoreUnavailable

log = logging.getLogger(__name__)

_RETRY_SECONDS = (1, 4, 15)
_OPEN_TUNNEL = "gateway open tunnel"
_REGISTERED_TUNNEL = "gateway registered tunnel"


async def current_tunnel(database: Database) -> str | None:
    """The address of the tunnel of the `serve` that is running on this store."""
    url: str | None = await database.run(lambda sql: memory.recall(sql, "", _OPEN_TUNNEL))
    return url


@asynccontextmanager
async def registering(gateway: Gateway, *, is_tunnel: bool, take_over: bool) -> AsyncIterator[None]:
    """Enter it once the server listens, because a platform may call back at once."""
    tunnel_url = gateway.settings.public_url if is_tunnel else None
    tasks = [asyncio.create_task(_record_tunnel(gateway.database, tunnel_url))]
    tasks += [
        asyncio.create_task(_attend(each, gateway.accounts[each.name], is_tunnel, take_over))
        for each in gateway.config.accounts
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if is_tunnel:
            await _record_tunnel(gateway.database, None)


async def _record_tunnel(database: Database, url: str | None) -> None:
    with suppress(StoreUnavailable):
        await database.run(lambda sql: memory.remember(sql, "", _OPEN_TUNNEL, url))


async def _attend(
    config: AccountConfig, account: Account, is_tunnel: bool, take_over: bool
) -> None:
    await account.connected.wait()
    if not account.webhook_url:
        if account.settings.uses_webhook:
            log.info(
                "%s: no webhook was registered, for want of THREADLINE_PUBLIC_URL or --tunnel",
                account.name,
            )
        # Taking over needs no address of ours where it only frees the bot for polling.
        if account.settings.uses_webhook or not take_over:
            return
    try:
        finding = await _persist(setup_of(config, account.pool), account, is_tunnel, take_over)
    except PlatformError as error:
        finding = failure(config, error)
    except Exception:
        log.exception("%s: registering the webhook went wrong", account.name)
        return
    log.log(
        logging.ERROR if finding.fix else logging.INFO, "%s: %s", account.name, one_line(finding)
    )


async def _persist(
    setup: Setup[Any], account: Account, is_tunnel: bool, take_over: bool
) -> Finding:
    for seconds in _RETRY_SECONDS:
        try:
            return await _register(setup, account, is_tunnel, take_over)
        except (Wait, OutcomeUnknown) as error:
            await asyncio.sleep((isinstance(error, Wait) and error.seconds) or seconds)
    return await _register(setup, account, is_tunnel, take_over)


async def _register(
    setup: Setup[Any], account: Account, is_tunnel: bool, take_over: bool
) -> Finding:
    url = account.webhook_url or ""
    finding = await setup.register(url, take_over)
    if finding.fix == TAKE_OVER and await _points_at_our_last_tunnel(setup, account):
        finding = await setup.register(url, True)
    if not finding.fix:
        await account.remember(_REGISTERED_TUNNEL, url if is_tunnel else None)
    return finding


async def _points_at_our_last_tunnel(setup: Setup[Any], account: Account) -> bool:
    """A tunnel's address can change with each start, and the old one is no other deployment's."""
    last = await account.recall(_REGISTERED_TUNNEL)
    return bool(last) and all(each.fix != TAKE_OVER for each in await setup.check_webhook(last))
