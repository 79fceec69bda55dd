"""An account's rate budgets, shared by all of its conversations."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from adapters.contract.chat import Rate
from gateway.store import rates
from gateway.store.database import Database, StoreUnavailable

WHOLE_ACCOUNT = ""
# A window this short is over before a restart is, so one machine need not store it.
_UNSTORED_SECONDS = 1
# A window this long does not refill while a reader waits, so finishing needs a reservation.
_RESERVED_SECONDS = 10
# Updates take a slot of the remaining budget this much sooner than an even spread would.
# Use then settles near 70% of the quota, and a lone short reply is never slowed.
_EAGERNESS = 2.5
_STORE_AWAY_SECONDS = 0.5
_REFUSED_SECONDS = 0.1


class Window:
    """One rate's recent calls. A call counts from its start until `seconds` after its end,
    so the platform, which sees it somewhere between, never counts more than we do."""

    def __init__(self, name: str, count: int, seconds: float) -> None:
        self.name = name
        self.count = count
        self.seconds = seconds
        self.open_calls = 0
        """In flight or reserved."""
        self.waiting = 0
        self.queue = asyncio.Lock()
        self.drawn = asyncio.Event()
        """Set unless a block is being drawn from the ledger."""
        self.drawn.set()
        self.ends: deque[float] = deque()
        self.updaters: dict[int, float] = {}
        """When each reply that shares it last showed progress, oldest first."""
        self.stock = 0
        """Calls drawn from the ledger and not yet made."""
        self.stock_until = 0.0
        self.block = 1
        self.elsewhere = rates.Draw(0, 0, 0)

    def free(self) -> int:
        horizon = time.monotonic() - self.seconds
        while self.ends and self.ends[0] <= horizon:
            self.ends.popleft()
        return self.count - len(self.ends) - self.open_calls - self.used_elsewhere()

    def used_elsewhere(self) -> int:
        return self.elsewhere.elsewhere if time.time() < self.elsewhere.eases_at else 0

    def delay(self, leave: int = 0) -> float:
        """How long to wait before asking again for a slot that leaves `leave` others free."""
        if self.free() > leave:
            return 0
        soonest = self.ends[0] + self.seconds - time.monotonic() if self.ends else self.seconds
        # An open call or another node may give way sooner than the oldest call does.
        return min(soonest, 0.25) if self.open_calls or self.used_elsewhere() else soonest

    def fair_interval(self, updater: int) -> float:
        now = time.monotonic()
        self.updaters.pop(updater, None)
        self.updaters[updater] = now
        while self.updaters[oldest := next(iter(self.updaters))] < now - self.seconds:
            del self.updaters[oldest]
        return self.seconds * len(self.updaters) / max(self.free(), 1) / _EAGERNESS


class Slot:
    """A place in some windows, for a call or a reservation."""

    def __init__(self, windows: Sequence[Window]) -> None:
        self.windows = windows
        for window in windows:
            window.open_calls += 1

    def end(self, *, used: bool) -> None:
        for window in self.windows:
            window.open_calls -= 1
            if used:
                window.ends.append(time.monotonic())
        self.windows = ()


class Budgets:
    def __init__(self, account: str, scale: float, database: Database, node: str) -> None:
        self._account = account
        self._scale = scale
        self._database = database
        self._node = node
        self._windows: dict[tuple[str, float], Window] = {}
        self._pauses: dict[str, float] = {}
        self._tidy_above = 1000

    async def take(self, needs: Sequence[Rate]) -> Slot:
        """Wait in line for a call that must be made: a final text, a prompt, a notice."""
        while True:
            windows = self._windows_for(needs)
            if paused := self._pause_left(needs):
                await asyncio.sleep(paused)
            elif full := next((window for window in windows if window.delay()), None):
                await self._wait_for(full)
            elif slot := await self._draw(windows):
                return slot
            else:
                # Callers that were refused together would crowd each other out again at once.
                await asyncio.sleep(random.uniform(0, _REFUSED_SECONDS))

    def spare_in(self, needs: Sequence[Rate]) -> float:
        """0 if a call that can be skipped may go now, else when to ask again.

        It yields to every call that waits in line.
        """
        delays = [window.delay(leave=window.waiting) for window in self._windows_for(needs)]
        return max([self._pause_left(needs), *delays])

    def reserve(self, needs: Sequence[Rate]) -> Slot | None:
        """Keep a place for a call that will finish a message, or None if there is none."""
        windows = [each for each in self._windows_for(needs) if each.seconds >= _RESERVED_SECONDS]
        return None if any(each.delay(leave=each.waiting) for each in windows) else Slot(windows)

    def fair_interval(self, needs: Sequence[Rate], updater: int) -> float:
        """The time between one reply's updates at which everyone's fit into the budget."""
        return max((each.fair_interval(updater) for each in self._windows_for(needs)), default=0)

    def leave(self, needs: Sequence[Rate], updater: int) -> None:
        for window in self._windows_for(needs):
            window.updaters.pop(updater, None)

    async def pause(self, scope: str, seconds: float) -> None:
        until = self._pauses[scope] = max(time.time() + seconds, self._pauses.get(scope, 0))
        with suppress(StoreUnavailable):
            await self._database.run(lambda sql: rates.pause(sql, self._account, scope, until))

    async def load_pauses(self) -> None:
        self.adopt(await self._database.run(rates.pauses))

    def adopt(self, pauses: Sequence[rates.Pause]) -> None:
        """Keep to the waits that another node, or an earlier life of this one, was given."""
        for account, scope, until in pauses:
            if account == self._account:
                self._pauses[scope] = max(until, self._pauses.get(scope, 0))

    def _pause_left(self, needs: Sequence[Rate]) -> float:
        if not self._pauses:
            return 0
        scopes = (WHOLE_ACCOUNT, *(rate.scope for rate in needs))
        return max(0, max(self._pauses.get(scope, 0) for scope in scopes) - time.time())

    def _windows_for(self, needs: Sequence[Rate]) -> list[Window]:
        if len(self._windows) > self._tidy_above:
            self._forget_idle()
        windows = []
        for rate in needs:
            if rate.count is None:
                continue
            if (window := self._windows.get((rate.scope, rate.seconds))) is None:
                count = max(1, int(rate.count * self._scale)) if rate.account_wide else rate.count
                window = Window(
                    f"{self._account} {rate.scope} {rate.seconds:g}", count, rate.seconds
                )
                self._windows[rate.scope, rate.seconds] = window
            windows.append(window)
        return windows

    def _forget_idle(self) -> None:
        self._windows = {
            key: window
            for key, window in self._windows.items()
            if window.waiting or window.free() < window.count
        }
        self._pauses = {scope: end for scope, end in self._pauses.items() if end > time.time()}
        self._tidy_above = 2 * len(self._windows) + 1000

    @staticmethod
    async def _wait_for(window: Window) -> None:
        window.waiting += 1
        try:
            async with window.queue:
                while delay := window.delay():
                    await asyncio.sleep(delay)
        finally:
            window.waiting -= 1

    async def _draw(self, windows: Sequence[Window]) -> Slot | None:
        """Take a slot, if the ledger agrees that other nodes have left room for it."""
        slot = Slot(windows)
        try:
            for window in windows:
                stored = self._database.shared or window.seconds > _UNSTORED_SECONDS
                if stored and not await self._from_stock(window):
                    slot.end(used=False)
                    return None
        except BaseException:
            slot.end(used=False)
            raise
        return slot

    async def _from_stock(self, window: Window) -> bool:
        # Not a lock, which would let only one call through in each round of the event loop.
        while not window.drawn.is_set():
            await window.drawn.wait()
        if not window.stock or time.monotonic() >= window.stock_until:
            window.drawn.clear()
            try:
                await self._restock(window)
            except StoreUnavailable:
                if not self._database.shared:
                    return True  # Answers go on, within what this node has counted itself.
                await asyncio.sleep(_STORE_AWAY_SECONDS)
                return False
            finally:
                window.drawn.set()
        if not window.stock:
            return False
        window.stock -= 1
        return True

    async def _restock(self, window: Window) -> None:
        now = time.monotonic()
        # A block that ran out early doubles, and one that went stale shrinks to its use.
        wanted = 2 * window.block if now < window.stock_until else window.block - window.stock
        wanted = max(1, min(wanted, window.count // 20))
        good_for = max(window.seconds / 60, min(1, window.seconds / 4))
        room = window.free() + window.used_elsewhere() + 1
        seconds = 2 * good_for + window.seconds
        window.elsewhere = await self._database.run(
            lambda sql: rates.draw(sql, window.name, self._node, wanted, room, seconds), urgent=True
        )
        window.block = window.stock = window.elsewhere.granted
        window.stock_until = now + good_for
