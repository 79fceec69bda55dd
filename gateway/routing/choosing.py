"""`/agents` and `/use`: what they say, and the choice that a person's next direct chat inherits."""

from adapters.contract.inbound import Message
from adapters.markdown import literal
from gateway import wording
from gateway.accounts import Account
from gateway.routing.router import Offer
from gateway.store import memory
from gateway.store.database import Transaction
from runtime.access import may_not_use


def listing(account: Account, offer: Offer, current: str) -> str:
    if not offer.permitted:
        return "There is no agent that you may use here."
    lines = []
    for name in offer.permitted:
        description = " ".join(account.router.agents[name].description.split())
        details = (" (in use)" if name == current else "") + (description and f": {description}")
        lines.append(f"- `{name}`{literal(details)}")
    if offer.permitted != [current]:
        lines.append(f"\nSend {wording.command(account.platform, 'use NAME')} to change.")
    return "You can use:\n\n" + "\n".join(lines)


def refusal(account: Account, offer: Offer, wanted: str, current: str) -> str:
    """Nothing is told of an agent that does not answer here, not even that it exists."""
    cause = may_not_use(wanted) if wanted in offer.agents else "There is no such agent here."
    choices = f" {listing(account, offer, current)}" if offer.permitted else ""
    return literal(cause) + choices


def confirmation(agent: str) -> str:
    return f"`{agent}` answers here from now on. Each agent sees only its own conversation."


def keep_choice(sql: Transaction, account: str, message: Message, agent: str) -> None:
    if message.conversation.kind == "direct":
        memory.remember(sql, account, _choice_key(message.sender.id), agent)


def inherited_choice(sql: Transaction, account: str, message: Message) -> str:
    """On some platforms every new direct message starts a conversation."""
    if message.conversation.kind != "direct":
        return ""
    return str(memory.recall(sql, account, _choice_key(message.sender.id)) or "")


def _choice_key(user_id: str) -> str:
    return f"gateway agent {user_id}"
