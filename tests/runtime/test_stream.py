"""Whatever a server sends, the stream that surfaces read is well formed."""

import asyncio
import socket
import time

import pytest

from runtime.errors import Failure, RunFailure, UnknownAgent
from runtime.files import FILE_EVENT
from runtime.limits import Limits
from runtime.requests import ChatRequest
from tests.support.agent import HANG_UP, text, tool
from tests.support.clock import until


def delta(content, message="m"):
    return {"type": "TEXT_MESSAGE_CONTENT", "messageId": message, "delta": content}


def snapshot(*messages):
    return {"type": "MESSAGES_SNAPSHOT", "messages": list(messages)}


def said(message_id, content, role="assistant"):
    return {"id": message_id, "role": role, "content": content}


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([HANG_UP], Failure.CUT_OFF),
        ([{"type": "RUN_ERROR", "message": "no"}, {"type": "RUN_FINISHED"}], Failure.FAILED),
        ([b'data: {"type": "TEXT_MES\n\n'], Failure.FAILED),
        ([b"data: " + b'{"a":' * 100_000 + b"\n\n"], Failure.FAILED),
        ([delta(7)], Failure.FAILED),
        ([{"type": "TOOL_CALL_START"}], Failure.FAILED),
        ([301], Failure.TIMEOUT),
        ([b": ping\n\n", 200] * 10, Failure.TIMEOUT),
    ],
)
async def test_a_bad_ending_is_one_failure_and_the_next_message_works(chat, agent, steps, code):
    agent.will(delta("Your refund is 1"), *steps)
    events = await chat.say("refund?")
    assert (events.failure, events.text) == (code, "Your refund is 1")
    assert events.types[-2] == "TEXT_MESSAGE_END"
    assert (await chat.say("again")).text == "You said: again"
    assert [m["content"] for m in agent.runs[1]["messages"]] == ["refund?", events.text, "again"]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", Failure.CUT_OFF),
        (b"", Failure.CUT_OFF),
        (b"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n", Failure.REFUSED),
        (b"HTTP/1.1 307 Moved\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n", Failure.REFUSED),
    ],
)
async def test_a_reply_that_is_no_stream_fails_without_a_second_request(connect, reply, code):
    requests = []

    async def serve(reader, writer):
        requests.append(await reader.readuntil(b"}}}"))
        writer.write(reply)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        chat = connect(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/")
        assert (await chat.say("hello")).failure == code
    assert len(requests) == 1


async def test_an_unreachable_agent_leaves_no_trace(connect, chat, agent):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        down = connect(f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        assert (await down.say("first")).failure == Failure.UNREACHABLE
        with pytest.raises(RunFailure, match="cannot reach"):
            await down.runner.check()
    await chat.say("second")
    assert [message["content"] for message in agent.runs[0]["messages"]] == ["second"]
    assert agent.runs[0].headers["Connection"] == "close"


async def test_a_slow_reader_is_not_the_agents_silence(chat, agent):
    agent.will(text("one two", pause=1))
    started, events = time.monotonic(), []
    async for event in chat.stream("hello"):
        events.append(event)
        await asyncio.sleep(400 if event.type == "TEXT_MESSAGE_CONTENT" else 0)
    assert events[-1].type == "RUN_FINISHED"
    assert time.monotonic() - started > 800


async def test_answers_and_events_past_their_limits_stop_the_run(connect, agent):
    chat = connect(agent.url, limits=Limits(answer_characters=10, event_bytes=1000))
    agent.will(text("0123456789abc", size=4), 600)
    events = await chat.say("long")
    assert (events.failure, events.text) == (Failure.TOO_LARGE, "0123456789")
    agent.will(b"data: " + b"x" * 2000, 600)
    assert (await chat.say("huge")).failure == Failure.TOO_LARGE
    await until(lambda: all(run.ended for run in agent.runs), 1)


async def test_chunks_are_expanded(chat, agent):
    agent.will(
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": "a", "delta": "Look"},
        {"type": "RAW", "event": {}},
        {"type": "TEXT_MESSAGE_CHUNK", "delta": "ing."},
        {"type": "TOOL_CALL_CHUNK", "toolCallId": "c", "toolCallName": "find", "delta": '{"a"'},
        {"type": "TOOL_CALL_CHUNK", "delta": ":1}"},
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": "b", "delta": "Done."},
    )
    events = await chat.say("hello")
    assert " ".join(kind.rpartition("_")[2] for kind in events.types[1:-1]) == (
        "START CONTENT CONTENT END START ARGS ARGS END START CONTENT END"
    )
    await chat.say("again")
    first = agent.runs[1]["messages"][1]
    assert first["content"] == "Looking."
    assert first["toolCalls"][0]["function"] == {"name": "find", "arguments": '{"a":1}'}


async def test_what_is_unknown_raw_or_not_the_assistants_is_left_out(chat, agent):
    agent.will(
        {"type": "FROM_THE_FUTURE"},
        {"type": "THINKING_START"},
        {"type": "STEP_STARTED"},
        b"data: [DONE]\n\n",
        {"type": "STEP_STARTED", "stepName": "s", "rawEvent": "MARK", "timestamp": 1.5},
        {"type": "TEXT_MESSAGE_START", "messageId": "u", "role": "system"},
        delta("MARK", "u"),
        delta("aside", "s") | {"subagentRunId": "helper"},
        delta("\ud83e") | {"rawEvent": "MARK"},
        delta("\udd9c!"),
        {"type": "RUN_FINISHED", "outcome": {"type": "new"}},
    )
    events = await chat.say("hello")
    assert (events.text, events.failure) == ("🦜!", None)
    assert events.of("TEXT_MESSAGE_CONTENT")[0].subagent_run_id == "helper"
    assert len(events.of("STEP_STARTED")) == 1
    assert "MARK" not in repr(events)


@pytest.mark.parametrize("streamed_as", [None, "a", "another id"])
async def test_text_in_a_snapshot_is_said_once(connect, agent, streamed_as):
    def script(run):
        old = [said("q0", "long ago", "user"), said("a0", "an answer outside the window")]
        whole = snapshot(*old, *run["messages"], said("a", "The answer."))
        return [*([delta("The answer.", streamed_as)] if streamed_as else []), whole, whole]

    chat, agent.script = connect(agent.url), script
    assert (await chat.say("hello")).text == "The answer."
    agent.script = lambda run: [snapshot(*run["messages"])]
    assert (await chat.say("again")).text == ""
    assert agent.runs[1]["messages"][1:-1] == [said("a", "The answer.")]


async def test_an_opening_snapshot_under_other_ids_repeats_no_old_answer(chat, agent):
    await chat.say("hello")
    agent.will(snapshot(said("x", "hello", "user"), said("y", "You said: hello")), text("New."))
    assert (await chat.say("again")).text == "New."


async def test_each_file_comes_once_and_no_url_is_fetched(chat, agent):
    source = {"type": "data", "value": "AAEC", "mimeType": "image/png"}
    parts = [
        {"type": "image", "source": source, "metadata": {"filename": "chart.png"}},
        {"type": "image", "source": {"type": "url", "value": agent.url}},
    ]
    report = {"name": "r.txt", "mimeType": "text/plain", "data": "aGk="}

    def script(run):
        steps = list(tool("draw", result=parts))
        kept = said("t", parts, "tool") | {"toolCallId": steps[0]["toolCallId"]}
        yield from steps
        yield {"type": "CUSTOM", "name": FILE_EVENT, "value": report}
        yield {"type": "CUSTOM", "name": FILE_EVENT, "value": {"name": "x", "url": agent.url}}
        yield snapshot(*run["messages"], kept)

    agent.script = script
    chart = {"name": "chart.png", "mimeType": "image/png", "data": "AAEC"}
    assert [event.value for event in (await chat.say("draw")).of("CUSTOM")] == [chart, report]
    assert len(agent.runs) == 1


async def test_a_failure_noted_just_after_a_result_marks_it(chat, agent):
    steps = list(tool("find"))
    note = {"subtype": "message", "entityId": steps[-1]["messageId"]}
    value = '{"pydantic_ai":{"outcome":"failed"}}'
    agent.will(steps, 0.01, {"type": "REASONING_ENCRYPTED_VALUE", "encryptedValue": value, **note})
    (result,) = (await chat.say("find")).of("TOOL_CALL_RESULT")
    assert result.metadata == {"failed": True}


async def test_execute_gives_the_whole_reply_or_raises(chat, agent):
    request = ChatRequest(prompt="hello", session_id="s")
    agent.will(text("One."), text("Two."), {"type": "RUN_FINISHED", "result": {"n": 2}})
    reply = await chat.service.execute(request)
    assert (reply.text, reply.result) == ("One.\n\nTwo.", {"n": 2})
    agent.will(HANG_UP)
    with pytest.raises(RunFailure):
        await chat.service.execute(request)
    with pytest.raises(UnknownAgent, match="Known: default"):
        chat.service.agent("other")
