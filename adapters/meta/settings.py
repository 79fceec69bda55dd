"""The settings of every account that is reached through a Meta app."""

from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr, field_validator

from adapters.contract.settings import GENERATED, AccountSettings, SecureUrl, Token


def _graph_id(value: str) -> str:
    if not (value.isascii() and value.replace("-", "").replace("_", "").isalnum()):
        raise ValueError("must be an id such as 106540352242922, not a name, number or address")
    return value


GraphId = Annotated[str, AfterValidator(_graph_id)]


class MetaSettings(AccountSettings):
    access_token: Token
    app_secret: SecretStr = Field(
        description="App settings > Basic > App secret at developers.facebook.com/apps; "
        "several may be given with commas"
    )
    verify_token: SecretStr = Field(
        min_length=1,
        description="a secret of your choice, pasted beside the webhook's address in the Meta app",
        json_schema_extra=GENERATED,
    )
    api_url: SecureUrl = Field(
        "https://graph.facebook.com", description="the Graph API's address, without a version"
    )
    api_version: str = Field(
        "v26.0", pattern=r"^v\d+\.\d+$", description="the Graph API's version, such as v26.0"
    )

    @field_validator("app_secret")
    @classmethod
    def _holds_a_secret(cls, value: SecretStr) -> SecretStr:
        if not _split(value):
            raise ValueError("must not be empty")
        return value

    @property
    def app_secrets(self) -> list[str]:
        """Any of them may sign a webhook. The first is the Meta app's own."""
        return _split(self.app_secret)


def _split(secrets: SecretStr) -> list[str]:
    return secrets.get_secret_value().replace(",", " ").split()
