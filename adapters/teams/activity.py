"""The parts of an inbound activity that are read.

The SDK's `Activity` is not used here, because it drops mention details and `isTargeted`.
"""

from typing import Any

from pydantic import ConfigDict, Field, OnErrorOmit

from adapters.camel import CamelModel
from adapters.contract.settings import SecureUrl


class Part(CamelModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Account(Part):
    id: str = Field(min_length=1)
    name: str = ""
    aad_object_id: str = ""
    tenant_id: str = ""
    role: str = ""
    is_targeted: bool = False


class ConversationAccount(Part):
    id: str = Field(min_length=1)
    conversation_type: str = ""
    is_group: bool = False
    tenant_id: str = ""

    @property
    def scope(self) -> str:
        """`personal`, `groupChat` or `channel`."""
        return self.conversation_type or ("groupChat" if self.is_group else "personal")


class Named(Part):
    id: str = ""


class ChannelData(Part):
    tenant: Named = Named()
    team: Named = Named()


class Quote(Part):
    sender_id: str = ""
    preview: str = ""


class Entity(Part):
    type: str
    text: str = ""
    mentioned: Account | None = None
    quoted_reply: Quote | None = None


class Enclosure(Part):
    content_type: str
    name: str = ""
    content_url: str = ""
    content: Any = None


class Activity(Part):
    type: str
    id: str = Field(min_length=1)
    service_url: SecureUrl
    sender: Account = Field(alias="from")
    recipient: Account
    conversation: ConversationAccount
    channel_data: ChannelData = ChannelData()
    timestamp: str = ""
    reply_to_id: str = ""
    name: str = ""
    text: str = ""
    value: Any = None
    entities: list[OnErrorOmit[Entity]] = Field(default_factory=list)
    attachments: list[OnErrorOmit[Enclosure]] = Field(default_factory=list)
