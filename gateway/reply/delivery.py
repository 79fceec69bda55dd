"""Deliver one reply whole and once: its text, its files, and whatever a crash left of it."""

import time
from contextlib import suppress

from adapters.contract.chat import Content, Operation
from adapters.contract.errors import FileRefused, Permanent, PlatformError, TooLong
from adapters.markdown import START, Pager
from gateway import wording
from gateway.reply.answer import Answer
from gateway.reply.line import Line
from gateway.reply.part import Reply
from gateway.reply.posted import delete
from gateway.reply.record import Record, Sent
from gateway.reply.streamed import close_as_it_stands
from gateway.reply.writer import Writer
from runtime.files import File

CHECKPOINT = "delivery"


class Delivery:
    def __init__(self, line: Line, answer: Answer, checkpoint: str = CHECKPOINT) -> None:
        self._line = line
        self._record = line.job.saved(checkpoint, Record) or Record()
        self._reply = Reply(line, answer, self._record, checkpoint)
        self._writer: Writer | None = None

    @property
    def showing(self) -> bool:
        return bool(self._writer and self._writer.showing)

    @property
    def went_as_planned(self) -> bool:
        return bool(self._writer and not self._writer.fell_back)

    @property
    def streaming(self) -> bool:
        return self._record.streaming

    async def deliver(self) -> None:
        """Raises `Permanent` if the text cannot be delivered."""
        reply, record = self._reply, self._record
        await self._settle_doubts()
        self._writer = Writer(reply)
        await self._writer.write()
        await reply.save()
        files = [] if self._line.chat.one_message else reply.answer.files
        for message in record.spare + record.unwanted:
            await delete(reply, message)
        record.spare, record.unwanted = [], []
        for file in files[record.files_done :]:
            await self._upload(file)
        if record.refused_files:
            await say(self._line, "\n\n".join(record.refused_files), f"{reply.checkpoint} files")

    async def start_over(self) -> None:
        """The run begins again, and its answer replaces the half-written one where it stands."""
        record = self._record
        await self._settle_doubts()
        record.spare = [*record.earlier, *filter(None, [record.message]), *record.spare]
        record.earlier, record.message, record.closing_text = [], None, None
        record.start, record.text_done = START, False
        await self._reply.save()

    async def abandon(self) -> None:
        """The answer is lost. What people have seen of it stays, and what follows starts anew."""
        record, chat = self._record, self._line.chat
        await self._settle_doubts()
        if (message := record.message) and (edits := chat.edits):
            if record.closing_text:
                content = Content(record.closing_text, self._reply.format)
                with suppress(PlatformError):
                    await self._line.persist(
                        Operation.EDIT, lambda: edits.edit(message.id, content)
                    )
            elif record.closing_text is not None:
                record.unwanted.append(message)
        record.unwanted += record.spare
        record.earlier, record.spare, record.message, record.closing_text = [], [], None, None
        record.start, record.text_done = START, False
        await self._reply.save()

    async def _settle_doubts(self) -> None:
        """Find out what became of the call that an earlier life of the job was making."""
        reply, record, chat = self._reply, self._record, self._line.chat
        await close_as_it_stands(reply)
        if not record.sending_since or record.text_done:
            return
        content = Content(record.sending_text, reply.format)
        found = await self._line.look_for(record.tag, content, record.sending_since)
        if found and chat.edits:
            record.message = Sent(id=found)
        elif found:
            pager = Pager(reply.scaled(content.format), record.start)
            page = await pager.next_page(reply.answer.text, final=True)
            record.start, record.text_done = page.end, not page.full
        elif not chat.finds_sends:
            self._line.count_doubt()
        record.send_ended()
        await reply.save()

    async def _upload(self, file: File) -> None:
        record, uploads = self._record, self._line.chat.uploads
        tag, in_doubt_since = record.tag, record.sending_since
        try:
            if not uploads:
                raise FileRefused("this chat cannot take files")
            record.sending_since = time.time()
            await self._reply.save()
            await self._line.create(
                Operation.UPLOAD,
                lambda: uploads.upload(file, tag),
                tag,
                in_doubt_since=in_doubt_since,
            )
        except (Permanent, TooLong) as error:
            reason = str(error) if isinstance(error, FileRefused) else "the platform refused it"
            record.refused_files.append(wording.file_not_sent(file.name, reason))
        record.files_done += 1
        record.send_ended()
        await self._reply.save(self._line.job.count_progress)


async def say(line: Line, text: str, checkpoint: str = "notice") -> None:
    """Send finished Markdown. A job that says several things names each one's checkpoint."""
    await Delivery(line, Answer.of(text), checkpoint).deliver()
