"""The interruptions of Agent Kernel's own chat API."""

from collections.abc import Mapping

from runtime.approvals import Asked
from runtime.dialects import schemas
from runtime.dialects.base import Decided, Resumption, question
from runtime.messages import Json
from runtime.questions import Question


class AgentKernelDialect:
    def questions(self, interrupt: Json, calls: Mapping[str, Json]) -> list[Question]:
        wants_text = interrupt["kind"] == "input_required"
        asked = question(
            interrupt["id"],
            interrupt.get("message"),
            tool_name=interrupt.get("tool_name"),
            arguments=interrupt.get("arguments") or interrupt.get("payload"),
            tool_call_id=interrupt["id"] if interrupt["id"] in calls else "",
            fields=schemas.fields_of(_schema(interrupt)) if wants_text else (),
        )
        return [asked]

    def resumption(self, decided: Decided) -> Resumption | None:
        decisions = [{"id": each["id"], **_decision(each, asked)} for each, (asked,) in decided]
        return Resumption({"resume": {"run_id": decided[0][0]["run_id"], "decisions": decisions}})


def _schema(interrupt: Json) -> Json:
    """Agent Kernel asks for text. Another Threadline says what form it wants."""
    return interrupt.get("response_schema") or schemas.TEXT


def _decision(interrupt: Json, asked: Asked) -> Json:
    if asked.status == "answered":
        return {"status": "approved", "payload": schemas.payload(_schema(interrupt), asked)}
    return {"status": asked.status if asked.status in ("approved", "denied") else "cancelled"}
