"""The tables of threadline.toml."""

import re
from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, model_validator

from adapters.contract.inbound import Conversation
from adapters.contract.settings import Token
from gateway.settings import AgentHistory, AgentProtocol
from runtime.access import is_listed, permits
from runtime.builtin_hooks.settings import HookSettings
from runtime.configured.settings import ConfiguredSettings
from runtime.requests import Caller
from runtime.tables import Address, Ids, Table, Text
from runtime.workflows.settings import WorkflowSettings

Condition = Annotated[Ids, Field(min_length=1)]
_CONDITIONS = ("account", "channel", "topic", "user")


class Hooks(HookSettings):
    pre: Ids = ()
    post: Ids = ()


class AgentSpec(Table):
    description: str = ""
    users: Ids | None = None
    hooks: Hooks = Hooks()


class RemoteAgent(AgentSpec):
    url: Address
    token: Token | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    protocol: AgentProtocol = "agui"
    id: str | None = None
    history: AgentHistory = "all"


class ImportedAgent(AgentSpec):
    object: Text


class ConfiguredAgent(AgentSpec, ConfiguredSettings):
    pass


class Workflow(AgentSpec, WorkflowSettings):
    pass


KINDS: dict[str, type[AgentSpec]] = {
    "url": RemoteAgent,
    "object": ImportedAgent,
    "model": ConfiguredAgent,
    "steps": Workflow,
}
"""Each kind of agent, by the key that marks it."""


class Route(Table):
    account: Condition = ()
    channel: Condition = ()
    topic: Condition = ()
    user: Condition = ()
    agent: Text | None = None
    choices: Ids = ()
    mention: bool | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.topic and not self.channel:
            raise ValueError("a topic needs its channel")
        if self.choices and not self.agent:
            raise ValueError("choices goes with agent")
        if not self.agent and self.mention is None:
            raise ValueError("it does nothing: give it agent or mention")
        return self

    def matches(self, conversation: Conversation, caller: Caller) -> bool:
        # A topic's or thread's own id is the last part of its conversation's.
        topic = re.split("[/:=]", conversation.id)[-1]
        return (
            (not self.account or caller.account in self.account)
            and (
                not self.channel or is_listed(self.channel, conversation.id, *conversation.aliases)
            )
            and (not self.topic or topic in self.topic)
            and permits(self.user or None, caller)
        )

    def hides(self, later: Route) -> bool:
        """Whether it takes every message of the later route, and sets the same thing."""
        same = (self.agent and later.agent) or None not in (self.mention, later.mention)
        pairs = [(set(getattr(self, key)), set(getattr(later, key))) for key in _CONDITIONS]
        return bool(same) and all(not mine or (theirs and theirs <= mine) for mine, theirs in pairs)


class Document(Table):
    """Accounts and agents are read one at a time, each by the model of its own kind."""

    default_agent: Text | None = None
    accounts: dict[str, dict[str, Any]] = Field(default_factory=dict)
    agents: dict[str, Any] = Field(default_factory=dict)
    routes: tuple[Route, ...] = ()
    hooks: Hooks = Hooks()
