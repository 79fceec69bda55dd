"""Make a turn of some messages: with its agent and its context, if the sender may have one."""

import logging
import time
import uuid
from collections.abc import Sequence
from functools import partial

from adapters.contract.inbound import Message
from gateway.queue.job import Failed
from gateway.reply.line import Line
from gateway.routing import choosing
from gateway.store import conversations, jobs, participants
from gateway.store.conversations import ConversationState, Resumable
from gateway.store.database import Transaction
from gateway.turns import gathering
from gateway.turns.notices import tell
from gateway.turns.services import Services
from gateway.turns.turn import CHECKPOINT, Turn

log = logging.getLogger(__name__)


async def begin(
    services: Services,
    line: Line,
    state: ConversationState,
    messages: list[Message],
    *,
    merged: Sequence[int] = (),
    turn_id: str = "",
) -> Turn | None:
    """`merged` are the later messages' jobs. `turn_id` is that of a turn to go on with."""
    job, account, first, last = line.job, line.account, messages[0], messages[-1]
    row = job.row
    if not _within_caps(services, line, state, first):
        # A dead letter, since the sender may be a person after all.
        raise Failed("not answered: so many turns look like a loop between robots")
    offer = account.router.offer(first)
    if (agent := offer.agent(state.agent)) not in offer.permitted:
        log.warning("Refused %r, who is not among the users of agent %s", first.sender.id, agent)
        # The refusal counts towards the caps, or a robot could answer it for ever.
        await job.run(lambda sql: conversations.put(sql, row.account, row.lane, state))
        await tell(line, choosing.refusal(account, offer, agent, agent))
        return None
    stored, context = [], []
    if first.conversation.kind != "direct":
        stored = await job.run(partial(gathering.stored_context, row.lane))
        context = await gathering.context_for(line, first, stored, state)
    turn = Turn(
        id=turn_id or str(uuid.uuid4()),
        conversation=last.conversation,
        requester=await account.describe(first.sender),
        agent=agent,
        session_id=f"chat {row.lane} {state.generation} {agent}",
        messages=messages,
        context=context,
    )
    state.conversation, state.requester, state.to_retry = last.conversation, first.sender.id, []
    state.heard_until = max(each.sent_at for each in (*messages, *context))
    state.unheard = []
    resumable = services.chat.agent(agent).runner.keeps_progress
    state.resumable = Resumable(turn_id=turn.id, messages=messages) if resumable else None

    def take(sql: Transaction) -> None:
        conversations.put(sql, row.account, row.lane, state)
        participants.record(sql, row.lane, [turn.requester, *(each.sender for each in context)])
        for follower in merged:
            jobs.finish(sql, follower)
        if stored:
            jobs.drop_context(sql, row.lane, stored[-1].id)

    await job.save(CHECKPOINT, turn, take)
    return turn


def _within_caps(
    services: Services, line: Line, state: ConversationState, message: Message
) -> bool:
    state.bot_turns = state.bot_turns + 1 if message.sender.is_bot else 0
    if (cap := line.account.platform.turns_per_hour) is not None:
        now = time.time()
        state.recent_turns = [*(at for at in state.recent_turns if at > now - 3600), now]
        if len(state.recent_turns) > cap:
            return False
    return state.bot_turns <= services.settings.max_bot_turns
