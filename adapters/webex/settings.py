"""The `WEBEX_` settings."""

import re

from pydantic import Field, SecretStr, field_validator

from adapters.contract.settings import GENERATED, AccountSettings, SecureUrl, Words, allow_list


class WebexSettings(AccountSettings):
    bot_token: SecretStr = Field(
        description="the bot's access token, from My Webex Apps at developer.webex.com"
    )
    webhook_secret: SecretStr = Field(
        min_length=1,
        description="a random string of your choice, with which Webex signs its webhooks",
        json_schema_extra=GENERATED,
    )
    allow: Words = allow_list("e-mail addresses, @example.com for a domain, and room ids")
    api_url: SecureUrl = Field(
        "https://webexapis.com/v1/", description="the API's address, with its version"
    )
    file_hosts: Words = Field(
        (), description="further Webex hosts that keep files, and so may be sent the bot's token"
    )
    allow_unscannable: bool = Field(
        False, description="whether to download files that Webex cannot scan for malware"
    )

    @field_validator("bot_token")
    @classmethod
    def _one_word(cls, token: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError('must be the token alone, without spaces or "Bearer"')
        return token

    @field_validator("api_url")
    @classmethod
    def _ends_in_slash(cls, url: str) -> str:
        # Without the slash, the SDK drops the version.
        return url.rstrip("/") + "/"
