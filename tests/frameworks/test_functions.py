import asyncio
import sys
import threading
from dataclasses import dataclass

import pytest

from gateway import AgentReply, ChatRequest, File
from gateway.simulators.room import Upload
from runtime.errors import Failure, RunFailure
from runtime.limits import Limits
from runtime.local import load_object
from tests.frameworks.direct import answer, say, service_of
from tests.support.agent import tool
from tests.support.prompts import choose


async def test_the_smallest_example_keeps_state_and_sends_files_back(serve):
    world = await serve("examples.echo:agent")
    room = await world.ask("one")
    await world.restart()
    await world.ask("two", room, files=[upload := Upload("a.txt", "text/plain", b"hello")])
    assert [each.text for each in room.answers if each.text] == ["Message 1: one", "Message 2: two"]
    assert [file for each in room.answers for file in each.files] == [upload]
    assert (await world.ask("other")).text == "Message 1: other"


async def test_a_turn_holds_the_caller_and_the_history_and_may_yield_events(serve):
    turns = []

    async def agent(turn):
        turns.append(turn)
        for step in tool("search"):
            if isinstance(step, dict):
                yield step
        yield "Fou"
        await asyncio.sleep(5)
        yield "nd"

    world = await serve(agent)
    room = await world.ask("first")
    await world.ask("second", room)
    assert [task.title for task in room.answers[0].tasks.values()] == ["search"]
    assert [(said.role, said.text) for said in turns[1].history] == [
        ("user", "first"),
        ("assistant", "Found"),
    ]
    assert (turns[1].caller.platform, turns[1].caller.user_id) == ("slack", room.person.id)


@dataclass
class Order:
    number: int


@pytest.mark.parametrize(
    ("reply", "text", "files", "result"),
    [
        ("words", "words", [], None),
        (None, "", [], None),
        (File("a.png", "image/png", b"x"), "", ["a.png"], None),
        (["see", File("a.png", "image/png", b"x")], "see", ["a.png"], None),
        (Order(7), '```json\n{\n  "number": 7\n}\n```', [], {"number": 7}),
        ({"type": "cat"}, '```json\n{\n  "type": "cat"\n}\n```', [], {"type": "cat"}),
        (AgentReply("Ordered", result=Order(7)), "Ordered", [], {"number": 7}),
        (0, "0", [], 0),
    ],
)
async def test_one_reply_may_be_text_an_image_or_structured(reply, text, files, result):
    async def agent(turn):
        return reply

    given = await say(service_of(agent))
    assert (given.text, [file.name for file in given.files], given.result) == (text, files, result)


@pytest.mark.realtime
async def test_plain_functions_each_have_a_thread():
    all_there = threading.Barrier(40)

    def agent(turn):
        first = threading.current_thread()
        yield "a"
        all_there.wait(30)
        yield str(threading.current_thread() is first)

    service = service_of(agent)
    requests = [ChatRequest(prompt="hi", session_id=str(number)) for number in range(40)]
    replies = await asyncio.gather(*map(service.execute, requests))
    assert {reply.text for reply in replies} == {"aTrue"}
    assert not service.agent().runner.reports_tool_calls


@pytest.mark.realtime
async def test_a_stop_does_not_wait_for_a_thread_and_ends_it_at_its_next_yield():
    working, release, closed, went_on = (threading.Event() for _ in range(4))

    def agent(turn):
        try:
            working.set()
            release.wait(30)
            yield "late"
            went_on.set()
        finally:
            closed.set()

    running = asyncio.create_task(say(service_of(agent)))
    await asyncio.to_thread(working.wait, 30)
    running.cancel()
    await asyncio.wait([running])
    assert not closed.is_set()
    release.set()
    assert await asyncio.to_thread(closed.wait, 30)
    assert not went_on.is_set()


async def _breaks(turn):
    raise ValueError(turn.text)


async def _cancels_itself(turn):
    raise asyncio.CancelledError


async def _keeps_an_object(turn):
    turn.state["lock"] = threading.Lock()


@pytest.mark.realtime
@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (_breaks, r"^ValueError at .*test_functions.py:\d+$"),
        (_cancels_itself, "raised CancelledError"),
        (_keeps_an_object, "state .* is not JSON"),
        (lambda turn: sys.exit(1), "raised SystemExit"),
        (lambda turn: next(iter(())), "RuntimeError"),
        (lambda turn: b"bytes", r"give File\("),
        (lambda turn: object(), r"reply \(object\) is not JSON"),
    ],
)
async def test_a_broken_function_fails_only_its_run(agent, cause):
    with pytest.raises(RunFailure, match=cause):
        await say(service_of(agent))


async def test_endless_and_silent_functions_meet_the_limits():
    async def endless(turn):
        while True:
            yield "more"

    async def silent(turn):
        await asyncio.Event().wait()

    for agent, code in ((endless, Failure.TOO_LARGE), (silent, Failure.TIMEOUT)):
        with pytest.raises(RunFailure) as raised:
            await say(service_of(agent, limits=Limits(answer_characters=5000)))
        assert raised.value.code is code


@pytest.mark.realtime
async def test_the_approval_example_acts_only_on_a_yes(serve, model):
    world, notes = await serve("examples.approval:agent"), load_object("examples.approval:notes")
    room = await world.ask("clear")
    assert "Clear 2 notes?" in room.text
    await choose(world, room, "Deny")
    assert room.answers[-1].text == "I left them alone."
    await world.ask("clear", room)
    await world.ask("list", room)
    assert "Buy milk" in room.answers[-1].text
    await world.ask("clear", room)
    await world.stop()
    await world.start()
    await choose(world, room, "Approve")
    assert (room.answers[-1].text, notes) == ("Cleared.", [])


async def test_questions_in_a_row_repeat_neither_words_nor_changes_of_state():
    async def agent(turn):
        turn.state["runs"] = turn.state.get("runs", 0) + 1
        yield "Let me ask."
        try:
            city = turn.ask("Where to?")
        except Exception:
            city = "nowhere"
        yield f"{city} it is."
        yield f"{turn.text}: {turn.confirm(f'Book {city}?')}, {turn.state['runs']}"

    service = service_of(agent)
    assert (await say(service, "trip")).text == "Let me ask."
    assert (await answer(service, "answered", values={"value": "Oslo"})).text == "Oslo it is."
    assert (await answer(service, "approved")).text == "trip: True, 1"


async def test_an_approval_counts_only_for_the_question_that_was_shown():
    prices = iter([10, 99, 99])

    async def agent(turn):
        return "paid" if turn.confirm(f"Pay {next(prices)}?") else "kept"

    service = service_of(agent)
    await say(service)
    reply = await answer(service, "approved")
    assert (reply.text, reply.interrupts[0].message) == ("", "Pay 99?")
    assert (await answer(service, "denied")).text == "kept"
