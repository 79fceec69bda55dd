"""The handler of a conversation's messages: a command, an answer to a prompt, context or a turn."""

from functools import partial

from adapters.contract.inbound import Message
from gateway import wording
from gateway.approvals.desk import Desk
from gateway.queue.job import Job, SetAside
from gateway.reply.line import Line
from gateway.routing import choosing
from gateway.routing.router import Offer
from gateway.store import conversations, jobs
from gateway.store.conversations import ConversationState
from gateway.store.database import Transaction
from gateway.turns import gathering
from gateway.turns.answering import Answering, apologise
from gateway.turns.beginning import begin
from gateway.turns.commands import CHOOSING, COMMANDS, Command, command_in
from gateway.turns.notices import tell
from gateway.turns.services import ChatHandler
from gateway.turns.turn import CHECKPOINT, Turn


class MessageHandler(ChatHandler):
    async def handle(self, job: Job) -> None:
        if turn := job.saved(CHECKPOINT, Turn) or await self._decide(job):
            line = await self._services.line(job, turn.conversation)
            await Answering(self._services, line, turn).answer()

    async def give_up(self, job: Job) -> None:
        message = Message.model_validate_json(job.row.body)
        await apologise(await self._services.line(job, message.conversation))

    async def _decide(self, job: Job) -> Turn | None:
        message = Message.model_validate_json(job.row.body)
        line = await self._services.line(job, message.conversation)
        account = line.account
        state, queued = await job.run(partial(_look, line, message))
        if message.album:
            queued = await gathering.await_album(line, message)
        album = {row.id: each for row, each in queued if each.album and each.album == message.album}
        if not any(gathering.is_for_the_bot(each, state) for each in (message, *album.values())):
            raise SetAside("context")
        offer = account.router.offer(message)
        command = command_in(message, account.platform, account.router.names)
        if command and (words := _mere_answer(command, line, offer, offer.agent(state.agent))):
            await tell(line, words)
            return None
        if state.paused_session:
            return await Desk(self._services, line).take_message(message, state, list(album))
        if command:
            return await self._obey(command, line, message, state)
        followers = gathering.same_turn(line, message, queued)
        messages = [message, *(each for _, each in followers)]
        merged = [row.id for row, _ in followers]
        return await begin(self._services, line, state, messages, merged=merged)

    async def _obey(
        self, command: Command, line: Line, message: Message, state: ConversationState
    ) -> Turn | None:
        if command.name == "retry":
            return await self._retry(line, message, state)
        row = line.job.row
        state.to_retry, state.resumable, state.requester = [], None, message.sender.id
        if command.name == "use":
            state.agent, words = command.argument, choosing.confirmation(command.argument)
        else:
            state.generation, state.heard_until, state.unheard = row.id, message.sent_at, []
            words = wording.NEW_CONVERSATION

        def change(sql: Transaction) -> None:
            conversations.put(sql, row.account, row.lane, state)
            if command.name == "use":
                choosing.keep_choice(sql, row.account, message, state.agent)
            else:
                jobs.drop_context(sql, row.lane, row.id)

        await line.job.run(change)
        await tell(line, words)
        return None

    async def _retry(self, line: Line, message: Message, state: ConversationState) -> Turn | None:
        earlier = state.resumable.messages if state.resumable else state.to_retry
        if not earlier or earlier[0].sender.id != message.sender.id:
            await tell(line, wording.NOTHING_TO_RETRY)
            return None
        update = {key: getattr(message, key) for key in ("conversation", "sender", "sent_at")}
        again = [each.model_copy(update=update) for each in earlier]
        turn_id = state.resumable.turn_id if state.resumable else ""
        return await begin(self._services, line, state, again, turn_id=turn_id)


def _look(
    line: Line, message: Message, sql: Transaction
) -> tuple[ConversationState, gathering.Queued]:
    row = line.job.row
    if not (state := conversations.get(sql, row.lane)):
        state = ConversationState(conversation=message.conversation)
        if len(line.account.router.agents) > 1:
            state.agent = choosing.inherited_choice(sql, row.account, message)
    return state, gathering.look_ahead(row, sql)


def _mere_answer(command: Command, line: Line, offer: Offer, current: str) -> str:
    """The words for a command that changes nothing, and so leaves an open prompt open."""
    account = line.account
    match command:
        case Command("help"):
            commands = COMMANDS | CHOOSING if len(offer.agents) > 1 else COMMANDS
            return wording.help_text(account.platform, commands)
        case Command("agents"):
            return choosing.listing(account, offer, current)
        case Command("use", wanted) if wanted not in offer.permitted:
            return choosing.refusal(account, offer, wanted, current)
    return ""
