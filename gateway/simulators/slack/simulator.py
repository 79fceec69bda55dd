"""What people do in the workspace: write, press buttons, fill in modals and stop the agent."""

import asyncio
import re
import time
from collections.abc import Mapping, Sequence

from gateway.simulators.room import Person, Room, Shown, ShownInput, Upload
from gateway.simulators.simulator import Delivery
from gateway.simulators.slack import markup, streams
from gateway.simulators.slack.server import Server
from gateway.simulators.slack.state import BOT_USER, TEAM, Json, Post, Thread, Trigger, team_of

_Values = Mapping[str, str | list[str]]


class SlackSimulator(Server):
    def write(
        self,
        room: Room,
        text: str,
        *,
        person: Person | None = None,
        files: Sequence[Upload] = (),
        mention: bool = True,
    ) -> Delivery:
        """A room's first message is the root of its thread. `@Name` mentions a person."""
        thread, author = self.thread_of(room), self._acting(room, person)
        mentioned = mention and room.group
        encoded = re.sub(r"(?<!\w)@(\w+)", self._mention, markup.encode(text))
        fields: Json = {
            "user": author.id,
            "team": team_of(author),
            "text": f"<@{BOT_USER}> {encoded}".strip() if mentioned else encoded,
        }
        if author.is_bot:
            fields |= {"bot_id": f"B{author.id[1:]}", "bot_profile": {"name": author.name}}
        if files:
            fields |= {"subtype": "file_share", "files": [self._share(each) for each in files]}
        shown = Shown(self.new_ts(), author, files=list(files))
        shown.write(f"@Threadline {text}" if mentioned else text)
        self.add(Post(thread, shown, fields))
        event = fields | {"channel": thread.channel, "event_ts": shown.id}
        shared = {"is_ext_shared_channel": not author.insider}
        message = self.event(event | {"channel_type": "channel" if room.group else "im"}, **shared)
        if not mentioned:
            return message
        copy = self.event(event | {"type": "app_mention"}, **shared)
        first, second = (copy, message) if self.mention_first else (message, copy)
        first.twin = second
        return first

    async def press(
        self,
        room: Room,
        message: Shown,
        label: str,
        *,
        person: Person | None = None,
        values: _Values | None = None,
    ) -> Delivery:
        """With `values`, the modal that the button opens is filled in and submitted too."""
        thread, who = self.thread_of(room), self._acting(room, person or message.only_for)
        button = message.button(label)
        if message.only_for and not button.data:
            thread.messages.remove(message)
            return Delivery(b"", {})
        if message.only_for:
            return await self._submit(thread, message, who, values or {}) or Delivery(b"", {})
        payload = self._interaction("block_actions", thread, who)
        place = {"channel_id": thread.channel, "thread_ts": thread.ts, "message_ts": message.id}
        payload |= {
            "channel": {"id": thread.channel},
            "container": {"type": "message", "is_ephemeral": False, **place},
            "message": {"type": "message", "ts": message.id, "thread_ts": thread.ts},
            "actions": [button.data | {"action_ts": self.new_ts()}],
        }
        click = await self.deliver(self.interaction(payload))
        if values is None:
            return click
        trigger = self.triggers[payload["trigger_id"]]
        while not trigger.dialog:
            if time.monotonic() - trigger.at > self.trigger_seconds:
                return click
            await asyncio.sleep(0.02)
        return await self._submit(thread, trigger.dialog, who, values) or click

    def shows_stop(self, room: Room) -> bool:
        is_processing = self.thread_of(room).status == "processing"
        return is_processing or any(each.streaming for each in room.messages)

    async def press_stop(self, room: Room, person: Person | None = None) -> None:
        """Slack halts the thread's streams, and leaves its status to the app."""
        thread, halted = self.thread_of(room), []
        for shown in thread.answers:
            post = self.posts[shown.id]
            if post.stream and shown.streaming:
                post.stream.stopped_by_user = True
                streams.end(post)
                halted.append(shown.id)
        event = {
            "type": "agent_session_stopped",
            "channel": thread.channel,
            "thread_ts": thread.ts,
            "user": self._acting(room, person).id,
            "streaming_message_ts": halted,
            "event_ts": self.new_ts(),
        }
        await self.deliver(self.event(event))

    def _acting(self, room: Room, person: Person | None) -> Person:
        person = person or room.person
        self.members[person.id] = person
        return person

    def _mention(self, match: re.Match[str]) -> str:
        named = (each for each in self.members.values() if each.name == match[1])
        return next((f"<@{person.id}>" for person in named), match[0])

    def _share(self, upload: Upload) -> Json:
        file_id = self.keep(upload)
        stub = {"id": file_id, "file_access": "check_file_info"}
        return stub if self.file_stubs else self.file_fields(file_id)

    def _interaction(self, kind: str, thread: Thread, person: Person) -> Json:
        trigger_id = f"trigger-{next(self.serial)}"
        self.triggers[trigger_id] = Trigger(thread, person, time.monotonic())
        user = {"id": person.id, "username": person.name.lower(), "team_id": team_of(person)}
        return {"type": kind, "user": user, "team": {"id": TEAM}, "trigger_id": trigger_id}

    async def _submit(
        self, thread: Thread, dialog: Shown, person: Person, values: _Values
    ) -> Delivery | None:
        """None where Slack's client keeps the modal open, as a required input is empty."""
        if unknown := values.keys() - {each.label for each in dialog.inputs}:
            raise LookupError(f"the modal has no input {min(unknown)!r}")
        state = {}
        for field in dialog.inputs:
            given = values.get(field.label, field.default)
            entered = [each for each in ([given] if isinstance(given, str) else given) if each]
            if field.required and not entered:
                return None
            action_id = field.data["element"]["action_id"]
            state[field.data["block_id"]] = {action_id: _state(field, entered)}
        payload = self._interaction("view_submission", thread, person)
        payload["view"] = dialog.buttons[0].data | {"state": {"values": state}}
        delivery = await self.deliver(self.interaction(payload))
        if delivery.status == 200 and not delivery.response and dialog in thread.messages:
            thread.messages.remove(dialog)
        return delivery


def _state(field: ShownInput, entered: Sequence[str]) -> Json:
    element = field.data["element"]
    if field.kind in ("text", "number"):
        return {"type": element["type"], "value": entered[0] if entered else None}
    by_label = dict(zip(field.choices, element["options"], strict=True))
    chosen = [by_label[label] for label in entered]
    if field.kind == "choices":
        return {"type": element["type"], "selected_options": chosen}
    return {"type": element["type"], "selected_option": chosen[0] if chosen else None}
