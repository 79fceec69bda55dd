"""Put prompts into a chat, once each, and mark them when they are settled."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from adapters.contract.chat import ClosingPrompter, Operation, Prompter
from adapters.contract.errors import BadMarkup, Permanent, PlatformError, TooLong
from adapters.contract.prompts import Prompt
from adapters.markdown import render
from gateway.approvals.asking import Asking
from gateway.approvals.drawing import as_markdown, fits, fitted, is_stepwise, prompt_for
from gateway.backoff import FEW_FAULTS
from gateway.reply.delivery import say
from gateway.reply.line import Line

log = logging.getLogger(__name__)


class Presenter:
    def __init__(self, line: Line) -> None:
        self._line = line
        self._chat = line.chat

    def due(self, pending: Sequence[Asking]) -> list[tuple[Asking, Prompt]]:
        """All at once, except that a form asked field by field has the chat to itself."""
        stepwise = [is_stepwise(asking, self._chat) for asking in pending]
        count = max(1, stepwise.index(True)) if any(stepwise) else len(pending)
        return [
            (asking, prompt_for(asking, self._chat, one_of_several=count > 1))
            for asking in pending[:count]
        ]

    async def show(self, pending: Sequence[Asking]) -> None:
        for asking, prompt in self.due(pending):
            if asking.shown.drawn_step == asking.step:
                continue
            prompter = self._chat.prompter
            if not (prompter and await self._draw(prompter, asking, prompt)):
                await say(self._line, as_markdown(prompt), f"prompt {asking.tag}")
            await self.mark_shown(asking)

    async def show_with(self, prompter: Prompter, pending: Sequence[Asking], answer: str) -> bool:
        """Send `answer` and the first prompt as one message. False if they must go apart."""
        asking, prompt = self.due(pending)[0]
        shown = asking.shown
        is_untried = shown.drawn_step is None and shown.holds_answer is None
        if is_untried and len(answer) <= prompter.max_text:
            prompt = replace(prompt, lead=render(answer, self._chat.formats[0].markup))
            fitting = fits(prompt, prompter.max_text)
            shown.holds_answer = fitting and await self._draw(prompter, asking, prompt)
            if shown.holds_answer:
                await self.mark_shown(asking)
            else:  # By a later attempt, the answer may be out on its own.
                await asking.save(self._line.account)
        return bool(shown.holds_answer)

    async def mark_shown(self, asking: Asking) -> None:
        shown = asking.shown
        shown.drawn_step, shown.sending_since = asking.step, 0
        shown.shown_at = shown.shown_at or time.time()
        await asking.save(self._line.account)

    async def _draw(self, prompter: Prompter, asking: Asking, prompt: Prompt) -> bool:
        """False if the platform refuses to draw it, which leaves asking in text."""
        details, prompt = fitted(prompt, prompter.max_text)
        shown, tag = asking.shown, asking.tag
        if details:
            await say(self._line, details, f"details {tag}")
        in_doubt_since = shown.sending_since
        shown.sending_since, shown.message_id = in_doubt_since or time.time(), ""
        await asking.save(self._line.account)

        async def show() -> str:
            # Taken before the call, since a quick answer can beat its response.
            shown.shown_at = shown.shown_at if asking.step else time.time()
            return await prompter.show(prompt, tag)

        try:
            shown.message_id = await self._line.create(
                Operation.PROMPT, show, tag, in_doubt_since=in_doubt_since
            )
        except (Permanent, TooLong, BadMarkup) as error:
            log.warning("%s: a prompt was refused: %s", self._line.job.reference, error)
            shown.sending_since = 0
            await asking.save(self._line.account)
            return False
        return True

    async def close(self, asking: Asking, outcome: str) -> bool:
        """Show the outcome in place of the buttons. False where a prompt cannot be changed."""
        prompter, message_id = self._chat.prompter, asking.shown.message_id
        if not (isinstance(prompter, ClosingPrompter) and message_id):
            return False
        _, prompt = fitted(
            prompt_for(asking, self._chat), prompter.max_text - len(outcome.encode())
        )
        try:
            await self._line.persist(
                Operation.PROMPT_CLOSE,
                lambda: prompter.close(message_id, prompt, outcome),
                max_faults=FEW_FAULTS,
            )
        except PlatformError as error:
            log.warning("%s: a prompt could not be closed: %s", self._line.job.reference, error)
            return False
        return True
