"""What a step is told of the user's message and of the steps before it."""

from runtime.messages import Json, file_name, inline_media
from runtime.requests import AgentRequest, AgentRequestFile, AgentRequestImage, AgentRequestText
from runtime.runner import RunInput
from runtime.workflows.progress import Progress
from runtime.workflows.settings import Step
from runtime.workflows.templates import fill, placeholders

_LATER_PROMPT = "{{input}}\n\n[The result of the previous step]\n{{previous}}"


def requests_for(step: Step, progress: Progress, run: RunInput) -> list[AgentRequest]:
    is_later = any(result.output for result in progress.results.values())
    template = step.prompt or (_LATER_PROMPT if is_later else "{{input}}")
    first = run.message or run.session.turns[-1].messages[0]
    files = _attachments(first) if "input" in placeholders(template) else []
    return [AgentRequestText(prompt=filled(template, progress, run)), *files, *run.context]


def filled(template: str, progress: Progress, run: RunInput) -> str:
    user = (run.request.caller and run.request.caller.name) or run.request.requester
    values = {"input": progress.input, "previous": "", "user": user}
    for name, result in progress.results.items():
        values |= {f"steps.{name}": result.output, f"steps.{name}.status": result.status}
        if result.status == "done":
            values["previous"] = result.output
    return fill(template, values)


def _attachments(message: Json) -> list[AgentRequest]:
    requests: list[AgentRequest] = []
    for part in inline_media(message):
        name, mime_type, data = file_name(part), part["source"]["mimeType"], part["source"]["value"]
        requests.append(
            AgentRequestImage(name=name, mime_type=mime_type, image_data=data)
            if part["type"] == "image"
            else AgentRequestFile(name=name, mime_type=mime_type, file_data=data)
        )
    return requests
