from adapters.contract.platform import Platform
from adapters.whatsapp.settings import WhatsAppSettings

PLATFORM = Platform(
    name="whatsapp",
    title="WhatsApp",
    settings=WhatsAppSettings,
    adapter="adapters.whatsapp.adapter:WhatsAppAdapter",
    setup="adapters.whatsapp.setup:WhatsAppSetup",
    # Every message is billed, so a stranger must not be able to make us send one.
    tells_refused=False,
)
