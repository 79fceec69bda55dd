from adapters.contract.chat import Chat
from adapters.contract.inbound import Conversation, Event
from adapters.markdown import Format, utf16_size
from adapters.markdown.plain import PLAIN
from adapters.messenger.settings import MessengerSettings
from adapters.meta.adapter import arrival
from adapters.meta.chat import FileKind
from adapters.meta.graph import Graph
from adapters.meta.messaging.adapter import Account, MessagingAdapter, learn_id
from adapters.meta.messaging.chat import MessagingChat
from adapters.payload import Json, text_at


async def page_id(graph: Graph, settings: MessengerSettings) -> str:
    return settings.page_id or await learn_id(graph, "MESSENGER_PAGE_ID", "me", "id")


class MessengerChat(MessagingChat):
    formats = (Format(PLAIN, 2000, utf16_size),)
    file_kinds = (
        FileKind("image", ("image/jpeg", "image/png", "image/gif"), 25),
        FileKind("audio", ("audio/",), 25),
        FileKind("video", ("video/",), 25),
        FileKind("file", ("",), 25),
    )
    sends_per_second = 300
    # Meta's policy asks a bot to answer within 30 seconds.
    holding_after = 25

    async def tagged(self, message: Json, tag: str) -> Json:
        return {**message, "metadata": tag}


class MessengerAdapter(MessagingAdapter[MessengerSettings]):
    webhook_object = "page"

    async def connect(self) -> None:
        page = await page_id(self.graph, self.settings)
        self.account = Account(page, page)

    def chat(self, conversation: Conversation) -> Chat:
        return MessengerChat(self.graph, self.account.sender_id, conversation)

    def echo(self, item: Json) -> Event | None:
        tag = text_at(item, "message", "metadata")
        return arrival(text_at(item, "message", "mid"), tag) if tag else None
