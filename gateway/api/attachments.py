"""Keep a request's files, within the limits."""

from collections.abc import Sequence

from adapters.downloads import named_file
from gateway.api.errors import Refusal
from gateway.settings import MIB
from gateway.store.api_threads import StoredFile
from gateway.turns.services import Services
from runtime.files import File, FileStore

MAX_FILES = 100


async def store_files(services: Services, owner: str, files: Sequence[File]) -> list[StoredFile]:
    each, together = (
        services.settings.max_attachment_mib,
        services.settings.max_turn_attachments_mib,
    )
    if len(files) > MAX_FILES:
        raise Refusal(413, f"files: there are more than {MAX_FILES}.")
    for file in files:
        if len(file.data) > each * MIB:
            raise Refusal(413, f"files: {file.name[:80]!r} is over the limit of {each:g} MiB.")
    if sum(len(file.data) for file in files) > together * MIB:
        raise Refusal(413, f"files: together they are over the limit of {together:g} MiB.")
    return [await store_file(services.files, owner, file) for file in files]


async def store_file(store: FileStore, owner: str, given: File) -> StoredFile:
    file = named_file(given.name, given.mime_type, given.data)
    return StoredFile(
        attachment_id=await store.put(owner, file),
        name=file.name,
        mime_type=file.mime_type,
        size=len(file.data),
    )
