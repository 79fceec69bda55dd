from adapters.contract.platform import Platform
from adapters.instagram.settings import InstagramSettings

PLATFORM = Platform(
    name="instagram",
    title="Instagram",
    settings=InstagramSettings,
    adapter="adapters.instagram.adapter:InstagramAdapter",
    setup="adapters.instagram.setup:InstagramSetup",
    directions="At https://developers.facebook.com/apps, create an app with Instagram.",
)
