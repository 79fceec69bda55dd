"""CAIPE's start and resume requests, and its flavour of AG-UI."""

from collections.abc import Sequence
from typing import Literal

from ag_ui import core as ag
from pydantic import BaseModel, Field

from runtime.approvals import Asked
from runtime.dialects.base import parsed
from runtime.messages import Json
from runtime.requests import ChatRequest
from runtime.wire import agui, caipe_pauses
from runtime.wire.decisions import Decision, NotAsked
from runtime.wire.submission import BadRequest, Id, Submission, attachment


class CaipeFile(BaseModel):
    name: str | None = None
    mime_type: str | None = None
    data: str | None = Field(None, description="Base64.")
    uri: str | None = Field(None, description="Named to the agent, and never fetched.")


class CaipeConversation(BaseModel):
    conversation_id: Id
    agent_id: str | None = Field(None, description="By default, the first.")


class _Run(CaipeConversation):
    protocol: Literal["agui"] | None = None
    request_id: Id | None = Field(None, description="The run's id, if the client chooses it.")
    user_id: Id | None = None


class CaipeStart(_Run):
    message: str = ""
    files: list[CaipeFile] | None = None
    client_context: Json | None = None
    config_override: Json | None = Field(None, description="Not applied.")

    def submission(self) -> Submission:
        if "allowed_tools" in (self.config_override or {}):
            raise BadRequest("config_override: an agent's tools cannot be limited for one request.")
        if not self.message.strip() and not self.files:
            raise BadRequest("message: there is no text or file to send.")
        return Submission(
            session_id=self.conversation_id,
            agent=self.agent_id,
            request_id=self.request_id,
            user_id=self.user_id,
            prompt=self.message,
            attachments=[
                attachment(f"files.{n}", f.name or "", f.mime_type, f.data or f.uri or "")
                for n, f in enumerate(self.files or ())
            ],
            context=self.client_context or {},
        )


class CaipeResume(_Run):
    resume_data: str | Json = Field(description="The answer, as JSON or a string of JSON.")
    interrupt_id: str | None = Field(None, description="Refuse to answer any other interrupt.")

    def submission(self) -> Submission:
        return Submission(
            session_id=self.conversation_id,
            agent=self.agent_id,
            request_id=self.request_id,
            user_id=self.user_id,
            resume=self._decisions,
        )

    def _decisions(self, pause: Sequence[Asked]) -> list[Decision]:
        if self.interrupt_id not in (None, pause[0].id):
            raise NotAsked("The interrupt_id is not that of the open interrupt.")
        return caipe_pauses.decisions(parsed(self.resume_data), pause)


def frames(
    request: ChatRequest, event: ag.BaseEvent, pause: Sequence[Asked], *, native: bool
) -> list[Json]:
    (frame,) = agui.frames(request, event, pause)
    frame |= {"threadId": request.session_id, "runId": request.request_id}
    if pause:
        frame["interrupt"] = caipe_pauses.interrupt(pause, request.agent or "")
    if native:
        if pause:
            frame["outcome"] = "interrupt"
        elif isinstance(event, ag.ToolCallResultEvent):
            frame |= {"message_id": event.message_id, "tool_call_id": event.tool_call_id}
        elif "subagentRunId" in frame and frame["type"].startswith("TEXT_"):
            # Its clients would take a sub-agent's words for the answer.
            return []
    return [frame]
