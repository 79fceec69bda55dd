"""Which agents answer a message, and whether it must mention the bot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from adapters.contract.inbound import Message
from gateway.routing.schema import AgentSpec, Route
from runtime.access import permits
from runtime.requests import Caller


@dataclass(frozen=True, slots=True)
class Offer:
    """What the routes hold for one person in one conversation."""

    default: str
    agents: Sequence[str]
    """All that answer here."""
    permitted: Sequence[str]
    """Those of them that this person may use."""
    needs_mention: bool

    def agent(self, chosen: str) -> str:
        return chosen if chosen in self.agents else self.default


@dataclass(frozen=True, slots=True)
class Router:
    """One account's view of the routes."""

    platform: str = ""
    account: str = ""
    agents: Mapping[str, AgentSpec] = field(default_factory=dict)
    """The default comes first."""
    routes: Sequence[Route] = ()

    @property
    def names(self) -> list[str]:
        return list(self.agents)

    def offer(self, message: Message) -> Offer:
        """The first route that names an agent decides that, and likewise for the mention."""
        sender = message.sender
        caller = Caller(
            platform=self.platform, account=self.account, user_id=sender.id, aliases=sender.aliases
        )
        routes = [route for route in self.routes if route.matches(message.conversation, caller)]
        names = self.names
        if route := next((route for route in routes if route.agent), None):
            choices = names if "*" in route.choices else route.choices
            names = list(dict.fromkeys([str(route.agent), *choices]))
        return Offer(
            default=names[0],
            agents=names,
            permitted=[name for name in names if permits(self.agents[name].users, caller)],
            needs_mention=next((r.mention for r in routes if r.mention is not None), True),
        )

    def is_invited(self, message: Message) -> bool:
        """Whether a message that does not mention the bot counts as if it did."""
        if message.sender.is_bot or message.mentions_others or not self.routes:
            return False
        offer = self.offer(message)
        return not offer.needs_mention and offer.default in offer.permitted
