"""Settle a conversation's open prompts. Only its own lane does, so no two answers race."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

from adapters.contract.errors import Permanent
from adapters.contract.inbound import Message, Sender
from adapters.markdown import literal
from gateway import wording
from gateway.approvals.asking import Asking, pending_of
from gateway.approvals.closing import expiry_job
from gateway.approvals.drawing import outcome_of, summary
from gateway.approvals.presenter import Presenter
from gateway.approvals.reading import Given, read_typed
from gateway.queue.job import SetAside
from gateway.reply.busy import clear_status
from gateway.reply.line import Line
from gateway.store import conversations, jobs
from gateway.store.conversations import ConversationState
from gateway.store.database import Transaction
from gateway.turns.commands import command_in
from gateway.turns.intake import notice_job
from gateway.turns.notices import tell
from gateway.turns.services import Services
from gateway.turns.turn import CHECKPOINT, Turn
from runtime.errors import InvalidAnswer

# Platforms round their times, and their clocks drift from ours.
_CLOCK_SLACK_SECONDS = 2
# No platform delivers later, so an older time is not the time of writing.
_LATEST_DELIVERY_SECONDS = 8 * 86_400
_NOT_ADMITTED = (
    "The person who asked is no longer on this bot's allow list, so nothing has changed."
)


class Desk:
    def __init__(self, services: Services, line: Line) -> None:
        self._services = services
        self._approvals = services.chat.approvals
        self._line = line
        self._account = line.account
        self._presenter = Presenter(line)

    async def take_message(
        self, message: Message, state: ConversationState, album: Sequence[int]
    ) -> Turn | None:
        """A message that meets open prompts answers them, withdraws them or waits behind them.

        `album` are the jobs of the other messages that were sent with it.
        """
        row, state.speaker = self._line.job.row, message.sender.id
        await self._line.job.run(lambda sql: conversations.put(sql, row.account, row.lane, state))
        askings = await self.askings(state)
        pending = pending_of(askings)
        if _was_taken(message.key, askings):
            return await self._go_on(state, message.sender)
        if not pending or has_expired(pending):
            await self.withdraw(state, "expired")
            raise SetAside("waiting")
        seen = [each for each in pending if self._had_seen(message, each)]
        unseen = not seen and any(each.shown.shown_at for each in pending)
        if unseen or not self._account.may_answer(message.sender, pending[0].asked.requester):
            await self._hold(message, state, pending[0], album)
            raise SetAside("held")
        platform, typed = self._account.platform, None
        command = command_in(message, platform, self._account.router.names)
        try:
            if seen and not message.attachments and not command:
                typed = read_typed(
                    message.text, seen, self._line.chat, first_line_only=platform.signs_messages
                )
            if typed:
                return await self.take_answer(*typed, message.sender, message.key, state)
        except InvalidAnswer as error:
            await tell(self._line, literal(str(error)))
            return None
        await self.withdraw(state, "cancelled", message.sender, wholly=bool(command))
        # Back in line, behind the messages that were held before it.
        raise SetAside("waiting")

    async def take_answer(
        self, asking: Asking, given: Given, by: Sender, key: str, state: ConversationState
    ) -> Turn | None:
        """Returns the turn that resumes the agent, once nothing more is open."""
        asked, shown = asking.asked, asking.shown
        if not self._account.admits(shown.requester, state.conversation):
            raise InvalidAnswer(_NOT_ADMITTED)
        values = shown.given | given.values
        if not given.verdict and len(values) < len(asked.question.fields):
            await self._presenter.close(asking, summary(asked.question.fields, given.values))
            shown.given, shown.given_with, shown.step = values, key, shown.step + 1
            await asking.save(self._account)
            return await self._go_on(state, by)
        filled = None if given.verdict else {n: v for n, v in values.items() if v is not None}
        status = given.verdict or "answered"
        if await self._approvals.decide(asked.id, status, by=by.id, values=filled, key=key):
            return await self._go_on(state, by)
        return None

    async def take_again(self, key: str, by: Sender, state: ConversationState) -> Turn | None:
        """Go on with an answer that an earlier attempt of the job had already recorded."""
        taken = _was_taken(key, await self.askings(state))
        return await self._go_on(state, by) if taken else None

    async def withdraw(
        self,
        state: ConversationState,
        status: Literal["expired", "cancelled"],
        by: Sender | None = None,
        *,
        wholly: bool = False,
    ) -> None:
        """The agent learns of it with the next question, as a denial.

        `wholly` also takes back what was already granted, for when no question follows now.
        """
        await self._approvals.close(state.paused_session, status, by=by.id if by else "")
        askings = await self.askings(state)
        await self._close_settled(askings, by)
        if wholly and any(each.asked.granted for each in askings):
            await self._approvals.consume(state.paused_session, "")
        await clear_status(self._line)
        await self._line.job.run(lambda sql: self._end_pause(state, sql))

    async def askings(self, state: ConversationState) -> list[Asking]:
        loaded = [
            await Asking.load(self._account, asked)
            for asked in await self._approvals.open(state.paused_session)
        ]
        return [asking for asking in loaded if asking]

    async def _go_on(self, state: ConversationState, by: Sender) -> Turn | None:
        askings = await self.askings(state)
        decisions = await self._close_settled(askings, by)
        if pending := pending_of(askings):
            with suppress(Permanent):
                await self._presenter.show(pending)
            return None
        first = askings[0]
        turn = Turn(
            conversation=self._line.conversation,
            requester=first.shown.requester,
            agent=first.shown.agent,
            session_id=first.asked.session_id,
            decisions=decisions,
        )
        await self._line.job.save(CHECKPOINT, turn, lambda sql: self._end_pause(state, sql))
        return turn

    async def _close_settled(self, askings: Sequence[Asking], by: Sender | None) -> list[str]:
        """Returns the outcomes that the prompts themselves cannot show."""
        by = by and await self._account.describe(by)
        unshown = []
        for asking in askings:
            asked, shown = asking.asked, asking.shown
            if asked.status == "pending" or shown.closed:
                continue
            names = {each.id: each.name for each in (shown.requester, by) if each and each.name}
            decider = asked.decided_by or ""
            outcome = outcome_of(asked, names.get(decider, decider))
            if await self._presenter.close(asking, outcome):
                shown.closed = True
                await asking.save(self._account)
            else:
                tool = asked.question.tool_name
                unshown.append(literal(f"{outcome}: {tool}" if tool else f"{outcome}."))
        return unshown

    def _end_pause(self, state: ConversationState, sql: Transaction) -> None:
        row = self._line.job.row
        conversations.put(
            sql,
            row.account,
            row.lane,
            state.model_copy(update={"paused_session": "", "speaker": ""}),
        )
        jobs.release_held(sql, row.lane)

    def _had_seen(self, message: Message, asking: Asking) -> bool:
        """A "yes" that was written before the prompt appeared is no answer to it."""
        written_at = self._line.job.row.received_at
        if written_at - message.sent_at < _LATEST_DELIVERY_SECONDS:
            written_at = min(written_at, message.sent_at + _CLOCK_SLACK_SECONDS)
        return 0 < asking.shown.shown_at <= written_at

    async def _hold(
        self, message: Message, state: ConversationState, first: Asking, album: Sequence[int]
    ) -> None:
        for job in album:
            await self._line.job.run(partial(jobs.set_aside, job=job, state="held"))
        deadline = time.time() + self._services.settings.prompt_waited_seconds
        if deadline < first.asked.expires_at:
            await self._services.workers.add(expiry_job(self._line, first.asked, deadline))
            await self._approvals.shorten(state.paused_session, deadline)
        requester = first.shown.requester
        if not self._account.may_answer(message.sender, requester.id):
            approvers = self._account.settings.approvers
            who = "an approver" if approvers else requester.name or requester.id
            key = f"{first.asked.pause_id} {message.sender.id}"
            notice = notice_job(self._account, key, message.conversation, wording.waiting_for(who))
            await self._services.workers.add(notice)


def has_expired(askings: Sequence[Asking]) -> bool:
    return any(each.asked.expires_at <= time.time() for each in pending_of(askings))


def _was_taken(key: str, askings: Sequence[Asking]) -> bool:
    return any(key in (each.asked.decision_key, each.shown.given_with) for each in askings)
