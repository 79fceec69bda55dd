"""What the handlers of chat jobs work with."""

from collections.abc import Mapping
from dataclasses import dataclass

from adapters.contract.inbound import Conversation
from gateway.accounts import Account
from gateway.queue.job import Failed, Handler, Job
from gateway.queue.workers import Workers
from gateway.reply.line import Line
from gateway.settings import Settings
from gateway.turns.agent_run import AgentRuns
from runtime.chat_service import ChatService
from runtime.files import FileStore


@dataclass(frozen=True, slots=True)
class Services:
    settings: Settings
    accounts: Mapping[str, Account]
    chat: ChatService
    runs: AgentRuns
    files: FileStore
    workers: Workers

    async def account(self, job: Job) -> Account:
        """The job's account, once it is connected."""
        if not (account := self.accounts.get(job.row.account)):
            raise Failed("its account is not configured")
        await account.connected.wait()
        return account

    async def line(self, job: Job, conversation: Conversation) -> Line:
        return Line(job, await self.account(job), conversation)


class ChatHandler(Handler):
    def __init__(self, services: Services) -> None:
        self._services = services
