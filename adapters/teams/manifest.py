"""The app package that installs the bot in Teams."""

import io
import json
import zipfile
from typing import Any
from urllib.parse import urljoin

from adapters.contract.setup import Manifest, ManifestOptions
from adapters.teams.icons import ACCENT, colour_icon, outline_icon

_SCHEMA = "1.29"
_MAX_NAME = 30
_COMMANDS = {
    "help": "Show what I can do",
    "new": "Start a new conversation",
    "stop": "Stop the current answer",
}
_SCOPES = ["personal", "team", "groupChat"]


def app_package(options: ManifestOptions) -> Manifest:
    app_id = (options.values or {}).get("app_id")
    if not app_id:
        raise ValueError("set TEAMS_APP_ID to the Microsoft App ID of the Azure Bot")
    if not 0 < len(options.name) <= _MAX_NAME:
        raise ValueError(f"a Teams app's name must have 1 to {_MAX_NAME} characters")
    site = urljoin(options.webhook_url or "https://example.com", "/")
    files: dict[str, str | bytes] = {
        "manifest.json": json.dumps(_manifest(app_id, options.name, site), indent=2) + "\n",
        "color.png": colour_icon(),
        "outline.png": outline_icon(),
    }
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    directions = "In Teams, choose Apps, then Manage your apps, then Upload an app, and pick it."
    return Manifest("threadline-teams.zip", package.getvalue(), False, directions)


def _manifest(app_id: str, name: str, site: str) -> dict[str, Any]:
    commands = [{"title": title, "description": text} for title, text in _COMMANDS.items()]
    return {
        "$schema": (
            f"https://developer.microsoft.com/json-schemas/teams/v{_SCHEMA}"
            "/MicrosoftTeams.schema.json"
        ),
        "manifestVersion": _SCHEMA,
        "version": "1.0.0",
        "id": app_id,
        "developer": {"name": name, "websiteUrl": site, "privacyUrl": site, "termsOfUseUrl": site},
        "name": {"short": name},
        "description": {
            "short": "An AI agent that you can chat with",
            "full": f"Write to {name} in a personal chat, or mention it in a group or a channel.",
        },
        "icons": {"color": "color.png", "outline": "outline.png"},
        "accentColor": f"#{ACCENT.hex()}",
        "bots": [
            {
                "botId": app_id,
                "scopes": _SCOPES,
                "supportsFiles": True,
                "supportsTargetedMessages": True,
                "commandLists": [{"scopes": _SCOPES, "commands": commands}],
            }
        ],
        "supportsChannelFeatures": "tier1",
        # These two let the bot hear follow-ups and context that do not mention it.
        "webApplicationInfo": {"id": app_id, "resource": f"api://botid-{app_id}"},
        "authorization": {
            "permissions": {
                "resourceSpecific": [
                    {"name": "ChannelMessage.Read.Group", "type": "Application"},
                    {"name": "ChatMessage.Read.Chat", "type": "Application"},
                ]
            }
        },
    }
