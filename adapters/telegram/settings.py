"""The `TELEGRAM_` settings."""

import re

from pydantic import Field, SecretStr, ValidationInfo, field_validator

from adapters.contract.settings import (
    FOR_WEBHOOK,
    GENERATED,
    AccountSettings,
    SecureUrl,
    Words,
    allow_list,
    instead_of_webhook,
)


class TelegramSettings(AccountSettings):
    bot_token: SecretStr = Field(description="the token that @BotFather gives after /newbot")
    polling: bool = Field(
        False,
        description="true to fetch messages from Telegram, which needs no public address",
        json_schema_extra=instead_of_webhook("polling"),
    )
    webhook_secret: SecretStr | None = Field(
        None,
        validate_default=True,
        description="a random string of your choice, which Telegram sends with each webhook call",
        json_schema_extra=GENERATED | FOR_WEBHOOK,
    )
    api_url: SecureUrl = Field(
        "https://api.telegram.org", description="the address of the Bot API server"
    )
    allow: Words = allow_list("numeric user ids and group ids (not @names)")

    @property
    def uses_webhook(self) -> bool:
        return not self.polling

    @field_validator("bot_token")
    @classmethod
    def _fits_in_a_path(cls, token: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[A-Za-z0-9_:.~-]+", token.get_secret_value()):
            raise ValueError("must look like 123456:ABC-def, with no spaces or other marks")
        return token

    @field_validator("webhook_secret")
    @classmethod
    def _guards_the_webhook(
        cls, secret: SecretStr | None, info: ValidationInfo
    ) -> SecretStr | None:
        if secret is None:
            # `polling` is absent when it is malformed, which is reported by itself.
            if info.data.get("polling") is False:
                raise ValueError("must be set, unless TELEGRAM_POLLING=true")
        elif not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret.get_secret_value()):
            raise ValueError("must be 1 to 256 letters, digits, hyphens or underscores")
        return secret
