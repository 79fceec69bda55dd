"""Decide which waiting messages make up the next turn, and what is only context."""

import asyncio
import time
from functools import partial
from itertools import takewhile

from adapters.contract.chat import Operation
from adapters.contract.inbound import Message
from gateway.queue.workers import signals_of
from gateway.reply.line import Line
from gateway.store import jobs
from gateway.store.conversations import ConversationState
from gateway.store.database import Transaction
from gateway.store.jobs import JobRow
from gateway.turns.commands import command_in

# An album has no end marker, so it is whole once nothing has been added for this long.
_ALBUM_SECONDS = 1
_LONGEST_ALBUM_SECONDS = 10
_MAX_MESSAGES = 100
_MAX_CONTEXT = 50

Queued = list[tuple[JobRow, Message]]


def is_for_the_bot(message: Message, state: ConversationState | None) -> bool:
    if message.addressed:
        return True
    follows_up = message.conversation.kind == "thread" and not message.mentions_others
    return follows_up and state is not None and state.last_addressed_by == message.sender.id


def look_ahead(running: JobRow, sql: Transaction) -> Queued:
    """The messages right behind the running one. A stop between them keeps them apart."""
    rows = [
        row for row in jobs.upcoming(sql, running.lane, _MAX_MESSAGES) if row.state != "running"
    ]
    stop = jobs.first_stop(sql, signals_of(running.lane), running.id) if rows else None
    ahead = takewhile(lambda row: row.kind == "message" and not (stop and row.id > stop), rows)
    return [(row, Message.model_validate_json(row.body)) for row in ahead]


async def await_album(line: Line, first: Message) -> Queued:
    job = line.job
    while True:
        queued = await job.run(partial(look_ahead, job.row))
        arrivals = [row.received_at for row, each in queued if each.album == first.album]
        latest = min(
            max([job.row.received_at, *arrivals]), job.row.received_at + _LONGEST_ALBUM_SECONDS
        )
        if (wait := latest + _ALBUM_SECONDS - time.time()) <= 0:
            return queued
        await asyncio.sleep(wait)


def same_turn(line: Line, first: Message, queued: Queued) -> Queued:
    """The first message's album, and whatever else its sender went on to say to the bot."""
    state = ConversationState(conversation=first.conversation, requester=first.sender.id)
    taken, unbroken = [], True
    for row, message in queued:
        own = message.sender.id == first.sender.id
        if own and first.album and message.album == first.album:
            taken.append((row, message))
            continue
        unbroken = (
            unbroken
            and own
            and not message.album
            and is_for_the_bot(message, state)
            and not command_in(message, line.account.platform, line.account.router.names)
        )
        if unbroken:
            taken.append((row, message))
    return taken


def stored_context(lane: str, sql: Transaction) -> list[JobRow]:
    return jobs.context(sql, lane, _MAX_CONTEXT)


async def context_for(
    line: Line, first: Message, stored: list[JobRow], state: ConversationState
) -> list[Message]:
    """What was said since the last turn, from our own records and the platform's, each once."""
    adapter = line.account.adapter
    said = [*state.unheard, *(Message.model_validate_json(row.body) for row in stored)]
    if adapter.has_history(first):
        history = await line.briefly(
            Operation.READ, lambda: adapter.history(first, state.heard_until)
        )
        said += history or ()
    latest = sorted({each.key: each for each in said}.values(), key=lambda each: each.sent_at)
    latest = latest[-_MAX_CONTEXT:]
    senders = {each.sender.id: each.sender for each in latest}
    named = {
        each.id: each
        for each in await asyncio.gather(*map(line.account.describe, senders.values()))
    }
    return [each.model_copy(update={"sender": named[each.sender.id]}) for each in latest]
