"""Scripts for the agent, and what it heard."""

from base64 import b64encode

from tests.support.agent import approval_interrupt, form, interrupts, tool


def file(name, data, mime_type="text/plain"):
    value = {"name": name, "mimeType": mime_type, "data": b64encode(data).decode()}
    return {"type": "CUSTOM", "name": "threadline.file", "value": value}


def booking():
    properties = {
        "nights": {"type": "integer", "title": "Nights", "minimum": 1},
        "beds": {"title": "Beds", "enum": [2, 4]},
        "note": {"type": "string", "maxLength": 20},
        "extras": {"type": "array", "items": {"enum": ["cot", "desk"]}},
    }
    return form(properties, ["nights", "beds"])


def two_approvals():
    calls = [list(tool(name, None, None)) for name in ("wipe", "deploy")]
    asked = [approval_interrupt(steps[0]["toolCallId"]) for steps in calls]
    return [*calls[0], *calls[1], interrupts(*asked)]


def heard(agent):
    """The payload of each answer that has reached it."""
    return [each.get("payload") for run in agent.runs for each in run.get("resume") or ()]


def said(run):
    return [each["content"] for each in run["messages"] if each["role"] == "user"]
