"""The body of a chat request, as Agent Kernel's clients write it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from runtime.approvals import Asked
from runtime.dialects.base import parsed
from runtime.errors import InvalidAnswer
from runtime.files import File
from runtime.requests import AgentRequestAny, AgentRequestText
from runtime.wire.decisions import Decision, NotAsked, decision_from, question_named
from runtime.wire.submission import BadRequest, Id, Link, Submission, attachment

_DATA = "Base64, a data: URL, or an address that is named to the agent and never fetched."


class FileBody(BaseModel):
    type: Literal["file"] = "file"
    file_data: str = Field(description=_DATA)
    name: str = ""
    mime_type: str | None = None

    def read(self, place: str) -> File | Link:
        return attachment(f"{place}.file_data", self.name, self.mime_type, self.file_data)


class ImageBody(BaseModel):
    type: Literal["image"] = "image"
    image_data: str = Field(description=_DATA)
    name: str = ""
    mime_type: str | None = None
    prompt: str = ""

    def read(self, place: str) -> File | Link:
        return attachment(f"{place}.image_data", self.name, self.mime_type, self.image_data)


class DecisionBody(BaseModel):
    id: str
    status: Literal["approved", "denied", "cancelled"] | None = Field(
        None, description="May be left out where `payload` gives the answer."
    )
    payload: JsonValue = Field(None, description="A form's values.")

    def read(self, pause: Sequence[Asked]) -> Decision:
        asked = question_named(pause, self.id)
        if self.status in ("denied", "cancelled"):
            return Decision(id=asked.id, status=self.status)
        if self.payload is None and self.status:
            return Decision(id=asked.id, status="approved")
        # A client that can only send text gives several fields as a string of JSON.
        several = len(asked.question.fields) > 1
        decision = decision_from(asked, parsed(self.payload) if several else self.payload)
        if self.status not in (None, decision.status):
            raise InvalidAnswer("The status and the payload disagree.")
        return decision


class ResumeBody(BaseModel):
    run_id: str | None = None
    decisions: list[DecisionBody] = Field(min_length=1)

    def __call__(self, pause: Sequence[Asked]) -> list[Decision]:
        if self.run_id not in (None, pause[0].pause_id):
            raise NotAsked("The run_id is not that of the open pause.")
        return [each.read(pause) for each in self.decisions]


_Part = AgentRequestText | AgentRequestAny | FileBody | ImageBody


class ChatBody(BaseModel, extra="allow"):
    """Any other key is passed to the agent as context for this run."""

    prompt: str | None = Field(None, description="Not read together with `resume`.")
    session_id: Id
    agent: str | None = Field(None, description="By default, the first.")
    request_id: Id | None = Field(None, description="Sent again, it gives the first reply again.")
    user_id: Id | None = Field(None, description="With one, the exchange is recorded as a thread.")
    group_id: Id | None = None
    thread_name: Id | None = None
    files: list[FileBody] | None = None
    images: list[ImageBody] | None = None
    requests: list[Annotated[_Part, Field(discriminator="type")]] | None = None
    resume: ResumeBody | None = None

    def submission(self) -> Submission:
        texts, attachments = [self.prompt], []
        context = {name: v for name, v in (self.model_extra or {}).items() if v is not None}
        if "schedule" in context:
            raise BadRequest("schedule: requests run at once, and cannot be scheduled.")
        for name in ("files", "images", "requests"):
            for index, part in enumerate(getattr(self, name) or ()):
                texts.append(getattr(part, "prompt", ""))
                if isinstance(part, AgentRequestAny):
                    context[part.name] = part.content
                elif isinstance(part, FileBody | ImageBody):
                    attachments.append(part.read(f"{name}.{index}"))
        return Submission(
            # Agent Kernel demands a prompt even of a resume, so its clients send a placeholder.
            prompt="" if self.resume else "\n\n".join(filter(None, texts)),
            attachments=attachments,
            context=context,
            resume=self.resume,
            session_id=self.session_id,
            agent=self.agent,
            request_id=self.request_id,
            user_id=self.user_id,
            group_id=self.group_id,
            thread_name=self.thread_name,
        )
