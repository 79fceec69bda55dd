"""The handler of a conversation's messages: a command, an answer to a prompt, context or a turn."""

import logging
import time
from functools import partial

from adapters.contract.inbound import Message
from gateway import wording
from gateway.approvals.desk import Desk
from gateway.queue.job import Job, SetAside
from gateway.reply.line import Line
from gateway.store import conversations, jobs, participants
from gateway.store.conversations import ConversationState
from gateway.store.database import Transaction
from gateway.turns import gathering
from gateway.turns.answering import Answering, apologise
from gateway.turns.commands import COMMANDS, Command, command_in
from gateway.turns.notices import tell
from gateway.turns.services import ChatHandler
from gateway.turns.turn import CHECKPOINT, Turn

log = logging.getLogger(__name__)


class MessageHandler(ChatHandler):
    async def handle(self, job: Job) -> None:
        if turn := job.saved(CHECKPOINT, Turn) or await self._decide(job):
            line = await self._services.line(job, turn.conversation)
            await Answering(self._services, line, turn).answer()

    async def give_up(self, job: Job) -> None:
        message = Message.model_validate_json(job.row.body)
        await apologise(await self._services.line(job, message.conversation))

    async def _decide(self, job: Job) -> Turn | None:
        message, lane = Message.model_validate_json(job.row.body), job.row.lane
        line = await self._services.line(job, message.conversation)
        known, queued = await job.run(
            lambda sql: (conversations.get(sql, lane), gathering.look_ahead(lane, sql))
        )
        if message.album:
            queued = await gathering.await_album(line, message)
        album = [each for _, each in queued if message.album and each.album == message.album]
        if not any(gathering.is_for_the_bot(each, known) for each in (message, *album)):
            raise SetAside("context")
        state = known or ConversationState(conversation=message.conversation)
        command = command_in(message, line.account.platform)
        if command and command.name == "help":
            await tell(line, wording.help_text(line.account.platform, COMMANDS))
            return None
        if state.paused_session:
            return await Desk(self._services, line).take_message(message, state)
        if command:
            return await self._obey(command, line, message, state)
        followers = gathering.same_turn(line, message, queued)
        messages = [message, *(each for _, each in followers)]
        return await self._begin(line, state, messages, [row.id for row, _ in followers])

    async def _obey(
        self, command: Command, line: Line, message: Message, state: ConversationState
    ) -> Turn | None:
        row = line.job.row
        if command.name == "retry":
            if not state.to_retry or state.to_retry[0].sender.id != message.sender.id:
                await tell(line, wording.NOTHING_TO_RETRY)
                return None
            update = {"conversation": message.conversation, "sent_at": message.sent_at}
            again = [each.model_copy(update=update) for each in state.to_retry]
            return await self._begin(line, state, again, [])
        state.generation, state.to_retry = row.id, []
        state.requester, state.heard_until = message.sender.id, message.sent_at

        def start_again(sql: Transaction) -> None:
            conversations.put(sql, row.account, row.lane, state)
            jobs.drop_context(sql, row.lane, row.id)

        await line.job.run(start_again)
        await tell(line, wording.NEW_CONVERSATION)
        return None

    async def _begin(
        self, line: Line, state: ConversationState, messages: list[Message], merged: list[int]
    ) -> Turn | None:
        job, first, last = line.job, messages[0], messages[-1]
        row = job.row
        if not self._within_caps(line, state, first):
            log.warning("%s: not answered, since it looks like a loop between robots", row.lane)
            return None
        stored, context = [], []
        if first.conversation.kind != "direct":
            stored = await job.run(partial(gathering.stored_context, row.lane))
            context = await gathering.context_for(line, first, stored, state.heard_until)
        agent = self._services.chat.agent(None).name
        turn = Turn(
            conversation=last.conversation,
            requester=await line.account.describe(first.sender),
            agent=agent,
            session_id=f"chat {row.lane} {state.generation} {agent}",
            messages=messages,
            context=context,
        )
        state.conversation, state.requester, state.to_retry = last.conversation, first.sender.id, []
        state.heard_until = max(each.sent_at for each in (*messages, *context))
        state.clock_offset = row.received_at - first.sent_at

        def take(sql: Transaction) -> None:
            conversations.put(sql, row.account, row.lane, state)
            senders = [turn.requester, *(each.sender for each in context)]
            participants.record(sql, row.lane, senders)
            for follower in merged:
                jobs.finish(sql, follower)
            if stored:
                jobs.drop_context(sql, row.lane, stored[-1].id)

        await job.save(CHECKPOINT, turn, take)
        return turn

    def _within_caps(self, line: Line, state: ConversationState, message: Message) -> bool:
        state.bot_turns = state.bot_turns + 1 if message.sender.is_bot else 0
        if (cap := line.account.platform.turns_per_hour) is not None:
            now = time.time()
            state.recent_turns = [*(at for at in state.recent_turns if at > now - 3600), now]
            if len(state.recent_turns) > cap:
                return False
        return state.bot_turns <= self._services.settings.max_bot_turns
