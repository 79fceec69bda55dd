"""Telegram, through the Bot API."""

from adapters.contract.platform import Platform
from adapters.telegram.settings import TelegramSettings

PLATFORM = Platform(
    name="telegram",
    title="Telegram",
    settings=TelegramSettings,
    adapter="adapters.telegram.adapter:TelegramAdapter",
    setup="adapters.telegram.setup:TelegramSetup",
    directions="In Telegram, send /newbot to https://t.me/BotFather.",
)
