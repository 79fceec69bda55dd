"""The jobs behind a click and an expiry."""

import time
from functools import partial

from adapters.contract.chat import Operation
from adapters.contract.inbound import Click
from adapters.markdown import literal
from gateway import wording
from gateway.accounts import Account
from gateway.approvals.asking import OPEN, Asking, Token
from gateway.approvals.closing import Closing
from gateway.approvals.desk import Desk, has_expired
from gateway.approvals.drawing import whole_form
from gateway.approvals.reading import read_click
from gateway.queue.job import Job
from gateway.reply.line import Line
from gateway.store import conversations
from gateway.store.jobs import NewJob
from gateway.turns.answering import Answering, apologise
from gateway.turns.intake import notice_job
from gateway.turns.notices import tell
from gateway.turns.services import ChatHandler
from gateway.turns.turn import CHECKPOINT, Turn
from runtime.errors import InvalidAnswer

_UNKNOWN = "This button does not belong to an open prompt, so nothing has changed."


class ClickHandler(ChatHandler):
    """Runs at once, whatever the conversation is doing. It changes nothing but passes a sound
    click on to the conversation's lane."""

    async def handle(self, job: Job) -> None:
        click = Click.model_validate_json(job.row.body)
        account, token = await self._services.account(job), Token.parse(click.token)
        asked = await self._services.chat.approvals.get(token.asked_id)
        asking = asked and await Asking.load(account, asked)
        if not (conversation := click.conversation or (asking and asking.shown.conversation)):
            return
        line, refusal = Line(job, account, conversation), ""
        try:
            if not asking or asking.shown.conversation.id != conversation.id:
                raise InvalidAnswer(_UNKNOWN)
            _check(account, asking, token, click)
            if token.action == OPEN and (dialogs := line.chat.dialogs):
                form = whole_form(asking)
                await line.briefly(Operation.ACKNOWLEDGE, lambda: dialogs.open(click, form))
            else:
                read_click(asking, token.action, click)
                body = click.model_copy(update={"conversation": conversation}).model_dump_json()
                lane, key = account.lane(conversation.id), f"answer {click.key}"
                answer = NewJob(account.name, key, lane, "answer", body, click.sender.id, "urgent")
                await self._services.workers.add(answer)
        except InvalidAnswer as error:
            refusal = str(error)
        told = None
        if prompter := line.chat.prompter:
            acknowledge = partial(prompter.acknowledge, click, refusal)
            told = await line.briefly(Operation.ACKNOWLEDGE, acknowledge)
        if refusal and not told and (asking or account.admits(click.sender, conversation)):
            notice = notice_job(account, click.key, conversation, literal(refusal))
            await self._services.workers.add(notice)


def _check(account: Account, asking: Asking, token: Token, click: Click) -> None:
    asked, shown = asking.asked, asking.shown
    if asked.status == "expired" or (asked.status == "pending" and asked.expires_at <= time.time()):
        raise InvalidAnswer("This prompt has expired, so nothing has changed.")
    if asked.status != "pending":
        raise InvalidAnswer(f"This prompt was already {asked.status}.")
    if not account.may_answer(click.sender, asked.requester):
        who = "an approver" if account.settings.approvers else "the person who asked"
        raise InvalidAnswer(f"Only {who} can answer this.")
    if token.step != str(asking.step):
        raise InvalidAnswer("That question was already answered.")
    if click.message_id and shown.message_id and click.message_id != shown.message_id:
        raise InvalidAnswer(_UNKNOWN)


class AnswerHandler(ChatHandler):
    """Records a click that `ClickHandler` has passed, and resumes the agent if it was the last."""

    async def handle(self, job: Job) -> None:
        click, line = await self._open(job)
        if turn := job.saved(CHECKPOINT, Turn) or await self._take(click, line):
            await Answering(self._services, line, turn).answer()

    async def give_up(self, job: Job) -> None:
        await apologise((await self._open(job))[1])

    async def _open(self, job: Job) -> tuple[Click, Line]:
        click = Click.model_validate_json(job.row.body)
        assert click.conversation
        return click, await self._services.line(job, click.conversation)

    async def _take(self, click: Click, line: Line) -> Turn | None:
        job, desk, token = line.job, Desk(self._services, line), Token.parse(click.token)
        state = await job.run(lambda sql: conversations.get(sql, job.row.lane))
        if not state or not state.paused_session:
            return None
        for asking in await desk.askings(state):
            if asking.asked.status == "pending" and asking.token(token.action) == click.token:
                try:
                    given = read_click(asking, token.action, click)
                    return await desk.take_answer(asking, given, click.sender, click.key, state)
                except InvalidAnswer as error:
                    await tell(line, literal(str(error)))
        return await desk.take_again(click.key, click.sender, state)


class ClosingHandler(ChatHandler):
    async def handle(self, job: Job) -> None:
        closing = Closing.model_validate_json(job.row.body)
        state = await job.run(lambda sql: conversations.get(sql, job.row.lane))
        if not state or not state.paused_session:
            return
        line = await self._services.line(job, closing.conversation)
        desk = Desk(self._services, line)
        askings = await desk.askings(state)
        if closing.cause == "stop":
            await desk.withdraw(state, "cancelled", closing.by, wholly=True)
            await tell(line, wording.STOPPED)
        elif closing.cause == "no approver":
            await desk.withdraw(state, "cancelled")
        elif has_expired(askings) or any(each.asked.status == "expired" for each in askings):
            await desk.withdraw(state, "expired")
