from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from adapters.contract.settings import ASKED, AccountSettings, SecureUrl, Words, allow_list


def _bare_id(value: str) -> str:
    if not all(character.isalnum() or character in "-._" for character in value):
        raise ValueError("must be the id alone, with no spaces, braces or address around it")
    return value


BareId = Annotated[str, AfterValidator(_bare_id)]


class TeamsSettings(AccountSettings):
    app_id: BareId = Field(
        min_length=1,
        description="the Microsoft App ID, on the Azure Bot's Configuration page",
    )
    app_password: SecretStr = Field(
        min_length=1,
        description="a client secret's Value, under the app registration's Certificates & secrets",
    )
    tenant_id: BareId = Field(
        "",
        description="the Directory (tenant) ID, on the app registration's Overview page",
        json_schema_extra=ASKED,
    )
    allow: Words = allow_list("Entra object ids, and ids of chats, channels or teams (19:...)")
    multi_tenant: bool = Field(
        False,
        description="whether the Azure Bot's type is Multi Tenant, as is assumed with no tenant id",
    )
    group_streaming: bool = Field(
        False, description="whether to try native streams in group chats and channels too"
    )
    openid_url: SecureUrl = Field(
        "https://login.botframework.com/v1/.well-known/openidconfiguration",
        description="the whole address of the metadata that names the webhooks' signing keys",
    )
    token_url: SecureUrl | None = Field(
        None, description="the whole address that issues the bot's tokens, if not Microsoft's"
    )

    @property
    def token_endpoint(self) -> str:
        single_tenant = self.tenant_id and not self.multi_tenant
        authority = self.tenant_id if single_tenant else "botframework.com"
        return self.token_url or f"https://login.microsoftonline.com/{authority}/oauth2/v2.0/token"
