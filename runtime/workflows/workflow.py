"""A workflow's definition, with all that it needs to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from runtime.agent import Agent
from runtime.limits import Limits
from runtime.workflows.progress import Journal, NoJournal
from runtime.workflows.settings import Step


@dataclass(frozen=True, slots=True)
class Workflow:
    name: str
    steps: Sequence[Step]
    agents: Mapping[str, Agent]
    journal: Journal = field(default_factory=NoJournal)
    limits: Limits = field(default_factory=Limits)
    rerun: Literal["safe", "always", "never"] = "safe"
    """Whether a step that was cut short runs again without asking."""
    patience_seconds: float = 10
    """For how long an agent that cannot be reached is tried again."""

    def shows(self, step: Step) -> bool:
        """By default, only the last agent's answer."""
        if step.show is not None:
            return step.show
        return step is next((each for each in reversed(self.steps) if each.agent), None)
