"""A message that is sent as such: whole, after drafts, or early and then edited."""

import logging
import time
from contextlib import suppress

from adapters.contract.chat import Content, Edits, Operation
from adapters.contract.errors import Permanent, PlatformError, StreamClosed, Wait
from adapters.markdown import Page, Pager, literal, render
from gateway.reply.part import Part, Reply, status_line
from gateway.reply.record import Sent

log = logging.getLogger(__name__)

# Of an edit allowance, these are kept for the final text and one retry.
_KEPT_EDITS = 2
# The others come at growing intervals, so that they last through a long run.
_EDIT_SPACING = 1.6
# A draft's 31 bits hold the end of its job's id, and then which of the job's messages it is.
_DRAFT_JOBS, _DRAFT_PARTS = 2**23, 2**8


class PostedPart(Part):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self._format = reply.format
        self._pager = Pager(reply.scaled(self._format), self.record.start)
        self._drafts = self.chat.drafts
        self._editable = True
        self._shown: str | None = None
        if self.record.spare and not self.record.message:
            self.record.message = self.record.spare.pop(0)

    @property
    def operation(self) -> Operation | None:
        message, edits = self.record.message, self.chat.edits
        if self._drafts and not message:
            return Operation.DRAFT
        if not edits or not self._editable:
            return None
        if not message:
            return Operation.SEND
        return Operation.EDIT if _edits_left(edits, message) > _KEPT_EDITS else None

    @property
    def interval(self) -> float:
        message, edits = self.record.message, self.chat.edits
        if self._drafts and not message:
            return self._drafts.interval
        if edits and message and edits.allowance:
            return edits.interval * _EDIT_SPACING**message.edits
        return edits.interval if edits else 0

    @property
    def heartbeat(self) -> float | None:
        return self._drafts.refresh if self._drafts and not self.record.message else None

    async def page(self, *, final: bool) -> Page:
        return await self._pager.next_page(self.answer.text, final=final)

    def has_news(self, page: Page) -> bool:
        return self._with_status(page.text) not in ("", self._shown)

    async def show(self, page: Page) -> None:
        content = Content(self._with_status(page.text) or self._shown or "", self._format)
        if self._drafts and not self.record.message:
            drafts, draft_id = self._drafts, _draft_id(self.line.job.row.id, self.record.sends)
            try:
                await self.line.attempt(Operation.DRAFT, lambda: drafts.show(draft_id, content))
            except StreamClosed, Permanent:
                self._drafts = self._shown = None
            else:
                self._shown = content.text
        else:
            await self._show_by_edit(page, content)

    async def finish(self, page: Page) -> None:
        self.release()
        files = self.answer.files if self.chat.one_message and not page.full else ()
        content = Content(page.text, self._format, files=files)
        message = self.record.message
        if message and page.text and await self._finish_by_edit(message, content):
            return
        if message:
            # It is deleted at the end, once the text that it holds is safe in another.
            # The spare ones go too, or later text would stand above this.
            self.record.unwanted += [message, *self.record.spare]
            self.record.message, self.record.spare = None, []
        if page.text or files:
            await self._send(content)

    async def _show_by_edit(self, page: Page, content: Content) -> None:
        record = self.record
        # A status line must not be the last word, even if the process dies under it,
        # or under the edit that takes it away.
        has_status = content.text != page.text
        closing_text = page.text if has_status or record.closing_text is not None else None
        changed, record.closing_text = closing_text != record.closing_text, closing_text
        if not record.message:
            await self._send(content)
            await self.reply.save()
            self._editable, self._shown = record.message is not None, content.text
            return
        if changed:
            await self.reply.save()
        message, self._shown = record.message, None
        try:
            await self.line.attempt(Operation.EDIT, lambda: self._edit(message, content))
        except Permanent:
            self._editable = False
            return
        self._shown = content.text
        if not has_status and closing_text is not None:
            record.closing_text = None
            await self.reply.save()

    async def _finish_by_edit(self, message: Sent, content: Content) -> bool:
        if content.text == self._shown:
            return True
        try:
            await self.line.persist(Operation.EDIT, lambda: self._edit(message, content))
        except Permanent as error:
            log.info("%s replaces a message: %s", self.line.job.reference, error)
            return False
        return True

    async def _edit(self, message: Sent, content: Content) -> None:
        edits = self.chat.edits
        if not edits or _edits_left(edits, message) <= 0:
            raise Permanent("it has no edits left")
        if edits.allowance:
            # Counted first, since an edit of unknown outcome may have been spent.
            message.edits += 1
            await self.reply.save()
        try:
            await edits.edit(message.id, content)
        except Wait:
            message.edits -= bool(edits.allowance)
            raise

    async def _send(self, content: Content) -> None:
        record = self.record
        record.sending_since, record.sending_text = time.time(), content.text
        await self.reply.save()
        tag = record.tag
        try:
            message_id = await self.line.create(
                Operation.SEND, lambda: self.chat.send(content, tag), tag, content
            )
        except PlatformError:
            record.send_ended()
            raise
        record.send_ended()
        record.message = Sent(id=message_id) if message_id else None

    def _with_status(self, text: str) -> str:
        if not (step := self.answer.latest_step):
            return text
        status = render(literal(status_line(step)), self._format.markup)
        joined = f"{text}\n\n{status}" if text else status
        fits = self._format.size(joined) <= self._format.limit * self.record.scale
        return joined if fits else text


async def delete(reply: Reply, message: Sent) -> None:
    if edits := reply.line.chat.edits:
        with suppress(Permanent):
            await reply.line.persist(Operation.DELETE, lambda: edits.delete(message.id))


def _draft_id(job_id: int, part: int) -> int:
    return job_id % _DRAFT_JOBS * _DRAFT_PARTS + part % (_DRAFT_PARTS - 1) + 1


def is_draft_of(job_id: int, draft_id: int) -> bool:
    return draft_id // _DRAFT_PARTS == job_id % _DRAFT_JOBS


def _edits_left(edits: Edits, message: Sent) -> float:
    return float("inf") if edits.allowance is None else edits.allowance - message.edits
