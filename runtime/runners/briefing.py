"""What every agent is told, whatever the protocol calls it."""

from uuid import uuid4

from ag_ui.core import PROTOCOL_VERSION
from pydantic.alias_generators import to_camel
from pydantic_core import to_json

from runtime.messages import Json, text_of, valid_unicode
from runtime.runner import RunInput

_RECAP_CHARACTERS = 20_000


def caller_details(run: RunInput) -> Json:
    caller = run.request.caller.model_dump() if run.request.caller else {}
    details = caller | {"user_id": run.request.requester}
    return {
        to_camel(key): valid_unicode(value) if isinstance(value, str) else value
        for key, value in details.items()
        if value
    }


def context_of(run: RunInput) -> Json:
    return caller_details(run) | {each.name: each.content for each in run.context}


def agui_input(run: RunInput, *, whole: bool = True) -> Json:
    """A RunAgentInput, with the `whole` transcript or only what the server lacks."""
    session, resume, context = run.session, run.resume or {}, context_of(run)
    earlier = session.messages if whole or session.thread_is_new else []
    return {
        "protocolVersion": PROTOCOL_VERSION,
        "threadId": session.thread_id,
        "runId": str(uuid4()),
        "messages": [*earlier, run.message] if run.message else earlier,
        "state": session.state,
        "tools": [],
        "context": [
            {"description": name, "value": v if isinstance(v, str) else to_json(v).decode()}
            for name, v in context.items()
        ],
        **resume,
        "forwardedProps": {"threadline": context, **resume.get("forwardedProps", {})},
    }


def prompt_text(run: RunInput, message: Json) -> str:
    """For servers that keep the history and take one text. A new thread gets a recap first."""
    text = text_of(message) or "See the attached files."
    if not run.session.thread_is_new:
        return text
    lines = [
        f"{each['role']}: {text_of(each)}"
        for each in run.session.messages
        if each["role"] in ("user", "assistant") and text_of(each)
    ]
    recap = "\n".join(lines)[-_RECAP_CHARACTERS:]
    return f"[The conversation so far]\n{recap}\n\n[The new message]\n{text}" if recap else text
