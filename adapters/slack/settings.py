"""The settings of one Slack app."""

from typing import Self

from pydantic import Field, model_validator

from adapters.contract.settings import (
    FOR_WEBHOOK,
    AccountSettings,
    SecureUrl,
    Token,
    Words,
    allow_list,
    instead_of_webhook,
)


class SlackSettings(AccountSettings):
    bot_token: Token = Field(
        description="the Bot User OAuth Token (xoxb-...), under OAuth & Permissions "
        "at https://api.slack.com/apps"
    )
    signing_secret: Token | None = Field(
        None,
        description="for webhooks: the Signing Secret, under the app's Basic Information",
        json_schema_extra=FOR_WEBHOOK,
    )
    app_token: Token | None = Field(
        None,
        description="for Socket Mode, which needs no public address: an App-Level Token (xapp-...) "
        "with connections:write, under the app's Basic Information",
        json_schema_extra=instead_of_webhook("Socket Mode"),
    )
    allow: Words = allow_list("user ids (U...) and channel ids (C...)")
    api_url: SecureUrl = Field("https://slack.com/api/", description="the Web API's address")

    @property
    def uses_webhook(self) -> bool:
        return not self.app_token

    @model_validator(mode="after")
    def _can_receive(self) -> Self:
        if not self.signing_secret and not self.app_token:
            raise ValueError(
                "set SLACK_SIGNING_SECRET (the Signing Secret, under the app's Basic Information) "
                "for webhooks, or SLACK_APP_TOKEN for Socket Mode"
            )
        return self
