"""Who may use an agent or a tool."""

from collections.abc import Sequence

from runtime.agent import Agent
from runtime.hooks import PreHook
from runtime.requests import AgentReply, AgentRequest, Caller, ChatRequest
from runtime.session import Session


def is_listed(listed: Sequence[str], *ids: str) -> bool:
    """Addresses and user names are written in any case. Other ids are matched exactly."""
    return any(
        entry == each or ("@" in entry and entry.lower() == each.lower())
        for entry in listed
        for each in ids
        if each
    )


def permits(users: Sequence[str] | None, caller: Caller) -> bool:
    """An entry is an id or `*`, alone or after `platform:` or `account:`. None admits everyone."""
    if users is None:
        return True
    ids = [each for each in ("*", caller.user_id, *caller.aliases) if each]
    places = [each for each in (caller.platform, caller.account) if each]
    return is_listed(users, *ids, *(f"{place}:{each}" for place in places for each in ids))


def caller_of(request: ChatRequest) -> Caller:
    return (request.caller or Caller()).model_copy(update={"user_id": request.requester})


def may_not_use(agent: str) -> str:
    return f"You may not use the agent {agent}."


class OnlyFor(PreHook):
    """Halts the runs of anyone else, on every surface, resumes included."""

    def __init__(self, users: Sequence[str]) -> None:
        self._users = users

    async def on_run(
        self, session: Session, agent: Agent, requests: list[AgentRequest]
    ) -> list[AgentRequest] | AgentReply:
        if permits(self._users, caller_of(session.volatile["request"])):
            return requests
        return AgentReply(may_not_use(agent.name))
