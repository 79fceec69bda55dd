"""Interrupts at an AG-UI endpoint: the standard ones, Pydantic AI's and Agent Kernel's."""

from collections.abc import Mapping

from runtime.approvals import Asked
from runtime.dialects import langgraph, schemas
from runtime.dialects.base import Decided, Resumption, question
from runtime.messages import Json
from runtime.questions import Question

_STANDARD_REASONS = ("tool_call", "confirmation", "input_required")


class AguiDialect:
    def questions(self, interrupt: Json, calls: Mapping[str, Json]) -> list[Question]:
        if langgraph.recognises(interrupt):
            return langgraph.questions(interrupt, calls)
        metadata = interrupt.get("metadata") or {}
        called = calls.get(interrupt.get("toolCallId") or "", {}).get("function", {})
        name = called.get("name") or metadata.get("tool_name")
        message = interrupt.get("message") or ""
        asked = question(
            interrupt["id"],
            # Pydantic AI's message only repeats the call.
            "" if message.startswith(f"Approve {name}(") else message,
            tool_name=name,
            arguments=called.get("arguments") or metadata.get("arguments"),
            tool_call_id=interrupt.get("toolCallId"),
            fields=schemas.fields_of(_schema(interrupt)),
        )
        return [asked]

    def resumption(self, decided: Decided) -> Resumption | None:
        if any(langgraph.recognises(interrupt) for interrupt, _ in decided):
            return langgraph.resumption(decided)
        entries = []
        for interrupt, (asked,) in decided:
            if (answer := _answer(interrupt, asked)) is None:
                return None
            entries.append({"interruptId": interrupt["id"], **answer})
        # Agent Kernel, which declares no schemas, reads no message on a resume.
        declared = all(interrupt.get("responseSchema") for interrupt, _ in decided)
        return Resumption({"resume": entries}, carries_message=declared)


def _schema(interrupt: Json) -> Json:
    wants_text = interrupt.get("reason") == "input_required"
    return interrupt.get("responseSchema") or (schemas.TEXT if wants_text else {})


def _answer(interrupt: Json, asked: Asked) -> Json | None:
    schema = _schema(interrupt)
    if not schema and "tool_name" in (interrupt.get("metadata") or {}):
        # Agent Kernel takes anything but a bare false for a yes, even {"approved": false}.
        schema = {"type": "boolean"}
    if asked.granted or (asked.status == "denied" and schemas.is_approval(schema)):
        return {"status": "resolved", "payload": schemas.payload(schema or schemas.APPROVAL, asked)}
    if schema or interrupt.get("reason") in _STANDARD_REASONS:
        return {"status": "cancelled"}
    return None
