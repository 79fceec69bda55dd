"""How far a reply has got, stored so that another life of its job can finish it where it stands."""

import secrets

from pydantic import BaseModel, Field

from adapters.markdown import START, Mark


class Sent(BaseModel):
    """A message of ours in the chat."""

    id: str
    edits: int = 0


class Record(BaseModel):
    nonce: str = Field(default_factory=lambda: secrets.token_hex(6))
    sends: int = 0
    """How many sends are behind us, which makes each one's tag its own."""
    sending_since: float = 0
    """When a send began whose outcome is not stored yet."""
    sending_text: str = ""
    """That send's text, for platforms that can only find a message by it."""

    start: Mark = START
    """Where in the answer the current message starts."""
    format: int = 0
    scale: float = 1
    """The share of the declared length limit that the platform has turned out to take."""
    message: Sent | None = None
    streaming: bool = False
    closing_text: str | None = None
    """What to close the current message with, if the answer is lost with the process."""

    earlier: list[Sent] = []
    """The finished messages of an answer that is not complete yet."""
    spare: list[Sent] = []
    """Messages of a run that was cut short, to be written over or else deleted."""
    unwanted: list[Sent] = []
    """Messages to delete once the answer is out."""

    text_done: bool = False
    files_done: int = 0
    refused_files: list[str] = []

    @property
    def tag(self) -> str:
        return f"{self.nonce}-{self.sends}"

    def send_ended(self) -> None:
        self.sends += 1
        self.sending_since, self.sending_text = 0, ""
