"""Stop a run, or withdraw its prompts, for someone who may."""

from adapters.contract.inbound import Stop
from gateway import wording
from gateway.approvals.closing import Closing
from gateway.queue.job import Job
from gateway.reply.posted import is_draft_of
from gateway.store import conversations, jobs
from gateway.turns.intake import notice_job
from gateway.turns.services import ChatHandler

_STOPPABLE = ("message", "answer")


class StopHandler(ChatHandler):
    async def handle(self, job: Job) -> None:
        stop, workers = Stop.model_validate_json(job.row.body), self._services.workers
        account = await self._services.account(job)
        lane = account.lane(stop.conversation.id)
        state, ahead = await job.run(
            lambda sql: (conversations.get(sql, lane), jobs.upcoming(sql, lane, 10))
        )
        # A stop that is handled late must not hit a run that was asked for after it.
        runs = [row for row in ahead if row.kind in _STOPPABLE and row.id < job.row.id]
        if stop.draft_id is not None:
            runs = [row for row in runs if is_draft_of(row.id, stop.draft_id)]
            if not runs:
                return
        run = max(runs, key=lambda row: row.attempts, default=None)
        paused = state is not None and state.paused_session
        requester = run.sender if run and run.kind == "message" else state and state.requester
        notice = ""
        if not run and not paused:
            notice = wording.NOTHING_TO_STOP if job.row.kind == "stop command" else ""
        elif stop.sender and stop.sender.id != requester and not account.is_approver(stop.sender):
            notice = wording.MAY_NOT_STOP
        elif run:
            await job.run(lambda sql: jobs.request_stop(sql, run.id))
            workers.stop(lane, run.id)
        else:
            closing = Closing(conversation=stop.conversation, cause="stop", by=stop.sender)
            await workers.add(closing.job(account, stop.key))
        if notice:
            await workers.add(notice_job(account, stop.key, stop.conversation, notice))
