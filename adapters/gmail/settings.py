"""Gmail's settings. With the three credentials alone, the mailbox is polled."""

import re
from typing import Self

from pydantic import Field, SecretStr, field_validator, model_validator

from adapters.contract.settings import AccountSettings, SecureUrl, Words, allow_list

_GOOGLE_API = "https://gmail.googleapis.com"
_CLIENT = "of a Desktop app OAuth client, in the Google Cloud console under Credentials"


class Endpoints(AccountSettings):
    """Google's addresses, which consent needs before the other settings exist."""

    api_url: SecureUrl = Field(_GOOGLE_API, description="the Gmail API's origin")
    token_url: SecureUrl = Field(
        "https://oauth2.googleapis.com/token", description="Google's OAuth token endpoint"
    )
    consent_url: SecureUrl = Field(
        "https://accounts.google.com/o/oauth2/v2/auth", description="Google's OAuth consent page"
    )
    keys_url: SecureUrl = Field(
        "https://www.googleapis.com/oauth2/v3/certs", description="the keys that sign pushes"
    )

    @model_validator(mode="after")
    def _tokens_stay_with_their_api(self) -> Self:
        if "token_url" not in self.model_fields_set and self.api_url.rstrip("/") != _GOOGLE_API:
            raise ValueError(
                "GMAIL_API_URL is not Google's, so set GMAIL_TOKEN_URL too: "
                "otherwise a real access token would be sent there"
            )
        return self


class GmailSettings(Endpoints):
    client_id: str = Field(description=f"the client ID {_CLIENT}")
    client_secret: SecretStr = Field(description=f"the client secret {_CLIENT}")
    refresh_token: SecretStr = Field(description="what `threadline init` gets by your consent")
    allow: Words = allow_list("e-mail addresses, and @example.com for a domain")
    topic: str | None = Field(
        None, description="for push: the Pub/Sub topic, as projects/PROJECT/topics/TOPIC"
    )
    push_service_account: str | None = Field(
        None, description="for push: the address of the push subscription's service account"
    )
    push_audience: str | None = Field(
        None, description="for push: the subscription's audience, if not the webhook's address"
    )
    poll_seconds: float | None = Field(
        None, ge=1, description="seconds between polls: 10 by default, or 60 with push"
    )
    aliases: Words = Field((), description="the mailbox's other addresses, never answered")
    answer_lists: bool = Field(
        False, description="whether mail that came through a list or a group is answered"
    )
    trust_internal: bool = Field(
        False,
        description="whether mail from the mailbox's own Workspace domain needs no authentication",
    )

    @property
    def uses_webhook(self) -> bool:
        return bool(self.topic)

    @field_validator("allow", "approvers", "aliases")
    @classmethod
    def _lower_case(cls, addresses: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(address.lower() for address in addresses)

    @field_validator("topic")
    @classmethod
    def _whole_topic(cls, topic: str | None) -> str | None:
        if topic and not re.fullmatch(r"projects/[^/\s]+/topics/[^/\s]+", topic):
            raise ValueError("must look like projects/PROJECT/topics/TOPIC")
        return topic

    @field_validator("push_service_account")
    @classmethod
    def _an_address(cls, address: str | None) -> str | None:
        if address and "@" not in address:
            raise ValueError("must be the service account's e-mail address")
        return address

    @model_validator(mode="after")
    def _push_is_whole(self) -> Self:
        if bool(self.topic) != bool(self.push_service_account):
            raise ValueError(
                "push needs both GMAIL_TOPIC and GMAIL_PUSH_SERVICE_ACCOUNT; "
                "set both, or neither to poll"
            )
        return self
