"""A run's reply as A2A artifacts."""

from urllib.parse import quote, urlencode

from a2a import types

from gateway.api.a2a.data import data_part
from gateway.store.api_runs import ApiRun
from runtime.files import from_base64
from runtime.requests import AgentReply, AgentRequestFile

# Of base64, for a run. The SDK encodes a reply on the event loop, at about 7 ms a megabyte.
_INLINE_CHARACTERS = 2 * 2**20 * 4 // 3 + 4


def whole(run: ApiRun, reply: AgentReply, address: str) -> list[types.Artifact]:
    return [*([text(run, reply.text)] if reply.text else []), *beside_text(run, reply, address)]


def text(run: ApiRun, words: str) -> types.Artifact:
    part = types.Part(text=words, media_type="text/markdown")
    return types.Artifact(artifact_id=f"{run.id}-answer", name="answer", parts=[part])


def beside_text(run: ApiRun, reply: AgentReply, address: str) -> list[types.Artifact]:
    """Files that do not fit are given by a URL below the gateway's `address`."""
    parts = [] if reply.result is None else [("result", data_part(reply.result))]
    room = _INLINE_CHARACTERS
    for number, file in enumerate(reply.files):
        if len(file.file_data) <= room:
            room -= len(file.file_data)
            parts.append((file.name, _inline(file)))
        else:
            path = f"/api/v1/runs/{quote(run.request_id, safe='')}/files/{number}"
            url = f"{address}{path}?{urlencode({'session_id': run.session_id})}"
            parts.append(
                (file.name, types.Part(url=url, filename=file.name, media_type=file.mime_type))
            )
    return [
        types.Artifact(artifact_id=f"{run.id}-{number}", name=name, parts=[part])
        for number, (name, part) in enumerate(parts)
    ]


def _inline(file: AgentRequestFile) -> types.Part:
    try:
        raw = from_base64(file.file_data)
    except ValueError:
        return types.Part(text=f"The agent's file {file.name} was damaged.")
    return types.Part(raw=raw, filename=file.name, media_type=file.mime_type)
