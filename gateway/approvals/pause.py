"""Put the questions of a turn that has paused before the people who may answer them."""

import logging
from contextlib import suppress

from adapters.contract.errors import Permanent
from gateway.approvals.asking import Asking, Presentation, pending_of
from gateway.approvals.closing import Closing, expiry_job
from gateway.approvals.drawing import as_markdown
from gateway.approvals.presenter import Presenter
from gateway.reply.answer import Answer
from gateway.reply.delivery import say
from gateway.reply.line import Line
from gateway.turns.services import Services
from gateway.turns.turn import Turn

log = logging.getLogger(__name__)

_NO_APPROVER = (
    "The agent needs an approver's answer to go on, but no approver can see this conversation, "
    "so I have refused it. Please ask an approver to make the request."
)


class Pause:
    def __init__(self, services: Services, line: Line, turn: Turn) -> None:
        self._services = services
        self._line = line
        self._turn = turn
        self._presenter = Presenter(line)

    async def join(self, answer: Answer) -> None:
        """Before the answer goes out: make one message of it and a prompt, where that can be."""
        if not (prompter := self._line.chat.prompter):
            answer.add_section(await self._as_text() if self._is_answerable() else _NO_APPROVER)
        elif prompter.takes_lead and self._is_answerable() and not answer.files:
            pending = await self._take_up()
            if pending and await self._presenter.show_with(prompter, pending, answer.text):
                answer.clear()

    async def present(self) -> None:
        """After the answer is out: show the prompts that it did not carry."""
        line, job = self._line, self._line.job
        if not job.stopped.is_set():
            with suppress(Permanent):  # The answer's own delivery has recorded that.
                if self._is_answerable():
                    await self._presenter.show(await self._take_up())
                elif line.chat.prompter:
                    await say(line, _NO_APPROVER, "no approver")
        if job.stopped.is_set():
            closing = Closing(conversation=self._turn.conversation, cause="stop")
        elif not self._is_answerable():
            log.warning("%s: a prompt is refused, as no approver can see the chat", job.reference)
            closing = Closing(conversation=self._turn.conversation, cause="no approver")
        else:
            return
        await self._services.workers.add(closing.job(line.account, job.reference))

    def _is_answerable(self) -> bool:
        """Nobody but the requester sees a direct chat."""
        is_shared, requester = self._turn.conversation.kind != "direct", self._turn.requester
        return is_shared or self._line.account.may_answer(requester, requester.id)

    async def _as_text(self) -> str:
        due = self._presenter.due(await self._take_up())
        for asking, _ in due:
            await self._presenter.mark_shown(asking)
        return "\n\n".join(as_markdown(prompt) for _, prompt in due)

    async def _take_up(self) -> list[Asking]:
        """The open questions, each with its expiry scheduled and its presentation stored."""
        turn, account, askings = self._turn, self._line.account, []
        for asked in await self._services.chat.approvals.open(turn.session_id):
            if not (asking := await Asking.load(account, asked)):
                await self._services.workers.add(expiry_job(self._line, asked, asked.expires_at))
                shown = Presentation(
                    conversation=turn.conversation, requester=turn.requester, agent=turn.agent
                )
                await (asking := Asking(asked, shown)).save(account)
            askings.append(asking)
        return pending_of(askings)
