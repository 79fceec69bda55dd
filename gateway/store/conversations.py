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
    """Who last addressed the bot."""
    heard_until: float = 0
    """The agent has been shown what was said up to this time, by the platform's clock."""
    clock_offset: float = 0
    """How far our clock was ahead of the platform's when the latest turn arrived."""
    bot_turns: int = 0
    """Turns by other bots since a person last spoke."""
    recent_turns: list[float] = []
    paused_session: str = ""
    """The session whose prompts are open here."""
    to_retry: list[Message] = []
    resumable: Resumable | None = None
    agent: str = ""
    """Chosen with /use."""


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
