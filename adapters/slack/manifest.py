"""The app manifest, from which Slack creates the app."""

import json
from typing import Any

from adapters.contract.setup import Manifest, ManifestOptions

# Each with what is lost without it.
SCOPES = {
    "app_mentions:read": "hear mentions",
    "assistant:write": "show its status and the stop button",
    "channels:history": "follow threads in public channels",
    "chat:write": "answer",
    "files:read": "read files",
    "files:write": "send files",
    "groups:history": "follow threads in private channels",
    "im:history": "hear direct messages",
    "mpim:history": "follow threads in group messages",
    "users:read": "tell the agent people's names",
}
_EVENTS = (
    "agent_session_stopped",
    "app_home_opened",
    "app_mention",
    "message.channels",
    "message.groups",
    "message.im",
    "message.mpim",
)
_MAX_NAME = 35


def manifest(options: ManifestOptions) -> Manifest:
    if not 0 < len(options.name) <= _MAX_NAME:
        raise ValueError(f"a Slack app's name must have 1 to {_MAX_NAME} characters")
    address = {"request_url": options.webhook_url} if options.webhook_url else {}
    description = "An agent that you can message directly, or mention in a channel."
    app: dict[str, Any] = {
        "display_information": {"name": options.name, "description": description},
        "features": {
            "agent_view": {"agent_description": description},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": options.name, "always_online": True},
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {**address, "bot_events": _EVENTS},
            "interactivity": {"is_enabled": True, **address},
            "socket_mode_enabled": not address,
            "token_rotation_enabled": False,
        },
    }
    directions = (
        f"This manifest is for {options.webhook_url or 'Socket Mode'}. At "
        "https://api.slack.com/apps, choose Create New App, then From a manifest, and paste it."
    )
    return Manifest("slack.json", f"{json.dumps(app, indent=2)}\n".encode(), True, directions)
