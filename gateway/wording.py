"""What the gateway itself says in a chat, as Markdown. Others' words go through `literal`."""

from adapters.contract.platform import Platform
from adapters.markdown import literal
from runtime.errors import Failure

STILL_WORKING = "I'm still working on it."
NO_ANSWER = "The agent finished without an answer."
STOPPED = "Stopped."
NOTHING_TO_STOP = "There is nothing to stop."
MAY_NOT_STOP = "Only the person who asked, or an approver, can stop this."
NOTHING_TO_RETRY = "There is nothing to retry."
NEW_CONVERSATION = "Started a new conversation. The agent no longer sees the earlier messages."
TOO_MANY = (
    "Messages are coming faster than I can answer, so I skipped the latest. "
    "Please send them again in a minute."
)
RESUME_INTERRUPTED = (
    "I was restarted while the agent was acting on your decision, so it may or may not have "
    "finished. Please check before you ask again."
)

_FAILURES: dict[str | None, str] = {
    Failure.UNREACHABLE: "I could not reach the agent.",
    Failure.TIMEOUT: "The agent took too long, so I stopped it.",
    Failure.TOO_LARGE: "The agent's answer was too large, so I stopped it.",
}


def command(platform: Platform, name: str) -> str:
    return f"`{name}`" if platform.bare_commands else f"`/{name}`"


def help_text(platform: Platform, commands: dict[str, str]) -> str:
    lines = [f"- {command(platform, name)}: {meaning}" for name, meaning in commands.items()]
    return "Write to me, and the agent will answer. You can attach files.\n\n" + "\n".join(lines)


def failure(kind: str | None, reference: str, *, cut_off: bool) -> str:
    cause = _FAILURES.get(kind, "Something went wrong.")
    lead = "This answer was cut off. " if cut_off else ""
    return f"{lead}Sorry. {cause} Please try again. (Reference {reference})"


def interrupted(platform: Platform, reference: str) -> str:
    return (
        "I was restarted, and this answer was cut off. The agent may already have acted, so I have "
        f"not asked it again. Send {command(platform, 'retry')} to do so. (Reference {reference})"
    )


def refused(sender_id: str) -> str:
    return (
        "You are not on this bot's allow list. "
        f"To be added, give its operator your id: {literal(sender_id)}"
    )


def file_not_read(name: str, reason: str) -> str:
    return literal(f"I could not read {name or 'an attachment'}: {reason}.")


def file_not_sent(name: str, reason: str) -> str:
    return literal(f"I could not send {name}: {reason}.")


def waiting_for(name: str) -> str:
    return literal(f"I am waiting for {name} to answer the prompt above. Your message is next.")
