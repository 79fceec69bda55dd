"""The job that withdraws a conversation's prompts."""

from typing import Literal

from pydantic import BaseModel

from adapters.contract.inbound import Conversation, Sender
from gateway.accounts import Account
from gateway.reply.line import Line
from gateway.store.jobs import NewJob
from runtime.approvals import Asked


class Closing(BaseModel):
    conversation: Conversation
    cause: Literal["expiry", "stop", "no approver"]
    """An `expiry` does nothing unless the time of a prompt has come."""
    by: Sender | None = None

    def job(self, account: Account, key: str, due_at: float = 0) -> NewJob:
        lane, body = account.lane(self.conversation.id), self.model_dump_json()
        return NewJob(
            account.name, f"close {key}", lane, "close", body, state="urgent", due_at=due_at
        )


def expiry_job(line: Line, asked: Asked, at: float) -> NewJob:
    closing = Closing(conversation=line.conversation, cause="expiry")
    return closing.job(line.account, f"{asked.id} {at}", at)
