"""`/healthz`, `/readyz` and `/metrics`."""

import asyncio
import logging
import time
from contextlib import suppress

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from gateway.bearer import bears
from gateway.node import Gateway
from gateway.operations.store_metrics import StoreMetrics
from gateway.settings import Settings
from gateway.store import memory
from gateway.store.database import StoreUnavailable, Transaction

log = logging.getLogger(__name__)

_STORE_SECONDS = 3
# A sweep looks for work each second.
_STUCK_SECONDS = 60


def routes(settings: Settings) -> list[Route]:
    probes = [
        Route("/healthz", _alive),
        Route("/health", _alive),
        Route("/readyz", _Readiness().respond),
    ]
    if settings.metrics_token:
        probes.append(Route("/metrics", _metrics))
    return probes


async def _alive(request: Request) -> Response:
    return PlainTextResponse("ok")


class _Readiness:
    """Anyone can ask, so the response names the kind of problem and the log has its cause."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._last: str | None = None

    async def respond(self, request: Request) -> Response:
        problem, cause = await self._examine(request.app.state.gateway)
        if problem != self._last:
            if problem:
                log.warning("Not ready: %s", f"{problem} ({cause})" if cause else problem)
            else:
                log.info("Ready again")
            self._last = problem
        return PlainTextResponse(problem or "ok", 503 if problem else 200)

    async def _examine(self, gateway: Gateway) -> tuple[str | None, str]:
        if gateway.workers.draining:
            return "shutting down", ""
        if cause := gateway.broker_problem():
            return "the broker cannot be reached", cause
        try:
            async with asyncio.timeout(_STORE_SECONDS):
                is_stuck = await gateway.database.run(_write_and_look)
        except (StoreUnavailable, TimeoutError) as error:
            return "the store cannot be written", str(error) or "it does not answer"
        # What waited while the gateway was down is old, but has not been overlooked.
        has_settled = time.monotonic() - self._started > _STUCK_SECONDS
        # A cluster's jobs also wait when its workers are full, which must not stop its intake.
        if is_stuck and has_settled and not gateway.database.shared:
            return "the queue is stuck", f"no worker has taken a job in {_STUCK_SECONDS} s"
        return None, ""


def _write_and_look(sql: Transaction) -> bool:
    """Whether a job is long overdue in a lane that no worker holds.

    A lane that waits for a platform or an agent is held, and so is never stuck.
    """
    now = time.time()
    memory.remember(sql, "", "gateway probed", now)
    overdue = sql(
        """SELECT 1 FROM jobs
           WHERE state IN ('running', 'urgent', 'waiting')
             AND due_at < :long_ago AND received_at < :long_ago
             AND NOT EXISTS
                 (SELECT 1 FROM leases WHERE leases.lane = jobs.lane AND expires_at > :long_ago)
           LIMIT 1""",
        long_ago=now - _STUCK_SECONDS,
    )
    return overdue.first() is not None


async def _metrics(request: Request) -> Response:
    gateway: Gateway = request.app.state.gateway
    if not bears(gateway.settings.metrics_token, request.headers):
        raise HTTPException(
            401, "Send THREADLINE_METRICS_TOKEN as a bearer token.", {"WWW-Authenticate": "Bearer"}
        )
    body = await asyncio.to_thread(generate_latest, gateway.metrics.registry)
    # The process's own figures matter most when the store's cannot be had.
    with suppress(StoreUnavailable, TimeoutError):
        async with asyncio.timeout(_STORE_SECONDS):
            figures = await gateway.database.run(
                lambda sql: StoreMetrics(sql, gateway.accounts, gateway.settings.prompt_seconds)
            )
        body += generate_latest(figures)
    return Response(body, media_type=CONTENT_TYPE_LATEST)
