"""The `/messages` API, with the rules by which it refuses."""

import json
import time
from typing import TYPE_CHECKING

from aiohttp import web

from gateway.simulators.cards import InvalidCard, draw_card
from gateway.simulators.display import plain_html
from gateway.simulators.room import Shown, Upload
from gateway.simulators.webex.markup import display, pings
from gateway.simulators.webex.records import Json, Post, new_id, not_found, page, require, stamp

if TYPE_CHECKING:
    from gateway.simulators.webex.simulator import WebexSimulator

TOO_LONG = "Message length limited to 7439 characters before encryption."
_MAX_TEXT_BYTES = 7439
_MAX_CARD_MESSAGE_BYTES = 22_740
_MAX_FILE_BYTES = 100 * 10**6
_MAX_EDITS = 10


class MessagesApi:
    def __init__(self, webex: WebexSimulator) -> None:
        self._webex = webex

    def create(self, request: web.Request, body: Json) -> web.Response:
        webex = self._webex
        space = webex.spaces.get(body.get("roomId", ""))
        if not space:
            raise not_found()
        if parent_id := body.get("parentId"):
            parent = webex.posts.get(parent_id)
            require(parent and parent.room is space.room, "Invalid parentId.")
            require(parent and "parentId" not in parent.wire, "Cannot reply to a reply.")
        files = body.get("files", [])
        require(len(files) <= 1, "Only one file may be sent with a message.")
        for file in files:
            require(isinstance(file, Upload), "Unable to retrieve content.")
            require(file.data, "The file is empty.")
            require(len(file.data) <= _MAX_FILE_BYTES, "The file is too large.", 413)
        shown = Shown(new_id("MESSAGE"), None, files=files)
        content = self._draw(shown, body)
        space.room.pings += pings(body.get("markdown", ""))
        post = webex.keep(space, shown, content, parent_id)
        if webex.echoes:
            webex.echo("created", post)
        return web.json_response(post.wire)

    def edit(self, request: web.Request, body: Json) -> web.Response:
        post = self._own(request)
        require(body.get("roomId") == post.room.id, "roomId cannot be null.")
        require(not (body.get("html") and body.get("markdown")), "Give html or markdown.")
        require(not post.shown.files, "Messages with files cannot be edited.")
        has_card = "attachments" in post.wire or "attachments" in body
        require(self._webex.cards_editable or not has_card, "Attachments cannot be edited.")
        require(post.shown.edits < _MAX_EDITS, "Maximum allowed edits reached for this message.")
        content = self._draw(post.shown, body)
        post.room.pings += pings(body.get("markdown", ""))
        post.shown.edits += 1
        for name in ("text", "markdown", "attachments"):
            post.wire.pop(name, None)
        post.wire |= content | {"updated": stamp(time.time())}
        if self._webex.echoes_edits:
            self._webex.echo("updated", post)
        return web.json_response(post.wire)

    def delete(self, request: web.Request, body: Json) -> web.Response:
        self._webex.remove(self._own(request).shown)
        return web.Response(status=204)

    def get(self, request: web.Request, body: Json) -> web.Response:
        post = self._webex.posts.get(request.match_info["id"])
        if not post or not (self._webex.reaches_bot(post) or not post.shown.author):
            raise not_found()
        return web.json_response(post.wire)

    def index(self, request: web.Request, body: Json) -> web.Response:
        webex = self._webex
        space = webex.spaces.get(request.query.get("roomId", ""))
        if not space:
            raise not_found()
        only_mentions = request.query.get("mentionedPeople") == "me"
        require(only_mentions or not space.room.group, "Failed to get activity.", 403)
        items = [
            post.wire
            for post in reversed(space.posts)
            if not only_mentions
            or webex.bot["id"] in post.wire.get("mentionedPeople", ())
            or (webex.lists_own_posts and not post.shown.author)
        ]
        return page(request, items, webex.page_size)

    def _own(self, request: web.Request) -> Post:
        post = self._webex.posts.get(request.match_info["id"])
        if not post:
            raise not_found()
        require(not post.shown.author, "The message is someone else's.", 403)
        return post

    def _draw(self, shown: Shown, body: Json) -> Json:
        """Show the body, or refuse it and change nothing. Returns what Webex keeps of it."""
        text, markdown = body.get("text", ""), body.get("markdown", "")
        require(text.strip() or markdown.strip() or shown.files, "Text or a file is required.")
        require(max(len(text.encode()), len(markdown.encode())) <= _MAX_TEXT_BYTES, TOO_LONG)
        if cards := body.get("attachments"):
            require(len(cards) == 1, "Only one card may be sent with a message.")
            require("<@" not in text + markdown, "A card's fallback may not hold mentions.")
            size = len(json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode())
            require(size <= _MAX_CARD_MESSAGE_BYTES, "The message is too large.")
            try:
                draw_card(shown, cards[0], max_version="1.3", max_actions=5)
            except InvalidCard as fault:
                require(False, f"Invalid card: {fault}")
        else:
            shown.display = display if markdown else plain_html
            shown.buttons, shown.inputs = [], []
            shown.write(markdown or text)
        kept = {"text": text or shown.text, "markdown": markdown, "attachments": cards}
        return {name: value for name, value in kept.items() if value}
