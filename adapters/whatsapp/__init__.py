from adapters.contract.platform import Platform
from adapters.whatsapp.settings import WhatsAppSettings

PLATFORM = Platform(
    name="whatsapp",
    title="WhatsApp",
    settings=WhatsAppSettings,
    adapter="adapters.whatsapp.adapter:WhatsAppAdapter",
    setup="adapters.whatsapp.setup:WhatsAppSetup",
    directions="At https://developers.facebook.com/apps, create an app with WhatsApp.",
    # Every message is billed, so a stranger must not be able to make us send one.
    tells_refused=False,
)
