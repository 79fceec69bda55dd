"""Stock AG-UI: a `RunAgentInput` in, and events out."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import takewhile

from ag_ui import core as ag

from runtime.approvals import Asked
from runtime.files import File
from runtime.messages import Json, file_name, text_of
from runtime.requests import ChatRequest
from runtime.wire.decisions import Decision, decision_from, question_named
from runtime.wire.submission import BadRequest, Link, Submission, attachment

_EARLIER_CHARACTERS = 20_000


def submission(
    body: ag.RunAgentInput, known_ids: Collection[str], agent: str | None, user_id: str | None
) -> Submission:
    """The gateway keeps the history, so only the user's last messages are read as new."""

    def is_new(message: Json) -> bool:
        return message["role"] == "user" and message["id"] not in known_ids

    every = [each.model_dump(by_alias=True) for each in body.messages]
    messages = [each for each in every if each["role"] in ("user", "assistant", "tool")]
    new = list(takewhile(is_new, reversed(messages)))[::-1]
    if not new and not body.resume:
        if not messages or messages[-1]["role"] != "user":
            raise BadRequest("messages: the last must be the user's, unless there is a resume.")
        new = messages[-1:]
    earlier = [each for each in messages[: len(messages) - len(new)] if each["role"] != "tool"]
    said = [f"{each['role']}: {text}" for each in earlier if (text := text_of(each))]
    extras = {"state": body.state, "forwardedProps": body.forwarded_props}
    return Submission(
        session_id=body.thread_id,
        request_id=body.run_id,
        agent=agent,
        user_id=user_id,
        prompt="\n\n".join(filter(None, map(text_of, new))),
        attachments=[_attachment(part) for each in new for part in _media(each)],
        context={each.description: each.value for each in body.context or ()}
        | {name: value for name, value in extras.items() if value},
        resume=partial(_decisions, body.resume) if body.resume else None,
        message_id=new[-1]["id"] if new else "",
        earlier="\n".join(said)[-_EARLIER_CHARACTERS:],
    )


def frames(request: ChatRequest, event: ag.BaseEvent, pause: Sequence[Asked]) -> list[Json]:
    frame = event.model_dump(mode="json", by_alias=True)
    # The call that is asked about need not have been among this run's events.
    for asked, interrupt in zip(
        pause, frame["outcome"]["interrupts"] if pause else (), strict=False
    ):
        if name := asked.question.tool_name:
            interrupt["metadata"] |= {"tool_name": name, "arguments": asked.question.arguments}
    return [frame]


def _media(message: Json) -> list[Json]:
    content = message["content"]
    return [] if isinstance(content, str) else [p for p in content if p["type"] != "text"]


def _attachment(part: Json) -> File | Link:
    source, place = part["source"], f"messages: the source of a part of type {part['type']}"
    if source["type"] == "file":
        raise BadRequest(f"{place}: must be data or a URL, not a provider's file.")
    return attachment(place, file_name(part), source.get("mimeType"), source["value"])


def _decisions(entries: Sequence[ag.ResumeEntry], pause: Sequence[Asked]) -> list[Decision]:
    return [
        decision_from(question_named(pause, entry.interrupt_id), entry.payload)
        if entry.status == "resolved"
        else Decision(id=entry.interrupt_id, status="cancelled")
        for entry in entries
    ]
