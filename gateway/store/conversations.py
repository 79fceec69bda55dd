"""What the gateway keeps about a conversation between turns. Only its lane's worker writes it."""

import time

from pydantic import BaseModel

from adapters.contract.inbound import Conversation, Message
from gateway.store.database import Transaction


class Resumable(BaseModel):
    """The turn that started a workflow. Sent again under its id, it repeats no finished step."""

    turn_id: str
    messages: list[Message]


class ConversationState(BaseModel):
    conversation: Conversation
    """With the address of the latest turn."""
    generation: int = 0
    """Changed by /new, and part of the session's id."""
    requester: str = ""
    """Whose turn ran last."""
    speaker: str = ""
    """Who has addressed the bot since, while a prompt holds the conversation."""
    heard_until: float = 0
    """The agent has been shown what was said up to this time, by the platform's clock."""
    unheard: list[Message] = []
    """Context that went with a turn which never reached the agent's history."""
    bot_turns: int = 0
    """Turns by other bots since a person last spoke."""
    recent_turns: list[float] = []
    paused_session: str = ""
    """The session whose prompts are open here."""
    to_retry: list[Message] = []
    resumable: Resumable | None = None
    agent: str = ""
    """Chosen with /use."""

    @property
    def last_addressed_by(self) -> str:
        return self.speaker or self.requester


def get(sql: Transaction, lane: str) -> ConversationState | None:
    state = sql("SELECT state FROM conversations WHERE lane = :lane", lane=lane).scalar()
    return ConversationState.model_validate_json(state) if state else None


def put(sql: Transaction, account: str, lane: str, state: ConversationState) -> None:
    sql(
        """INSERT INTO conversations (lane, account, updated_at, state)
           VALUES (:lane, :account, :now, :state)
           ON CONFLICT (lane) DO UPDATE SET updated_at = :now, state = excluded.state""",
        lane=lane,
        account=account,
        now=time.time(),
        state=state.model_dump_json(),
    )
