"""The Web API's methods, with the scope and the quota of each."""

import json
import math
import mimetypes
import time
from collections.abc import Callable
from typing import NamedTuple

from gateway.simulators.display import markdown_html
from gateway.simulators.room import Person, Shown, ShownButton, Upload
from gateway.simulators.simulator import Refusal
from gateway.simulators.slack import blocks, markup, streams
from gateway.simulators.slack.state import (
    BOT_ID,
    BOT_USER,
    TEAM,
    Json,
    Post,
    refuse,
    size,
    team_of,
    throttled,
)
from gateway.simulators.slack.workspace import Workspace

_BOT = Person(BOT_USER, "Threadline", is_bot=True)


def count(slack: Workspace, scope: str, calls: int, seconds: float) -> None:
    if wait := slack.over_quota(scope, calls, seconds):
        raise Refusal("ratelimited", throttled(math.ceil(wait)))


def _fill(post: Post, arguments: Json, text_limit: int, markdown_limit: int) -> None:
    shown, text, markdown = post.shown, arguments.get("text", ""), arguments.get("markdown_text")
    if markdown is not None and ("text" in arguments or "blocks" in arguments):
        refuse("markdown_text_conflict")
    if size(text) > text_limit or size(markdown or "") > markdown_limit:
        refuse("msg_too_long")
    pinged = markup.pings(markdown or text)
    if arguments.get("link_names") or arguments.get("parse") == "full":
        pinged += markup.bare_pings(markdown or text)
    if arguments.get("blocks"):
        pinged += blocks.draw(shown, arguments["blocks"], 50)
    elif not (markdown or text).strip():
        refuse("no_text")
    else:
        as_text = markup.mrkdwn_html if arguments.get("mrkdwn", True) else markup.text_html
        shown.display, shown.buttons, shown.inputs = markdown_html if markdown else as_text, [], []
        shown.write(markdown or text)
    post.thread.pings += pinged + markup.images(markdown or "")
    if "metadata" in arguments:
        post.fields["metadata"] = arguments["metadata"]


def _post_message(slack: Workspace, arguments: Json) -> Json:
    thread = slack.thread_at(arguments["channel"], arguments.get("thread_ts"))
    count(slack, f"chat.postMessage:{thread.channel}", 1, 1)
    post = slack.draft(thread)
    _fill(post, arguments, 40_000, 12_000)
    if arguments.get("unfurl_links") or arguments.get("unfurl_media", True):
        thread.pings += markup.addresses(post.shown.body)
    slack.add(post)
    return {"channel": thread.channel, "ts": post.shown.id}


def _update(slack: Workspace, arguments: Json) -> Json:
    post = slack.own_post(arguments, "cant_update_message")
    if streams.is_live(slack, post):
        refuse("streaming_state_conflict")
    _fill(post, arguments | {"mrkdwn": True}, 4000, slack.update_markdown_bytes)
    post.shown.tasks = {}
    post.shown.edits += 1
    return {"channel": post.thread.channel, "ts": post.shown.id}


def _delete(slack: Workspace, arguments: Json) -> Json:
    post = slack.own_post(arguments, "cant_delete_message")
    del slack.posts[post.shown.id]
    post.thread.messages.remove(post.shown)
    post.thread.deleted += 1
    return {"channel": post.thread.channel, "ts": post.shown.id}


def _post_ephemeral(slack: Workspace, arguments: Json) -> Json:
    post = slack.draft(slack.thread_at(arguments["channel"], arguments.get("thread_ts")))
    post.shown.only_for = slack.members.get(arguments["user"]) or refuse("user_not_in_channel")
    _fill(post, arguments, 40_000, 12_000)
    post.thread.messages.append(post.shown)
    return {"message_ts": post.shown.id}


def _replies(slack: Workspace, arguments: Json) -> Json:
    thread = slack.thread_at(arguments["channel"], arguments["ts"])
    if (needed := "channels:history" if thread.group else "im:history") not in slack.scopes:
        refuse("missing_scope", needed=needed)
    limit = min(int(arguments.get("limit", 1000)), 1000)
    if slack.reduced_history:
        count(slack, "reduced history", 1, 60)
        limit = 15
    oldest, latest = float(arguments.get("oldest", 0)), float(arguments.get("latest", math.inf))
    listed = []
    for shown in thread.messages:
        if shown.only_for or not (shown.id == thread.ts or oldest < float(shown.id) < latest):
            continue
        post = slack.posts[shown.id]
        fields = {"text": shown.body, **post.fields, "thread_ts": thread.ts}
        if "metadata" in fields and arguments.get("include_all_metadata") not in ("1", "true"):
            fields["metadata"] = {"event_type": fields["metadata"]["event_type"]}
        if post.stream and slack.shows_streaming_state:
            fields["streaming_state"] = "in_progress" if shown.streaming else "completed"
        listed.append(fields)
    return {"messages": listed[:limit], "has_more": len(listed) > limit}


def _open_view(slack: Workspace, arguments: Json) -> Json:
    trigger = slack.triggers.get(arguments["trigger_id"]) or refuse("invalid_trigger_id")
    if trigger.used:
        refuse("exchanged_trigger_id")
    if time.monotonic() - trigger.at > slack.trigger_seconds:
        refuse("expired_trigger_id")
    view = arguments["view"] | {"id": f"V{next(slack.serial):08}"}
    if view["type"] != "modal" or size(view.get("private_metadata", "")) > 3000:
        refuse("invalid_arguments")
    dialog = Shown(view["id"], None, only_for=trigger.person)
    blocks.plain(view["title"], 24)
    blocks.draw(dialog, view["blocks"], 100)
    dialog.buttons = [
        ShownButton(blocks.plain(view["submit"], 24), view, "primary"),
        ShownButton(blocks.plain(view["close"], 24) if "close" in view else "Cancel"),
    ]
    trigger.used, trigger.dialog = True, dialog
    trigger.thread.messages.append(dialog)
    return {"view": view}


def _upload_url(slack: Workspace, arguments: Json) -> Json:
    name = arguments["filename"]
    if int(arguments["length"]) <= 0:
        refuse("invalid_arguments")
    file_id = slack.keep(Upload(name, mimetypes.guess_type(name)[0] or "text/plain", b""))
    return {"upload_url": f"{slack.url}/upload/{file_id}", "file_id": file_id}


def _complete_upload(slack: Workspace, arguments: Json) -> Json:
    post = slack.draft(slack.thread_at(arguments["channel_id"], arguments.get("thread_ts")))
    named = arguments["files"]
    ids = [each["id"] for each in (json.loads(named) if isinstance(named, str) else named)]
    if any(each in slack.shared or not slack.files[each].data for each in ids):
        refuse("file_not_found")
    slack.shared.update(ids)
    post.shown.files = [slack.files[each] for each in ids]
    post.fields["files"] = [slack.file_fields(each) for each in ids]
    if comment := arguments.get("initial_comment"):
        _fill(post, {"text": comment}, 40_000, 0)
    slack.add(post)
    return {"files": post.fields["files"]}


def _file_info(slack: Workspace, arguments: Json) -> Json:
    if arguments["file"] not in slack.files:
        refuse("file_not_found")
    return {"file": slack.file_fields(arguments["file"])}


def _user_info(slack: Workspace, arguments: Json) -> Json:
    person = _BOT if arguments["user"] == BOT_USER else slack.members.get(arguments["user"])
    if not person:
        refuse("user_not_found")
    profile = {"display_name": "", "real_name": person.name}
    return {"user": {"id": person.id, "team_id": team_of(person), "profile": profile}}


def _auth_test(slack: Workspace, arguments: Json) -> Json:
    names = {"team": "Alder", "user": "threadline"}
    return {"team_id": TEAM, "user_id": BOT_USER, "bot_id": BOT_ID, **names}


def _open_connection(slack: Workspace, arguments: Json) -> Json:
    count(slack, "connections", 5, 300)  # One a minute, with some burst.
    ticket = f"ticket-{next(slack.serial)}"
    slack.tickets.add(ticket)
    return {"url": f"{slack.url.replace('http', 'ws', 1)}/link/{ticket}"}


class Method(NamedTuple):
    act: Callable[[Workspace, Json], Json]
    per_minute: int
    scope: str = ""
    writes: bool = False
    takes_json: bool = True


METHODS = {
    "agents.sessions.setStatus": Method(streams.set_status, 100, "assistant:write"),
    "apps.connections.open": Method(_open_connection, 5),
    "auth.test": Method(_auth_test, 600),
    "chat.appendStream": Method(streams.append, 100, "chat:write", writes=True),
    "chat.delete": Method(_delete, 50, "chat:write", writes=True),
    "chat.postEphemeral": Method(_post_ephemeral, 100, "chat:write"),
    "chat.postMessage": Method(_post_message, 300, "chat:write", writes=True),
    "chat.startStream": Method(streams.start, 20, "chat:write", writes=True),
    "chat.stopStream": Method(streams.stop, 20, "chat:write", writes=True),
    "chat.update": Method(_update, 50, "chat:write", writes=True),
    "conversations.replies": Method(_replies, 50, takes_json=False),
    "files.completeUploadExternal": Method(_complete_upload, 100, "files:write", writes=True),
    "files.getUploadURLExternal": Method(_upload_url, 100, "files:write", takes_json=False),
    "files.info": Method(_file_info, 100, "files:read", takes_json=False),
    "users.info": Method(_user_info, 100, "users:read", takes_json=False),
    "views.open": Method(_open_view, 100),
}
