"""What MCP and A2A have in common: their callers are programs that speak for a person."""

from collections.abc import Mapping, Sequence

from ag_ui import core as ag
from pydantic import JsonValue

from gateway.api.turns import Turns
from runtime.agent import Agent
from runtime.approvals import Asked
from runtime.dialects.schemas import schema_of
from runtime.messages import Json
from runtime.questions import Question
from runtime.wire.decisions import Decision, decision_from, question_named


def purpose(agent: Agent) -> str:
    return agent.description or f"Ask the agent {agent.name}."


def step_of(event: ag.BaseEvent) -> str | None:
    """A line of progress. It names what the agent does, without arguments or results."""
    match event:
        case ag.ToolCallStartEvent():
            return f"Using {event.tool_call_name}"
        case ag.SubagentStartedEvent():
            return f"Asking {event.name}"
    return None


def warnings_in(events: Sequence[ag.BaseEvent]) -> list[str]:
    """Such as that a file was left out."""
    values = (e.value for e in events if isinstance(e, ag.CustomEvent) and e.name == "WARNING")
    return [str(each["message"]) for each in values if isinstance(each, dict) and "message" in each]


async def questions_of(turns: Turns, ending: ag.BaseEvent) -> list[Asked]:
    """What the run paused with, as it stands now."""
    match ending:
        case ag.RunFinishedEvent(outcome=ag.RunFinishedInterruptOutcome(interrupts=interrupts)):
            found = [await turns.chat.approvals.get(each.id) for each in interrupts]
            return [each for each in found if each]
    return []


def worded(question: Question) -> str:
    action = f"Allow the agent to use {question.tool_name}?" if question.tool_name else ""
    lines = [question.message, "" if question.fields else action, question.arguments]
    return "\n".join(filter(None, lines)) or "The agent needs your answer to go on."


def described(asked: Asked) -> Json:
    question = asked.question
    return {
        "id": asked.id,
        "kind": "form" if question.fields else "approval",
        "message": worded(question),
        "schema": schema_of(question),
    }


def decisions_from(answers: Mapping[str, JsonValue], pause: Sequence[Asked]) -> list[Decision]:
    """From answers by question id. `false` declines a form as well as an approval."""
    return [
        Decision(id=question_named(pause, asked_id).id, status="denied")
        if answer is False
        else decision_from(question_named(pause, asked_id), answer)
        for asked_id, answer in answers.items()
    ]
