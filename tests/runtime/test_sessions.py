"""What the agent is sent, and what is remembered."""

import asyncio
import base64
import random
from contextlib import aclosing

import pytest

from gateway.store.files import SqlFiles
from runtime.files import File
from runtime.limits import Limits
from runtime.requests import (
    AgentRequestAny,
    AgentRequestFile,
    AgentRequestImage,
    AgentRequestText,
    Caller,
)
from tests.support.agent import text, tool
from tests.support.clock import until

either_store = pytest.mark.parametrize("sql", [True, False])


def image(data):
    encoded = base64.b64encode(data).decode()
    return AgentRequestImage(image_data=encoded, name="a.png", mime_type="image/png")


def questions(run):
    return [message["content"] for message in run["messages"] if message["role"] == "user"]


async def rows(database, query):
    return await database.run(lambda sql: sql(query).scalars())


async def test_the_agent_is_told_who_speaks_and_where(connect, agent):
    chat = connect(agent.url, token="t0", headers={"X-Team": "a"})
    caller = Caller(platform="chat", conversation_id="C1", user_id="u1", name="Ilka\nVarga")
    requests = [AgentRequestText(prompt=" hi "), AgentRequestAny(name="plan", content={"n": 1})]
    await chat.say(requests=requests, caller=caller, headers={"traceparent": "00-1"})
    await chat.say("hi", caller=caller.model_copy(update={"conversation_kind": "group"}))
    direct, group = agent.runs
    assert (direct.text, group.text) == (" hi ", "[From Ilka Varga]\nhi")
    assert direct["messages"][0]["name"] == "Ilka_Varga"
    assert {"description": "plan", "value": '{"n":1}'} in direct["context"]
    assert direct["forwardedProps"]["threadline"]["conversationId"] == "C1"
    sent = [direct.headers[name] for name in ("Authorization", "X-Team", "traceparent")]
    assert sent == ["Bearer t0", "a", "00-1"]


async def test_sessions_stay_apart_under_opaque_thread_ids(chat, agent):
    await chat.say("my code is 4417", session_id="user-601")
    await chat.say("hello", session_id="user-602")
    await chat.say("hello", session_id="user-601")
    first, other, again = agent.runs
    assert first["threadId"] == again["threadId"] != other["threadId"]
    assert "user-" not in first["threadId"]
    assert questions(other) == ["hello"]


async def test_files_become_parts_and_outlive_a_restart_outside_the_rows(
    connect, chat, agent, database, tmp_path
):
    data = random.Random(1).randbytes(2_000_000)
    kinds = ["audio/ogg", "video/mp4", "application/pdf"]
    files = [AgentRequestFile(file_data="AAEC", name="f", mime_type=kind) for kind in kinds]
    await chat.say(requests=[image(data), *files])
    await connect(agent.url).say("again")
    assert [p["type"] for p in agent.runs[0].media] == ["image", "audio", "video", "document"]
    assert base64.b64decode(agent.runs[0].media[0]["source"]["value"]) == data
    assert agent.runs[1]["messages"][0] == agent.runs[0]["messages"][0]
    assert max(await rows(database, "SELECT LENGTH(body) FROM turns")) < 2000
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "files").iterdir()} == {0o600}

    await SqlFiles(database, tmp_path / "files").erase("s1")
    await chat.say("and again")
    assert "a.png is no longer kept" in agent.runs[2]["messages"][0]["content"][0]["text"]
    assert not list((tmp_path / "files").iterdir())


async def test_erasing_an_owner_leaves_anothers_equal_file(database, tmp_path):
    files, file = SqlFiles(database, tmp_path / "files"), File("../a", "text/plain", b"hi")
    mine, same, theirs = [await files.put(owner, file) for owner in ("me", "me", "them")]
    await files.erase("me")
    assert (mine, await files.get(mine)) == (same, None)
    assert await files.get(theirs) == File("../a", "text/plain", b"hi", theirs)


@either_store
async def test_whole_old_turns_are_left_out(connect, agent, sql):
    chat = connect(agent.url, sql=sql, limits=Limits(history_turns=2, history_bytes=1000))
    for word in "abcd":
        await chat.say(word)
    assert questions(agent.runs[-1]) == ["b", "c", "d"]
    await chat.say(requests=[image(bytes(2000))])
    await chat.say("e")
    await chat.say("f")
    assert questions(agent.runs[-1]) == ["e", "f"]


async def test_turns_outside_the_window_stay_stored_with_who_asked(connect, agent, database):
    chat = connect(agent.url, limits=Limits(history_turns=1))
    for user in "abc":
        await chat.say("hello", user_id=user)
    assert await rows(database, "SELECT user_id FROM turns ORDER BY number") == ["a", "b", "c"]


@either_store
async def test_a_turn_run_again_replaces_its_first_attempt(connect, agent, sql):
    chat = connect(agent.url, sql=sql)
    await chat.say("hello", request_id="r1")
    await chat.say("hello", request_id="r1")
    await chat.say("next")
    assert agent.runs[0]["messages"] == agent.runs[1]["messages"]
    assert questions(agent.runs[2]) == ["hello", "next"]


async def test_state_and_encrypted_reasoning_go_back_to_the_agent(chat, agent):
    sealed = {"subtype": "message", "entityId": "r", "encryptedValue": "sealed"}
    agent.will(
        {"type": "STATE_SNAPSHOT", "snapshot": {"n": 1, "messages": [{"type": "human"}]}},
        {"type": "STATE_DELTA", "delta": [{"op": "replace", "path": "/n", "value": 2}]},
        {"type": "STATE_DELTA", "delta": [{"op": "remove", "path": "/absent"}]},
        {"type": "REASONING_MESSAGE_CHUNK", "messageId": "r", "delta": "hm"},
        {"type": "REASONING_ENCRYPTED_VALUE", **sealed},
        text("Yes."),
    )
    for _ in range(3):
        await chat.say("hello")
    assert agent.runs[2]["state"] == {"n": 2}
    reasoning = {"id": "r", "role": "reasoning", "content": "hm", "encryptedValue": "sealed"}
    assert agent.runs[2]["messages"][1] == reasoning


async def test_a_file_that_fails_the_model_is_not_sent_again(chat, agent):
    agent.will({"type": "RUN_ERROR", "message": "unsupported image"})
    await chat.say(requests=[AgentRequestText(prompt="look"), image(b"x")])
    await chat.say("hello")
    assert questions(agent.runs[1]) == ["look\n[The attachment a.png was left out.]", "hello"]


async def test_runs_of_one_session_never_overlap(chat, agent):
    agent.will(text("slow answer", pause=5))
    await asyncio.gather(chat.say("first"), chat.say("second"))
    contents = [message["content"] for message in agent.runs[1]["messages"]]
    assert contents == ["first", "slow answer", "second"]


async def test_a_stop_closes_the_stream_and_keeps_a_usable_history(chat, agent):
    unfinished = list(tool("half_written"))[:2]
    agent.will(text("Working."), tool("build", result=None), unfinished, 200)

    async def read():
        async with aclosing(chat.stream("go")) as events:
            async for _ in events:
                pass

    reader = asyncio.create_task(read())
    await asyncio.sleep(5)
    reader.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reader
    await until(lambda: agent.runs[0].ended, 1)
    await chat.say("next")
    asked, answer, result, _ = agent.runs[1]["messages"]
    (call,) = answer["toolCalls"]
    assert (asked["content"], answer["content"]) == ("go", "Working.")
    assert (call["function"]["name"], call["id"]) == ("build", result["toolCallId"])


async def test_reasoning_and_results_under_the_answers_id_stay_apart_from_it(chat, agent):
    *call, result = tool("find")
    agent.will(
        {"type": "REASONING_MESSAGE_CHUNK", "messageId": "m", "delta": "hm"},
        call[0] | {"parentMessageId": "m"},
        call[1:],
        result | {"messageId": "m"},
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": "m", "delta": "Found."},
    )
    await chat.say("find")
    await chat.say("next")
    kept = [(message["role"], message["content"]) for message in agent.runs[1]["messages"][1:-1]]
    assert kept == [("reasoning", "hm"), ("assistant", "Found."), ("tool", "ok")]
