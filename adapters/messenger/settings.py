from pydantic import Field

from adapters.contract.settings import ASKED, Token, Words, allow_list
from adapters.meta.settings import GraphId, MetaSettings


class MessengerSettings(MetaSettings):
    access_token: Token = Field(
        description="the Page's token, from Messenger > Messenger API Settings in the Meta app"
    )
    page_id: GraphId | None = Field(
        None,
        description="the Page's id, shown beside its token; by default the API is asked",
        json_schema_extra=ASKED,
    )
    allow: Words = allow_list("Page-scoped user ids")
