"""Messages that an agent sends unasked: jobs in their conversation's lane, for the reply engine."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from adapters.contract.errors import Permanent
from gateway.api import MESSAGE_KIND
from gateway.api.attachments import store_files
from gateway.api.errors import Refusal
from gateway.queue.job import Failed, Handler, Job
from gateway.reply import delivery
from gateway.reply.answer import Answer
from gateway.reply.record import Record
from gateway.store import conversations, jobs
from gateway.store.database import Database, Transaction
from gateway.store.jobs import NewJob
from gateway.store.opening import open_files
from gateway.turns.services import Services
from runtime.files import File


class Receipt(BaseModel):
    message_id: str
    status: Literal["QUEUED", "DELIVERED", "FAILED"]
    error: str | None = None


class _Message(BaseModel):
    text: str
    owner: str
    file_ids: list[str]


class Outbox(Handler):
    def __init__(self, services: Services, database: Database) -> None:
        self._services = services
        self._database = database
        self._files = open_files(services.settings, database)

    async def send(
        self, account_name: str, conversation_id: str, key: str, text: str, files: Sequence[File]
    ) -> Receipt:
        services, settings = self._services, self._services.settings
        if not (account := services.accounts.get(account_name)):
            raise Refusal(404, f"account: not one of {', '.join(services.accounts) or 'none'}.")
        if len(text) > settings.max_answer_characters:
            raise Refusal(413, f"text: over {settings.max_answer_characters} characters.")
        lane = account.lane(conversation_id)
        message_id = hashlib.sha256(ascii((lane, key)).encode()).hexdigest()[:32]
        job_key = f"{MESSAGE_KIND} {message_id}"

        def admit(sql: Transaction) -> Receipt | None:
            if known := _receipt(sql, account.name, message_id):
                return known
            if not conversations.get(sql, lane):
                raise Refusal(404, "conversation_id: nobody has spoken to the bot there.")
            if jobs.load(sql, account.name, lane, "")[0] >= settings.max_waiting:
                raise Refusal(429, f"{settings.max_waiting} messages are already waiting there.")
            return None

        if known := await self._database.run(admit):
            return known
        services.workers.require_broker()
        stored = await store_files(services, job_key, files)
        body = _Message(text=text, owner=job_key, file_ids=[each.attachment_id for each in stored])
        job = NewJob(account.name, job_key, lane, MESSAGE_KIND, body.model_dump_json())
        await self._database.run(lambda sql: admit(sql) or jobs.add(sql, job))
        services.workers.wake(lane)
        return Receipt(message_id=message_id, status="QUEUED")

    async def receipt(self, message_id: str) -> Receipt:
        def find(sql: Transaction) -> Receipt | None:
            found = (_receipt(sql, account, message_id) for account in self._services.accounts)
            return next(filter(None, found), None)

        if not (receipt := await self._database.run(find)):
            raise Refusal(404, "No message has this message_id.")
        return receipt

    async def handle(self, job: Job) -> None:
        message = _Message.model_validate_json(job.row.body)
        if not (state := await job.run(lambda sql: conversations.get(sql, job.row.lane))):
            await self._files.erase(message.owner)
            raise Failed("its conversation has been erased")
        answer = Answer.of(message.text)
        for file_id in message.file_ids:
            answer.files += filter(None, [await self._files.get(file_id)])
        line = await self._services.line(job, state.conversation)
        try:
            await delivery.Delivery(line, answer).deliver()
        except Permanent as error:
            raise Failed(f"undeliverable: {error}") from None
        if (record := job.saved(delivery.CHECKPOINT, Record)) and record.refused_files:
            raise Failed("the platform did not take one of its files")
        if message.file_ids:
            await self._files.erase(message.owner)


def _receipt(sql: Transaction, account: str, message_id: str) -> Receipt | None:
    row = sql(
        "SELECT id, state FROM jobs WHERE account = :account AND key = :key",
        account=account,
        key=f"{MESSAGE_KIND} {message_id}",
    ).first()
    if not row:
        return None
    if row.state == "failed":
        error = f"The message was not delivered whole. (Reference TL-{row.id})"
        return Receipt(message_id=message_id, status="FAILED", error=error)
    return Receipt(message_id=message_id, status="DELIVERED" if row.state == "done" else "QUEUED")
