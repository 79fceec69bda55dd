import asyncio

import pytest
from ag_ui.core import Event
from pydantic import TypeAdapter

from tests.support.agent import approval, text, tool
from tests.support.api import LATER, STREAM, frames, numbered, run_input, valid_events, words
from tests.support.clock import until
from tests.support.frameworks import serving

THINKING = [
    {"type": "REASONING_START", "messageId": "t"},
    {"type": "REASONING_MESSAGE_CHUNK", "messageId": "m", "delta": "private thought"},
    {"type": "REASONING_END", "messageId": "t"},
]
STEP = {"type": "STEP_STARTED", "stepName": "work"}


@pytest.mark.parametrize(
    "steps",
    [
        [STEP, *tool("search"), {"type": "STATE_SNAPSHOT", "snapshot": {"n": 1}}, *text("a b")],
        [*list(text("a b"))[:2], {"type": "RUN_ERROR", "message": "boom"}],
        [*THINKING, *approval()],
    ],
)
async def test_streams_are_valid_agui(api, steps):
    api.agent.script = lambda run: steps
    stock = await api.agui("hi")
    caipe = await api.caipe("start", message="hi", conversation_id="other")
    for event in (*valid_events(stock), *valid_events(caipe)):
        TypeAdapter(Event).validate_python(event)
    assert all(each["threadId"] == "other" and each["runId"] for each in frames(caipe))
    assert "event: RUN_STARTED\n" in caipe.text and "event:" not in stock.text


async def test_only_what_is_new_in_a_transcript_is_sent_on(api):
    said = {"id": "a", "role": "assistant", "content": "Hello, Ann."}
    await api.agui("I am Ann", said, "one", run="1", context=[{"description": "d", "value": "v"}])
    await api.agui("I am Ann", said, "one", "two", "three", run="2")
    first, second = api.agent.runs
    assert "assistant: Hello, Ann." in first.text and first.text.endswith("one")
    assert {"description": "d", "value": "v"} in first["context"]
    assert second.text == "two\n\nthree" and len(second["messages"]) == 3
    assert "messages" in (await api.agui(said, run="3")).json()["detail"]["error"]


async def test_media_parts_reach_the_agent(api):
    source = {"type": "data", "value": "aGk=", "mimeType": "application/pdf"}
    part = {"type": "document", "source": source, "metadata": {"filename": "a.pdf"}}
    await api.agui({"id": "1", "role": "user", "content": [part]})
    await api.caipe("start", files=[{"name": "a.pdf", "data": "aGk="}])
    assert [run.media for run in api.agent.runs] == [[part], [part]]


async def test_reasoning_is_shown_on_request_and_a_tools_exception_never(api):
    *call, result = tool("search", result="Traceback")
    api.agent.script = lambda run: [*THINKING, *call, result | {"error": "Traceback"}]
    hidden = await api.agui("hi")
    assert "private" not in hidden.text and "Traceback" not in hidden.text
    assert frames(hidden)[-2]["content"].startswith("ERROR: ")
    shown = await api.post("/api/v1/agui?reasoning=true", json=run_input(["hi"], "2"))
    assert "private thought" in str(valid_events(shown))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/api/v1/agui/default", run_input(["hi"])),
        ("/api/v1/chat/stream/start", {"message": "hi", "conversation_id": "s", "request_id": "r"}),
        ("/api/v1/chat", {"prompt": "hi", "session_id": "s", "request_id": "r"}),
    ],
)
async def test_a_client_that_drops_reads_on_and_misses_nothing(api, path, body):
    api.agent.will(text("a b c d e f", pause=1), approval())
    seen = await api.read_some(4, path, body, STREAM)
    await asyncio.sleep(2)
    seen += await api.read_on("r", seen)
    assert words(frame for _, frame in seen) == "a b c d e f"
    for count in range(len(seen) + 1):
        again = await api.post(path, json=body, headers=STREAM | {"Last-Event-ID": str(count)})
        assert numbered(again.text) == seen[count:]
    assert len(api.agent.runs) == 1


async def test_a_silent_stream_is_kept_alive(api):
    api.agent.will(40, text("done"))
    assert (await api.agui("hi")).text.count(": keep-alive") == 2


async def test_a_cancel_ends_the_running_and_the_waiting_runs(api):
    api.agent.will(STEP, text("a b", pause=100))
    running = asyncio.create_task(api.caipe("start", message="hi"))
    await until(lambda: api.agent.runs)
    await api.chat(headers=LATER, request_id="next")
    assert (await api.caipe("cancel")).json()["cancelled"]
    events = frames(await running)
    assert [each["type"] for each in events[-3:-1]] == ["TEXT_MESSAGE_END", "STEP_FINISHED"]
    assert events[-1]["outcome"] == {"type": "cancelled"}
    assert (await api.poll("next")).json()["status"] == "CANCELLED"
    assert not (await api.caipe("cancel")).json()["cancelled"]
    assert len(api.agent.runs) == 1
    await until(lambda: api.agent.runs[0].ended)


async def test_one_run_can_be_cancelled_alone(api):
    api.agent.will(100)
    for name in ("a/1", "b"):
        await api.chat(name, headers=LATER, request_id=name)
    assert (await api.post("/api/v1/runs/a%2F1/cancel")).json() == {"cancelled": True}
    assert (await api.poll("b")).json()["result"] == "You said: b"


async def test_a_conversations_key_always_gives_the_same_id(api):
    made = [await api.post("/api/chat/conversations", json={"idempotency_key": k}) for k in "aab"]
    first, again, other = (each.json()["data"]["conversation"]["_id"] for each in made)
    assert first == again != other
    assert (await api.caipe("start", message="hi", agent_id="nobody")).status_code == 404
    assert "protocol" in (await api.caipe("start", message="hi", protocol="custom")).text


@pytest.mark.parametrize("name", ["pydantic-ai", "langchain-middleware"])
async def test_a_real_frameworks_approval_and_resume_are_valid_agui(open_api, name):
    async with serving(name) as framework:
        api = await open_api(THREADLINE_AGENT_URL=framework.url)
        paused = valid_events(await api.agui("delete both"))[-1]["outcome"]["interrupts"]
        resume = [
            {"interruptId": each["id"], "status": "resolved", "payload": {"approved": answer}}
            for each, answer in zip(paused, (True, False), strict=True)
        ]
        resumed = valid_events(await api.agui("delete both", run="2", resume=resume))
    assert framework.deleted == ["drafts"] and words(resumed).startswith("The tool said")
    assert framework.seen[-1].questions == ["delete both"]
