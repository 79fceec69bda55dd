"""One turn of a chat: what one requester asked, fixed before the agent is called."""

import uuid

from pydantic import BaseModel, Field

from adapters.contract.inbound import Conversation, Message, Sender

CHECKPOINT = "turn"


class Turn(BaseModel):
    id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    conversation: Conversation
    requester: Sender
    agent: str
    session_id: str
    messages: list[Message] = []
    """None, when it resumes a paused run."""
    context: list[Message] = []
    """What others said since the last turn."""
    decisions: list[str] = []
    """Who decided what, as Markdown, where the prompts themselves could not show it."""
