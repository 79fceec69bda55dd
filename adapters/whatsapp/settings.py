from pydantic import Field

from adapters.contract.settings import ASKED, Token, Words, allow_list
from adapters.meta.settings import GraphId, MetaSettings


class WhatsAppSettings(MetaSettings):
    access_token: Token = Field(
        description="a system user's token with whatsapp_business_messaging and "
        "whatsapp_business_management, from Business settings > System users"
    )
    phone_number_id: GraphId = Field(
        description="WhatsApp > API Setup > Phone number ID in the Meta app (not the number itself)"
    )
    business_account_id: GraphId | None = Field(
        None,
        description="WhatsApp > API Setup > WhatsApp Business Account ID; "
        "needed only to check and register the webhook",
        json_schema_extra=ASKED,
    )
    allow: Words = allow_list("phone numbers such as +15550100123, with no spaces in them")
    template: str | None = Field(
        None,
        pattern=r"^[a-z0-9_]+$",
        description="the name of an approved template without variables, from WhatsApp Manager, "
        "sent in place of an answer that missed the 24-hour window",
    )
    template_language: str = Field(
        "en_US",
        pattern=r"^[a-z]{2,3}(_[A-Z]{2,3})?$",
        description="that template's language code in WhatsApp Manager, such as en_US",
    )
