"""CAIPE's interrupts. It approves whatever it cannot read, so every decision is spelled out."""

import json
from collections.abc import Mapping

from runtime.dialects.base import Decided, Resumption, part_id, question
from runtime.errors import Failure, RunFailure
from runtime.messages import Json
from runtime.questions import FormField, Question

_KINDS = {"select": "choice", "multiselect": "choices", "boolean": "boolean", "number": "number"}


class CaipeDialect:
    def questions(self, interrupt: Json, calls: Mapping[str, Json]) -> list[Question]:
        payload = interrupt["payload"]
        if interrupt["reason"] == "human_input":
            fields = [_field(each) for each in payload.get("fields") or ()]
            return [question(interrupt["id"], payload.get("prompt"), fields=fields)]
        if interrupt["reason"] != "tool_approval":
            raise RunFailure(Failure.FAILED, "the agent paused for a reason that is not known")
        tools = _tools(interrupt)
        return [
            question(
                part_id(interrupt, index, len(tools)),
                tool_name=tool["tool_name"],
                arguments=tool.get("tool_args"),
                tool_call_id=tool.get("tool_call_id"),
            )
            for index, tool in enumerate(tools)
        ]

    def resumption(self, decided: Decided) -> Resumption | None:
        ((interrupt, answers),) = decided
        if interrupt["reason"] == "human_input":
            filled = {"values": answers[0].values} if answers[0].granted else {"dismissed": True}
            return Resumption({"resume_data": json.dumps({"type": "form_input", **filled})})
        tools = _tools(interrupt)
        decisions = []
        for tool, asked in zip(tools, answers, strict=True):
            decision = "approve" if asked.granted else "reject"
            if decision not in (tool.get("allowed_decisions") or [decision]):
                return None
            decisions.append({"decision": decision, "tool_name": tool["tool_name"]})
        data = {"decisions": decisions} if len(tools) > 1 else {"decision": decision}
        return Resumption({"resume_data": json.dumps({"type": "tool_approval", **data})})


def _tools(interrupt: Json) -> list[Json]:
    return interrupt["payload"].get("tool_approvals") or [interrupt["payload"]]


def _field(field: Json) -> FormField:
    declared = field.get("field_type", "text")
    options = [{"label": str(each), "value": each} for each in field.get("field_values") or ()]
    kind = _KINDS.get(declared, "text")
    return FormField.model_validate(
        {
            "name": field["field_name"],
            "label": field.get("field_label") or field["field_name"],
            "kind": "text" if kind.startswith("choice") and not options else kind,
            "description": field.get("field_description") or "",
            "options": options,
            "required": bool(field.get("required")),
            "default": field.get("default_value"),
            "format": declared if declared in ("email", "url") else "",
        }
    )
