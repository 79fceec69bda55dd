from adapters.contract.platform import Platform
from adapters.messenger.settings import MessengerSettings

PLATFORM = Platform(
    name="messenger",
    title="Messenger",
    settings=MessengerSettings,
    adapter="adapters.messenger.adapter:MessengerAdapter",
    setup="adapters.messenger.setup:MessengerSetup",
    directions="At https://developers.facebook.com/apps, create an app with Messenger.",
)
