"""What a chat on any of Meta's platforms does alike: whole messages, within a 24-hour window."""

import io
import time
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from adapters.contract.chat import Chat, Typing, Uploads
from adapters.contract.errors import FileRefused, Permanent, ServerFault, Unauthorized
from adapters.contract.inbound import Conversation
from adapters.meta.graph import Graph, WindowClosed
from adapters.payload import Json, text_at
from runtime.files import File

_WINDOW_SECONDS = 24 * 3600


@dataclass(frozen=True, slots=True)
class FileKind:
    name: str
    """The platform's word for it, such as `image`."""
    mime_types: tuple[str, ...]
    """Whole types, or their beginnings."""
    megabytes: int


@dataclass
class RenewedTyping(Typing):
    post: Callable[[], Awaitable[object]]
    interval: float

    async def show(self) -> None:
        await self.post()


class MetaChat(Chat, Uploads):
    """`address["heard_at"]` is when the person last wrote or tapped."""

    file_kinds: Sequence[FileKind]
    receipt_wait = 10

    def __init__(self, graph: Graph, sender_id: str, conversation: Conversation) -> None:
        self.graph = graph
        self.sender_id = sender_id
        self.person = conversation.id
        self.address = conversation.address
        self.pair_scope = f"pair:{conversation.id}"
        self.uploads = self

    @abstractmethod
    async def deliver(self, message: Json, tag: str) -> str:
        """Send a message of any type, and return its id."""

    @property
    def window_open(self) -> bool:
        return bool(time.time() < self.address["heard_at"] + _WINDOW_SECONDS)

    def require_window(self) -> None:
        if not self.window_open:
            raise WindowClosed("the 24-hour window has closed")

    async def post(self, body: Json) -> Json:
        return await self.graph.post(f"{self.sender_id}/messages", scope=self.pair_scope, json=body)

    async def ping(self) -> None:
        # A token that may send need not be allowed to read, and a refusal is an answer too.
        with suppress(Permanent, Unauthorized):
            await self.graph.get(self.sender_id, "id")

    def kind_of(self, file: File) -> str:
        for kind in self.file_kinds:
            if file.mime_type.startswith(kind.mime_types):
                if len(file.data) > kind.megabytes * 10**6:
                    raise FileRefused(f"it is over this chat's limit of {kind.megabytes} MB")
                return kind.name
        raise FileRefused("this chat does not take files of its type")

    async def store(self, edge: str, form: Json, field: str, file: File, id_field: str) -> str:
        """Upload a file, and return the id by which a message can attach it."""
        files = {field: (file.name, io.BytesIO(file.data), file.mime_type)}
        try:
            stored = await self.graph.post(f"{self.sender_id}/{edge}", data=form, files=files)
        except Permanent as error:
            raise FileRefused("the platform did not accept it") from error
        if file_id := text_at(stored, id_field):
            return file_id
        raise ServerFault("an upload was answered without an id")
