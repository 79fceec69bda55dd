"""The page's server. It is an app of its own, so `serve` has none of these routes."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gateway.playground.chat import Chat
from gateway.playground.feed import Feed
from gateway.playground.guard import Guard
from gateway.playground.playground import Playground
from gateway.simulators.room import Upload

# No script can hide in these. Every other file is a download.
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_BYTES = "application/octet-stream"
_MOST_FILES = 10


class _Action(BaseModel):
    speaker: Annotated[int, Field(ge=0, le=1)] = 0


class _Said(_Action):
    text: str = ""
    mention: bool = True


class _Press(_Action):
    message: str
    label: str
    values: dict[str, str | list[str]] = {}


def playground_app(playground: Playground) -> Starlette:
    app = Starlette(
        routes=[
            Route("/api/feed", _feed),
            Route("/api/chats/{chat}/say", _say, methods=["POST"]),
            Route("/api/chats/{chat}/press", _press, methods=["POST"]),
            Route("/api/chats/{chat}/stop", _stop, methods=["POST"]),
            Route("/api/chats/{chat}/new", _start_again, methods=["POST"]),
            Route("/api/chats/{chat}/files/{number:int}", _file),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[Middleware(Guard)],
        exception_handlers=dict.fromkeys((LookupError, ValueError, ClientDisconnect), _explain),
    )
    app.state.playground = playground
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        return PlainTextResponse("That request is malformed.", 400)
    cause = str(error).rstrip(".")
    status = 404 if isinstance(error, LookupError) else 422
    return PlainTextResponse(f"{cause[:1].upper()}{cause[1:]}.", status)


def _chat(request: Request) -> Chat:
    playground: Playground = request.app.state.playground
    if not (chat := playground.chats.get(request.path_params["chat"])):
        raise LookupError("there is no such chat")
    return chat


async def _feed(request: Request) -> Response:
    feed = Feed(request.app.state.playground)
    return StreamingResponse(feed.events(), media_type="text/event-stream")


async def _say(request: Request) -> Response:
    chat = _chat(request)
    async with request.form(max_files=_MOST_FILES) as form:
        said = _Said.model_validate(dict(form))
        files = [
            Upload(part.filename or "file", part.content_type or _BYTES, await part.read())
            for part in form.getlist("files")
            if isinstance(part, UploadFile)
        ]
    # A browser sends a form's line breaks as CRLF.
    text = said.text.replace("\r\n", "\n").strip()
    if not text and not files:
        raise ValueError("write something or attach a file")
    await chat.say(said.speaker, text, files, mention=said.mention)
    return Response(status_code=204)


async def _press(request: Request) -> Response:
    press = _Press.model_validate_json(await request.body())
    await _chat(request).press(press.speaker, press.message, press.label, press.values)
    return Response(status_code=204)


async def _stop(request: Request) -> Response:
    await _chat(request).stop(_Action.model_validate_json(await request.body()).speaker)
    return Response(status_code=204)


async def _start_again(request: Request) -> Response:
    _chat(request).start_again()
    return Response(status_code=204)


async def _file(request: Request) -> Response:
    files = _chat(request).message(request.query_params.get("message", "")).files
    if (number := request.path_params["number"]) >= len(files):
        raise LookupError("the message has no such file")
    file = files[number]
    return Response(
        file.data,
        media_type=file.mime_type if file.mime_type in _PICTURES else _BYTES,
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, '')}"},
    )
