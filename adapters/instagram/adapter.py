from collections.abc import Mapping, Sequence
from dataclasses import replace

from adapters.contract.adapter import Duty, Host
from adapters.contract.chat import Chat
from adapters.contract.inbound import Conversation, Event, Reference
from adapters.instagram import echoes
from adapters.instagram.settings import InstagramSettings
from adapters.instagram.token import RenewingGraph
from adapters.markdown import Format, utf8_size
from adapters.markdown.plain import PLAIN
from adapters.meta.chat import FileKind
from adapters.meta.graph import Graph
from adapters.meta.messaging.adapter import Account, MessagingAdapter, learn_id
from adapters.meta.messaging.chat import MessagingChat
from adapters.payload import Json
from runtime.files import File


async def find_account(graph: Graph, settings: InstagramSettings) -> Account:
    # With Instagram Login, webhooks name the account by `user_id`, and not by its `id`.
    node = settings.page_id or "me"
    field = "instagram_business_account" if settings.page_id else "user_id"
    account_id = settings.account_id or await learn_id(graph, "INSTAGRAM_ACCOUNT_ID", node, field)
    return Account(account_id, settings.page_id or account_id)


class InstagramChat(MessagingChat):
    formats = (Format(PLAIN, 1000, utf8_size),)
    file_kinds = (
        FileKind("image", ("image/jpeg", "image/png", "image/gif"), 8),
        FileKind(
            "audio", ("audio/aac", "audio/mp4", "audio/x-m4a", "audio/wav", "audio/x-wav"), 25
        ),
        FileKind("video", ("video/",), 25),
        FileKind("file", ("application/pdf",), 25),
    )
    sends_per_second = 100
    upload_form: Mapping[str, str] = {"platform": "instagram"}

    def __init__(self, host: Host, graph: Graph, sender_id: str, chat: Conversation) -> None:
        super().__init__(graph, sender_id, chat)
        self._host = host

    async def tagged(self, message: Json, tag: str) -> Json:
        if "text" in message:
            await echoes.expect(self._host, self.person, message["text"], tag)
        return message

    async def upload(self, file: File, tag: str) -> None:
        # Instagram refuses a name that is not ASCII.
        name = "".join(letter if letter.isascii() else "_" for letter in file.name)
        await super().upload(replace(file, name=name), tag)


class InstagramAdapter(MessagingAdapter[InstagramSettings]):
    webhook_object = "instagram"

    def __init__(self, settings: InstagramSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._duties: list[Duty] = []
        if not settings.page_id:  # With Facebook Login the token is the Page's.
            self.graph = RenewingGraph(settings, host)
            self._duties.append(Duty("token", self.graph.renew))

    def duties(self) -> Sequence[Duty]:
        return self._duties

    async def connect(self) -> None:
        self.account = await find_account(self.graph, self.settings)

    def chat(self, conversation: Conversation) -> Chat:
        return InstagramChat(self.host, self.graph, self.account.sender_id, conversation)

    def echo(self, item: Json) -> Event | None:
        return echoes.reference(item)

    async def resolve(self, reference: Reference) -> Sequence[Event]:
        return await echoes.receipts(self.host, reference)
