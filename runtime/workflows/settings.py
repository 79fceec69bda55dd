"""What a workflow is made of."""

from typing import Literal, Self

from pydantic import Field, model_validator

from runtime.tables import Name, Table, Text, nearest
from runtime.workflows.templates import placeholders

_FOR_AGENTS = ("prompt", "on_error", "attempts", "show")


class Step(Table):
    name: Name = Field(description="the name by which later steps read its output")
    title: str = ""
    agent: Text | None = None
    prompt: Text | None = None
    ask: Text | None = None
    choices: tuple[Text, ...] = ()
    approval: Text | None = None
    on_denial: Literal["abort", "skip"] = "abort"
    on_error: Literal["abort", "skip", "retry"] = "abort"
    attempts: int = Field(3, ge=1, le=10)
    show: bool | None = None

    @property
    def label(self) -> str:
        return self.title or self.name

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        given = self.model_fields_set
        if bool(self.agent) == bool(self.ask):
            raise ValueError("give either agent, to run one, or ask, to put a question")
        for key in _FOR_AGENTS if self.ask else ("choices",):
            if key in given:
                raise ValueError(f"{key} goes with {'agent' if self.ask else 'ask'}")
        if "attempts" in given and self.on_error != "retry":
            raise ValueError('attempts goes with on_error = "retry"')
        return self


class WorkflowSettings(Table):
    steps: tuple[Step, ...]

    @model_validator(mode="after")
    def _looks_only_back(self) -> Self:
        if not self.steps:
            raise ValueError("a workflow needs at least one step")
        known = ["input", "previous", "user"]
        for step in self.steps:
            if (own := f"steps.{step.name}") in known:
                raise ValueError(f"two steps are named {step.name}")
            for name in placeholders(f"{step.prompt} {step.ask} {step.approval}"):
                if name not in known:
                    cause = f"step {step.name} uses {{{{{name}}}}}, which is not known by then"
                    raise ValueError(f"{cause}. {nearest(name, known)}")
            known += [own, f"{own}.status"]
        return self
