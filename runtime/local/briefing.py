"""A run as AG-UI's `RunAgentInput`."""

from runtime.messages import Json
from runtime.runner import RunInput
from runtime.runners.agui import AguiRunner


def agui_input(run: RunInput) -> Json:
    return AguiRunner(None, "", "all")._body(run)  # type: ignore[arg-type]
