from dataclasses import replace

import pytest

from runtime.errors import Failure, Halt
from runtime.events import events_of
from runtime.hooks import PostHook, PreHook
from runtime.requests import AgentReply, AgentRequestText
from runtime.session import Session
from tests.support.agent import HANG_UP, approval, text, tool


class Before(PreHook):
    def __init__(self, word):
        self.word = word

    async def on_run(self, session, agent, requests):
        assert Session.current() is session
        session.volatile["seen"] = True
        self.session = session
        if requests and requests[0].prompt == "forbidden":
            return AgentReply("Not here.")
        return [AgentRequestText(prompt=f"{each.prompt} {self.word}") for each in requests]


class After(PostHook):
    def __init__(self, change):
        self.change = change

    async def on_run(self, session, requests, agent, reply):
        return replace(reply, text=self.change(reply.text))


def refuse(_):
    raise Halt("Blocked.")


async def test_agent_hooks_stand_outside_system_hooks(connect, agent):
    def hooks(name):
        return {"pre_hooks": [Before(name)], "post_hooks": [After(lambda t: f"{t} /{name}")]}

    chat = connect(agent.url, own=hooks("own"), system=hooks("system"))
    assert (await chat.say("hi")).text == "You said: hi own system /system /own"
    assert Session.current() is None


async def test_a_halted_request_reaches_no_agent_and_spends_no_pause(connect, agent):
    hook = Before("")
    chat = connect(agent.url, system={"pre_hooks": [hook]})
    agent.will(approval())
    await chat.say("delete")
    events = await chat.say("forbidden")
    assert (events.failure, events[-1].message) == (Failure.HALTED, "Not here.")
    assert (len(agent.runs), len(await chat.asked()), hook.session.volatile) == (1, 1, {})


@pytest.mark.parametrize("ending", [[], [HANG_UP]])
async def test_nothing_that_a_whole_reply_hook_removes_is_shown(connect, agent, ending):
    chat = connect(agent.url, system={"post_hooks": [After(lambda t: t.replace("4417", "#"))]})
    agent.will(tool("find", {"q": "4417"}, "4417"), text("It is 4417.", size=2, pause=1), *ending)
    events = await chat.say("code?")
    assert events.text == "It is #."
    assert "'4417'" not in repr(events)
    assert events.of("TOOL_CALL_START")


@pytest.mark.parametrize(("change", "code"), [(refuse, Failure.HALTED), (int, Failure.FAILED)])
async def test_a_hook_that_halts_or_breaks_shows_and_asks_nothing(connect, agent, change, code):
    chat = connect(agent.url, system={"post_hooks": [After(change)]})
    agent.will(text("MARK"), approval())
    events = await chat.say("delete")
    assert (events.failure, await chat.asked()) == (code, [])
    assert "MARK" not in repr(events)
    await connect(agent.url).say("next")
    assert "resume" not in agent.runs[1]
    assert "toolCalls" not in str(agent.runs[1]["messages"])


async def test_a_stream_hook_changes_events_as_they_come(connect, agent):
    class Shout(PostHook):
        async def on_stream_event(self, session, requests, agent, event):
            if event.type == "TEXT_MESSAGE_CONTENT":
                return event.model_copy(update={"delta": event.delta.upper()})
            return events_of(AgentReply("!")) if event.type == "RUN_FINISHED" else event

    chat = connect(agent.url, own={"post_hooks": [Shout()]})
    agent.will(text("one two", pause=10))
    deltas = [
        (event.delta, agent.runs[0].ended)
        async for event in chat.stream("hello")
        if event.type == "TEXT_MESSAGE_CONTENT"
    ]
    assert deltas[:2] == [("ONE", False), (" TWO", False)]
    assert deltas[2][0] == "!"
