from adapters.contract.platform import Platform
from adapters.instagram.settings import InstagramSettings

PLATFORM = Platform(
    name="instagram",
    title="Instagram",
    settings=InstagramSettings,
    adapter="adapters.instagram.adapter:InstagramAdapter",
    setup="adapters.instagram.setup:InstagramSetup",
)
