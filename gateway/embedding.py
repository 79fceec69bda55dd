"""The services for a user's own code: by default on the agents that the settings describe."""

from functools import cache

from gateway.agents import runtime_for
from gateway.config import load_config
from gateway.environment import read_environment
from runtime import agent_service, chat_service
from runtime.runtime import Runtime


@cache
def _configured_runtime() -> Runtime:
    """One for the process, so that every service sees the same sessions."""
    return runtime_for(load_config(read_environment()))


class AgentService(agent_service.AgentService):
    def __init__(self, runtime: Runtime | None = None) -> None:
        super().__init__(runtime or _configured_runtime())

    def _session_key(self, session_id: str) -> str:
        """As on every other surface, one session id has a history for each agent."""
        return f"{self.agent.name} {session_id}"


class ChatService(chat_service.ChatService):
    _conversation = AgentService

    def __init__(self, runtime: Runtime | None = None) -> None:
        super().__init__(runtime or _configured_runtime())
