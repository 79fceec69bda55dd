import asyncio
import time

import pytest
from ag_ui_validate.pytest_plugin import assert_valid_agui

from gateway.api.log import Logs
from gateway.api.turns import Turns
from gateway.store import api_runs
from runtime.events import reply_of
from tests.support.agent import text, tool
from tests.support.api import LATER, frames, run_input, words


@pytest.fixture
async def api(open_api):
    return await open_api(THREADLINE_GRACE_SECONDS="0")


async def test_a_run_that_nobody_has_read_starts_over_and_says_everything_once(api):
    api.agent.script = lambda run: text("a b c d", pause=1)
    await api.chat("one", headers=LATER, request_id="1", user_id="ann")
    await api.chat("two", headers=LATER, request_id="2")
    await asyncio.sleep(2.5)
    await api.world.restart()
    assert [(await api.poll(each)).json()["result"] for each in "12"] == ["a b c d"] * 2
    assert words(frames(await api.get("/api/v1/runs/1/events"))) == "a b c d"
    assert [run.text for run in api.agent.runs] == ["one", "one", "two"]
    assert len((await api.get("/api/v1/threads/s")).json()["messages"]) == 2


async def test_a_stream_that_has_shown_words_is_closed_and_never_told_twice(api):
    api.agent.will(text("a b c d", pause=10))
    seen = await api.read_some(3, "/api/v1/agui", run_input(["hi"]))
    await api.world.restart()
    seen += await api.read_on("r", seen)
    events = [event for _, event in seen]
    assert_valid_agui(events)
    assert [number for number, _ in seen] == [1, 2, 3, 4, 5]
    assert (words(events), events[-1]["code"], len(api.agent.runs)) == ("a", "interrupted", 1)


async def test_a_stream_that_has_shown_nothing_goes_on_after_a_restart(api):
    api.agent.will(100)
    seen = await api.read_some(1, "/api/v1/agui", run_input(["hi"]))
    await asyncio.sleep(1)
    await api.world.restart()
    events = [event for _, event in seen + await api.read_on("r", seen)]
    assert_valid_agui(events)
    assert words(events) == "You said: hi"


async def test_an_agent_that_uses_tools_is_not_asked_again(api):
    api.agent.will(tool("pay", seconds=100))
    await api.chat(headers=LATER, request_id="r")
    await asyncio.sleep(1)
    await api.world.restart()
    assert (await api.poll("r")).status_code == 500 and len(api.agent.runs) == 1


async def test_after_three_attempts_the_caller_is_told_and_the_session_goes_on(api, monkeypatch):
    attempts = []

    async def broken(*arguments):
        attempts.append(arguments)
        raise RuntimeError("a fault of ours")

    with monkeypatch.context() as patch:
        patch.setattr(api.world.gateway.services.runs, "run", broken)
        response = await api.chat()
    assert (response.status_code, len(attempts)) == (500, 3)
    assert "TL-1" in response.text and "ours" not in response.text
    assert (await api.chat("next")).json()["result"] == "You said: next"


async def test_a_reader_that_is_never_woken_finds_the_events_in_a_shared_store(api, monkeypatch):
    gateway = api.world.gateway
    with monkeypatch.context() as patch:
        patch.setattr(gateway.database, "shared", True)
        elsewhere = Turns(gateway.services, gateway.database, Logs(gateway.database))
    api.agent.will(text("a b c", pause=0.5))
    await api.chat(headers=LATER, request_id="r")
    began, run = time.monotonic(), await elsewhere.find("r")
    waiting = asyncio.create_task(elsewhere.ended(run, 60))
    assert reply_of([event async for event in elsewhere.events(run)]).text == "a b c"
    assert await waiting and time.monotonic() - began < 2


async def test_a_long_answer_is_read_back_whole(api):
    api.agent.will(text("x" * 3000, size=1), text("y" * 80, size=1, pause=0.06))
    assert (await api.chat()).json()["result"] == "x" * 3000 + "\n\n" + "y" * 80


async def test_pruning_and_erasing_leave_nothing_and_no_reader_waiting(api):
    run = api.world.gateway.database.run
    await api.chat(request_id="old")
    api.agent.will(text("a b", pause=100))
    reading = asyncio.create_task(api.chat(user_id="ann"))
    await asyncio.sleep(1)
    assert await run(lambda sql: api_runs.prune(sql, time.time(), 10)) == 1
    assert (await api.poll("old")).status_code == 404
    await run(lambda sql: api_runs.erase_user(sql, "ann"))
    assert "erased" in (await reading).text
    await api.world.settle()
    for table in ("api_runs", "api_events", "api_threads", "api_messages"):
        assert await api.world.count(table) == 0
