"""The three streaming methods, and the agent session's status."""

import time
from dataclasses import replace
from typing import Literal

from gateway.simulators.display import markdown_html
from gateway.simulators.room import Task
from gateway.simulators.slack import markup
from gateway.simulators.slack.state import Json, Post, Stream, Thread, refuse, size
from gateway.simulators.slack.workspace import Workspace

_TASK_STATUSES: dict[str, Literal["running", "done", "failed"]] = {
    "pending": "running",
    "in_progress": "running",
    "complete": "done",
    "error": "failed",
}


def start(slack: Workspace, arguments: Json) -> Json:
    thread = slack.thread_at(arguments["channel"], arguments.get("thread_ts"))
    if not slack.can_stream:
        refuse("channel_type_not_supported")
    for name in ("recipient_user_id", "recipient_team_id"):
        if thread.group and not arguments.get(name):
            refuse(f"missing_{name}")
    post = slack.draft(thread)
    post.stream = Stream(time.monotonic(), "markdown_text" not in arguments)
    post.shown.display, post.shown.streaming = markdown_html, True
    _write(slack, post, post.stream, arguments)
    slack.add(post)
    _set_status(slack, thread, "processing")
    return {"channel": thread.channel, "ts": post.shown.id}


def append(slack: Workspace, arguments: Json) -> Json:
    post, stream = _live(slack, arguments)
    if not arguments.get("chunks") and not arguments.get("markdown_text"):
        refuse("no_text")
    _write(slack, post, stream, arguments)
    return {"channel": post.thread.channel, "ts": post.shown.id}


def stop(slack: Workspace, arguments: Json) -> Json:
    post, stream = _live(slack, arguments)
    _write(slack, post, stream, arguments)
    end(post)
    if "metadata" in arguments:
        post.fields["metadata"] = arguments["metadata"]
    _set_status(slack, post.thread, arguments.get("session_status", "active"))
    return {"channel": post.thread.channel, "ts": post.shown.id}


def set_status(slack: Workspace, arguments: Json) -> Json:
    if not slack.is_agent:
        refuse("not_authorized")
    if not arguments.get("thread_ts"):
        refuse("thread_ts_required")
    if arguments["status"] not in ("processing", "active", "suspended", "closed"):
        refuse("invalid_status")
    thread = slack.thread_at(arguments["channel_id"], arguments["thread_ts"])
    _set_status(slack, thread, arguments["status"])
    return {}


def end(post: Post) -> None:
    post.shown.streaming = False
    post.thread.pings += markup.images(post.shown.body)
    for task in post.shown.tasks.values():
        if task.status == "running":
            task.status = "failed"


def is_live(slack: Workspace, post: Post) -> bool:
    """A stream's age is checked only when it is next used, so that an abandoned one shows."""
    age = time.monotonic() - post.stream.started if post.stream else 0
    if post.shown.streaming and age > slack.stream_seconds:
        end(post)
    return post.shown.streaming


def _set_status(slack: Workspace, thread: Thread, status: str) -> None:
    if slack.is_agent:
        thread.status = status
        thread.typing_until = time.time() + 3600 if status == "processing" else 0


def _live(slack: Workspace, arguments: Json) -> tuple[Post, Stream]:
    post = slack.own_post(arguments, "message_not_owned_by_app")
    if post.stream and post.stream.stopped_by_user:
        refuse("stopped_by_user")
    if not post.stream or not is_live(slack, post):
        refuse("message_not_in_streaming_state")
    return post, post.stream


def _chunks(stream: Stream, arguments: Json) -> list[Json]:
    if "chunks" in arguments and "markdown_text" in arguments:
        refuse("cannot_provide_both_markdown_text_and_chunks")
    if ("markdown_text" if stream.uses_chunks else "chunks") in arguments:
        refuse("streaming_mode_mismatch")
    if "markdown_text" in arguments:
        return [{"type": "markdown_text", "text": arguments["markdown_text"]}]
    return list(arguments.get("chunks", ()))


def _write(slack: Workspace, post: Post, stream: Stream, arguments: Json) -> None:
    """All of a call's chunks, or none."""
    shown, text, grown, pinged = post.shown, "", 0, []
    tasks = dict(shown.tasks)
    for chunk in _chunks(stream, arguments):
        if chunk["type"] == "markdown_text":
            text += chunk["text"]
        elif chunk["type"] == "task_update" and chunk["status"] in _TASK_STATUSES:
            fields = [chunk["title"], chunk.get("details", ""), chunk.get("output", "")]
            if not chunk["title"] or max(map(size, fields)) > 256:
                refuse("invalid_chunks")
            task = tasks.get(chunk["id"]) or Task("", "running")
            grown += sum(map(size, fields)) - size(task.title)
            # A repeated id replaces the title and the status, but adds to the rest.
            details = "\n".join(filter(None, (task.details, *fields[1:])))
            status = _TASK_STATUSES[chunk["status"]]
            tasks[chunk["id"]] = replace(task, title=fields[0], status=status, details=details)
            pinged += markup.pings("\n".join(fields))
        else:
            refuse("invalid_chunks")
    grown += size(text)
    if size(text) > 12_000 or stream.size + grown > slack.stream_bytes:
        refuse("msg_too_long")
    if len(tasks) > 50:
        refuse("msg_blocks_too_many")
    stream.size += grown
    shown.tasks = tasks
    if text:
        seen = len(shown.body)
        shown.write(shown.body + text)
        pinged += markup.pings(shown.body, seen)
    post.thread.pings += pinged
