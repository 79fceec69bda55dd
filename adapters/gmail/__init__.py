"""Gmail: mail comes in by polling or by Pub/Sub push, and each run ends in one threaded reply."""

from adapters.contract.platform import Platform
from adapters.gmail.settings import GmailSettings

PLATFORM = Platform(
    name="gmail",
    title="Gmail",
    settings=GmailSettings,
    adapter="adapters.gmail.adapter:GmailAdapter",
    setup="adapters.gmail.setup:GmailSetup",
    obtained=("refresh_token",),
    directions="In the Google Cloud console, enable the Gmail API, set up the OAuth consent "
    "screen, and create an OAuth client of type Desktop app.",
    bare_commands=True,
    signs_messages=True,
    tells_refused=False,
    turns_per_hour=5,
)
