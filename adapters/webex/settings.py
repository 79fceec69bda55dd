"""The `WEBEX_` settings."""

from pydantic import Field, SecretStr, field_validator

from adapters.contract.settings import (
    GENERATED,
    AccountSettings,
    SecureUrl,
    Token,
    Words,
    allow_list,
)


class WebexSettings(AccountSettings):
    bot_token: Token = Field(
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

    @field_validator("api_url")
    @classmethod
    def _ends_in_slash(cls, url: str) -> str:
        # Without the slash, the SDK drops the version.
        return url.rstrip("/") + "/"
