from pydantic import Field

from adapters.contract.settings import SecureUrl, Token, Words, allow_list
from adapters.meta.settings import GraphId, MetaSettings


class InstagramSettings(MetaSettings):
    access_token: Token = Field(
        description="the account's token, from Instagram > API setup with Instagram login in the "
        "Meta app; with Facebook Login, the linked Page's token"
    )
    account_id: GraphId | None = Field(
        None, description="the account's id, shown beside its token; by default the API is asked"
    )
    page_id: GraphId | None = Field(
        None, description="only with Facebook Login: the id of the Page that the account is on"
    )
    allow: Words = allow_list("Instagram-scoped user ids")
    api_url: SecureUrl = Field(
        "https://graph.instagram.com",
        description="the Graph API's address; https://graph.facebook.com with Facebook Login",
    )
