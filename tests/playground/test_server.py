"""The page's server, called as the page calls it."""

import asyncio
import json
import math
import re
import socket
from contextlib import AsyncExitStack

import aiohttp
import pytest

from gateway.playground.playground import Playground
from gateway.playground.stage import staged
from gateway.playground.web import playground_app
from gateway.server import listening
from gateway.simulators import PLATFORMS
from tests.support.agent import ScriptedAgent, text, tool
from tests.support.prompts import labels


class Visitor:
    def __init__(self, stage, playground, client, key):
        self.stage, self.playground, self.client, self.key = stage, playground, client, key

    @property
    def room(self):
        return self.playground.chats[self.key].room

    async def act(self, action, *, settle=True, **body):
        async with self.client.post(f"/api/chats/{self.key}/{action}", **body) as response:
            outcome = response.status, await response.text()
        while settle and not await self.stage.gateway.is_idle():
            await asyncio.sleep(0.5)
        return outcome

    async def say(self, words, *, settle=True, **fields):
        return await self.act("say", settle=settle, data={"text": words, **fields})

    async def press(self, label, **values):
        message = next(each for each in reversed(self.room.messages) if label in labels(each))
        return await self.act(
            "press", json={"message": message.id, "label": label, "values": values}
        )

    async def reply(self, words):
        """By button where there is one, and otherwise typed, with the prompt's code."""
        last = self.room.answers[-1]
        if words in labels(last):
            return await self.press(words)
        code = re.search(r"\b[A-Z34679]{6}\b", last.text)
        return await self.say(f"{code[0]} {words}" if code else words)

    async def next_event(self, name):
        async with self.client.get("/api/feed") as feed:
            while await feed.content.readline() != f"event: {name}\n".encode():
                pass
            return json.loads((await feed.content.readline()).removeprefix(b"data: "))


@pytest.fixture
async def visit():
    async with AsyncExitStack() as stack:

        async def open_chat(platform, kind="direct", **agent):
            stage = await stack.enter_async_context(staged([platform], agent, paced=False))
            playground = Playground(stage, scripted=not agent)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            await stack.enter_async_context(listening(playground_app(playground), listener))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = aiohttp.ClientSession(url, headers={"Origin": url}, read_bufsize=2**20)
            await stack.enter_async_context(client)
            return Visitor(stage, playground, client, f"{platform}-{kind}")

        yield open_chat


@pytest.mark.parametrize(
    ("platform", "kind"),
    [*((each, "direct") for each in PLATFORMS), ("slack", "group"), ("telegram", "group")],
)
async def test_every_trick_works_in_one_chat(visit, platform, kind):
    """That is more answers than a real mail thread gets in an hour."""
    visitor = await visit(platform, kind)
    for suggestion in (await visitor.next_event("hello"))["suggestions"]:
        await visitor.say(suggestion)
        assert f"You said: “{suggestion}”" in visitor.room.text
        if "approval" in suggestion:
            await visitor.reply("Approve")
        elif "form" in suggestion:
            await fill_in(visitor)
        elif "Allow" in labels(visitor.room.answers[-1]):
            await visitor.press("Allow")
    said = visitor.room.text
    for words in ("eight dialects", "21°C", "You approved", "Oslo", "Part 24 of 24", "cut off"):
        assert words in said
    files = [file.name for message in visitor.room.answers for file in message.files]
    assert files == ["forecast.csv"] or "I could not send forecast.csv" in said
    assert not visitor.stage.simulators[platform].refusals


async def fill_in(visitor):
    if "Fill in" in labels(visitor.room.answers[-1]):
        await visitor.press("Fill in")
    if visitor.room.messages[-1].inputs:
        await visitor.press("Submit", City="Oslo", Room="Suite")
    else:
        for words in ("Oslo", "3", "Suite"):
            await visitor.reply(words)
    assert "room: Suite" in visitor.room.answers[-1].text


async def test_a_new_question_denies_the_approval_and_is_answered(visit):
    visitor = await visit("slack")
    await visitor.say("approval")
    await visitor.say("never mind")
    assert "I deployed nothing" in visitor.room.text
    assert "You said: “never mind”" in visitor.room.text


async def test_the_agent_does_not_quote_what_it_overheard(visit):
    visitor = await visit("telegram", "group")
    await visitor.say("this will fail", speaker="1", mention="false")
    assert not visitor.room.answers
    await visitor.say("hello")
    assert visitor.room.text.startswith("You said: “hello”")


@pytest.mark.parametrize("platform", ["slack", "teams", "telegram"])
async def test_the_platforms_stop_button_shows_while_it_works(visit, platform):
    async with ScriptedAgent() as agent:
        agent.will(text("word " * 100 + "end", pause=1))
        visitor = await visit(platform, THREADLINE_AGENT_URL=agent.url)
        await visitor.say("go", settle=False)
        await asyncio.sleep(3)
        assert (await visitor.next_event("chat"))["canStop"]
        await visitor.act("stop", json={})
        state = await visitor.next_event("chat")
    assert not state["canStop"] and not state["running"]
    assert "word" in visitor.room.text and "end" not in visitor.room.text


async def test_a_reply_that_waits_for_a_rate_limit_is_announced(visit):
    async with ScriptedAgent() as agent:
        agent.will(text(("word " * 800 + "\n\n") * 50, size=50_000))
        visitor = await visit("whatsapp", THREADLINE_AGENT_URL=agent.url)
        await visitor.say("go", settle=False)
        assert await visitor.next_event("held") is True


async def test_the_timeline_is_in_order_and_holds_no_secret(visit):
    async with ScriptedAgent() as agent:
        agent.will(tool("log_in", {"password": "hunter2"}), text("Mine is agent-secret", size=99))
        settings = {"THREADLINE_AGENT_URL": agent.url, "THREADLINE_AGENT_TOKEN": "agent-secret"}
        visitor = await visit("slack", **settings)
        await visitor.say("go")
    entries = await visitor.next_event("timeline")
    names = [entry["name"] for entry in entries]
    expected = ["message", "RUN_STARTED", "TOOL_CALL_START", "RUN_FINISHED"]
    assert [name for name in names if name in expected] == expected
    assert any(name.startswith("chat.") for name in names)
    assert not re.search("hunter2|agent-secret|xoxb-", json.dumps(entries))


async def test_the_timeline_shows_what_is_odd_or_wrong_with_an_agent(visit):
    async with ScriptedAgent() as agent:
        agent.will({"type": "NEW_KIND", "score": math.inf}, {"type": "RUN_ERROR"})
        visitor = await visit("slack", THREADLINE_AGENT_URL=agent.url)
        await visitor.say("go")
        await agent.go_down()
        await visitor.say("again")
    events = [each for each in await visitor.next_event("timeline") if each["kind"] == "event"]
    _, odd, failed, unreachable = events
    assert (odd["name"], odd["detail"]["score"]) == ("NEW_KIND", "inf")
    assert failed["problem"] and "cannot reach the agent" in unreachable["problem"]
    assert not (await visitor.next_event("chat"))["running"]


async def test_a_new_chat_is_empty_and_answers(visit):
    visitor = await visit("whatsapp")
    await visitor.say("first")
    await visitor.act("new")
    assert (await visitor.next_event("chat"))["order"] == []
    await visitor.say("second")
    assert "second" in visitor.room.text and "first" not in visitor.room.text


async def test_a_file_that_could_run_is_only_a_download(visit):
    visitor = await visit("slack")
    form = aiohttp.FormData()
    form.add_field(
        "files", b"<svg onload=alert(1)>", filename="a.svg", content_type="image/svg+xml"
    )
    await visitor.act("say", data=form)
    query = {"message": visitor.room.messages[0].id}
    async with visitor.client.get("/api/chats/slack-direct/files/0", params=query) as response:
        assert await response.read() == b"<svg onload=alert(1)>"
        assert response.content_type == "application/octet-stream"
        assert response.content_disposition.type == "attachment"


async def test_other_sites_are_kept_out(visit):
    visitor = await visit("slack")
    for headers in (
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Origin": "https://stranger.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert (await visitor.act("say", data={"text": "hi"}, headers=headers))[0] == 403
        async with visitor.client.get("/api/feed", headers=headers) as response:
            assert response.status == 403
    del visitor.client.headers["Origin"]
    assert (await visitor.say("hi"))[0] == 403
    assert not visitor.room.messages
    async with visitor.client.get("/") as page:
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none';")


async def test_bad_requests_get_a_sentence(visit):
    visitor = await visit("teams")
    await visitor.say("form")
    assert await visitor.press("Submit") == (422, "'City' is required.")
    assert await visitor.say(" ") == (422, "Write something or attach a file.")
    assert await visitor.say("hi", speaker="7") == (400, "That request is malformed.")
    assert await visitor.act("press", data=b"[" * 10_000) == (400, "That request is malformed.")
    gone = await visitor.act("press", json={"message": "0", "label": "Submit"})
    assert gone == (404, "That message is no longer in the chat.")
    assert (await visitor.act("stop", json={}))[0] == 404
    assert (await visitor.act("say", headers={"Content-Length": str(2**30)}))[0] == 413
