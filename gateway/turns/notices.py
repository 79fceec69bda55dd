"""The gateway's own short messages."""

from adapters.contract.errors import Permanent
from gateway.queue.job import Failed, Job
from gateway.reply.delivery import say
from gateway.reply.line import Line
from gateway.turns.intake import Notice
from gateway.turns.services import ChatHandler


async def tell(line: Line, text: str) -> None:
    try:
        await say(line, text)
    except Permanent as error:
        raise Failed(f"undeliverable: {error}") from None


class NoticeHandler(ChatHandler):
    async def handle(self, job: Job) -> None:
        notice = Notice.model_validate_json(job.row.body)
        await tell(await self._services.line(job, notice.conversation), notice.text)
