"""Store what arrives, before it is acknowledged: admitted, within limits, and in the right lane."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import BaseModel

from adapters.contract.inbound import Click, Conversation, Event, Message, Receipt, Reference, Stop
from gateway import wording
from gateway.accounts import Account, receipt_key
from gateway.config import allow_setting
from gateway.queue.workers import Workers, signals_of
from gateway.settings import Settings
from gateway.store import conversations, jobs, memory
from gateway.store.database import Database, Transaction
from gateway.store.jobs import NewJob
from gateway.turns.commands import command_in

log = logging.getLogger(__name__)
_DAY = 86_400


class Notice(BaseModel):
    conversation: Conversation
    text: str


def notice_job(account: Account, key: str, conversation: Conversation, text: str) -> NewJob:
    """Notices have a lane of their own, so that they wait for no run and hold up no stop."""
    body = Notice(conversation=conversation, text=text).model_dump_json()
    lane = f"{account.lane(conversation.id)} notices"
    return NewJob(account.name, f"notice {key}", lane, "notice", body)


class Intake:
    def __init__(self, database: Database, workers: Workers, settings: Settings) -> None:
        self._database = database
        self._workers = workers
        self._settings = settings

    async def accept(self, account: Account, events: Sequence[Event]) -> None:
        def store(sql: Transaction) -> _Batch:
            batch = _Batch(sql, account, self._settings)
            for event in events:
                batch.add(event)
            return batch

        batch = await self._database.run(store, urgent=True)
        for write_log in batch.logs:
            write_log()
        await self._workers.announce(batch.lanes)


@dataclass
class _Batch:
    """One transaction's events. Waking and logging wait until it has been committed."""

    sql: Transaction
    account: Account
    settings: Settings
    lanes: list[str] = field(default_factory=list)
    logs: list[Callable[[], None]] = field(default_factory=list)

    def add(self, event: Event) -> None:
        if isinstance(event, Message) and not event.addressed and self._is_invited(event):
            event = event.model_copy(update={"addressed": True})
        job = NewJob(self.account.name, event.key, "", event.type, event.model_dump_json())
        match event:
            case Message():
                self._add_message(event, replace(job, sender=event.sender.id))
            case Click() | Stop():
                self._add_signal(event, job)
            case Reference():
                self._store(replace(job, lane=f"{self.account.lane(event.lane)} references"))
            case Receipt():
                self._add_receipt(event, job)

    def _is_invited(self, message: Message) -> bool:
        """A route can lift the need for a mention, but a stranger's talk earns no refusal."""
        account = self.account
        admitted = account.admits(message.sender, message.conversation)
        return admitted and account.router.is_invited(message)

    def _store(self, job: NewJob) -> bool:
        is_new = jobs.add(self.sql, job)
        if is_new and job.state == "waiting":
            self.lanes.append(job.lane)
        return is_new

    def _add_signal(self, event: Click | Stop, job: NewJob) -> None:
        sender = event.sender.id if event.sender else ""
        place = event.conversation.id if event.conversation else sender
        self._store(replace(job, lane=signals_of(self.account.lane(place)), sender=sender))

    def _add_receipt(self, receipt: Receipt, job: NewJob) -> None:
        if not receipt.error:
            if receipt.tag:
                key = receipt_key(receipt.tag)
                memory.remember(self.sql, job.account, key, receipt.message_id, _DAY)
            return
        error = f"message {receipt.message_id} was not delivered: {receipt.error}"
        if self._store(
            replace(job, lane=self.account.lane("receipts"), state="failed", error=error)
        ):
            self.logs.append(partial(log.error, "%s: %s", job.account, error))

    def _add_message(self, message: Message, job: NewJob) -> None:
        account, sender = self.account, message.sender
        job = replace(job, lane=account.lane(message.conversation.id))
        may_prompt = not sender.is_bot or (account.settings.allow_bots and message.addressed)
        admitted = account.admits(sender, message.conversation)
        command = command_in(message, account.platform, account.router.names)
        if may_prompt and message.addressed and not admitted:
            return self._refuse(message, job)
        if not (may_prompt and admitted):
            return self._add_context(message, job)
        if not (message.addressed or message.album or self._may_follow_up(message, job)):
            return self._add_context(message, job)
        if command and command.name == "stop":
            stop = Stop(key=message.key, conversation=message.conversation, sender=sender)
            kind = "stop command" if message.addressed else "stop"
            return self._add_signal(stop, replace(job, kind=kind, body=stop.model_dump_json()))
        waiting, recent = jobs.load(self.sql, account.name, job.lane, sender.id)
        if waiting >= self.settings.max_waiting or recent >= self.settings.max_per_minute:
            return self._turn_away(message, job)
        self._store(job)
        return None

    def _turn_away(self, message: Message, job: NewJob) -> None:
        # By sender alone: a notice in each flooded thread would use up the account's budget.
        flood = f"gateway flood {job.sender}"
        is_new = self._store(replace(job, state="done", body="", error="past a limit"))
        if is_new and memory.first_in(self.sql, job.account, flood, 60):
            self.logs.append(partial(log.warning, "%s: too many messages", job.lane))
            self._store(notice_job(self.account, job.key, message.conversation, wording.TOO_MANY))

    def _may_follow_up(self, message: Message, job: NewJob) -> bool:
        """Only the worker can tell for certain, since earlier messages may still be waiting."""
        if message.conversation.kind != "thread":
            return False
        state = conversations.get(self.sql, job.lane)
        if state and job.sender in (state.requester, state.speaker):
            return True
        ahead = jobs.upcoming(self.sql, job.lane, self.settings.max_waiting)
        return any(row.sender == job.sender for row in ahead)

    def _is_joined(self, lane: str) -> bool:
        return bool(conversations.get(self.sql, lane) or jobs.upcoming(self.sql, lane, 1))

    def _add_context(self, message: Message, job: NewJob) -> None:
        """What the platform can tell us later is kept only where the agent takes part."""
        if message.conversation.kind == "direct":
            return
        if not self.account.adapter.has_history(message) or self._is_joined(job.lane):
            self._store(replace(job, state="context"))

    def _refuse(self, message: Message, job: NewJob) -> None:
        account, sender = self.account, message.sender.id
        if not self._store(replace(job, state="done", body="", error="not allowed")):
            return
        line = allow_setting(account.name, account.platform, [*account.settings.allow, sender])
        self.logs.append(partial(log.warning, "Refused %r. To admit them, set %r", sender, line))
        if account.platform.tells_refused and memory.first_in(
            self.sql, account.name, f"gateway refused {sender}", _DAY
        ):
            self._store(notice_job(account, job.key, message.conversation, wording.refused(sender)))
