"""The webhooks that the gateway needs, and how to tell them among a bot's others."""

from adapters.webex.models import Registration

# Submissions need a webhook of their own: the resource `all` leaves them out.
NAMES = {"messages": "Threadline messages", "attachmentActions": "Threadline cards"}


def is_ours(hook: Registration, url: str | None) -> bool:
    """It points at `url`, or some Threadline registered it."""
    return hook.target_url == url or hook.name in NAMES.values()


def covers(hook: Registration, resource: str) -> bool:
    resources = (resource, "all") if resource == "messages" else (resource,)
    return hook.resource in resources and hook.event in ("created", "all")
