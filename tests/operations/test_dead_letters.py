import asyncio
import json
import math
import re
from types import SimpleNamespace

import pytest

from gateway.simulators.simulator import Fault
from gateway.turns.answering import Answering
from tests.support.agent import HANG_UP, text, tool


@pytest.fixture
def poison(monkeypatch):
    """Answering a message that says "poison" meets a bug, until `poison.cured`."""
    state, answer = SimpleNamespace(attempts=0, cured=False), Answering.answer

    async def buggy(self):
        if self._turn.messages[0].text == "poison" and not state.cured:
            state.attempts += 1
            raise ZeroDivisionError
        await answer(self)

    monkeypatch.setattr(Answering, "answer", buggy)
    return state


async def test_a_poisonous_message_gets_three_attempts_a_notice_and_a_dead_letter(
    start, threadline, poison
):
    world = await start("slack")
    room = world.sim.room()
    await world.sim.say(room, "poison")
    await asyncio.sleep(0.5)
    await world.ask("next", room)
    notice, answer = room.answers
    assert (poison.attempts, answer.text) == (3, "You said: next")
    reference = re.search(r"TL-\d+", notice.text)[0]
    listed = (await threadline(world, "failed", "list"))[1]
    assert listed.startswith(reference)
    assert "gave up after 3 attempts" in listed
    assert "poison" not in listed

    poison.cured = True
    assert (await threadline(world, "failed", "retry", reference.lower()))[0] == 0
    await world.settle()
    assert room.answers[-1].text == "You said: poison"
    assert await threadline(world, "failed", "list") == (0, "Nothing has failed.\n")


async def test_retrying_an_undeliverable_answer_does_not_run_the_agent_again(start, threadline):
    world = await start("telegram")
    world.agent.will(tool("pay"), text("Paid."))
    world.sim.faults.append(Fault("permanent", times=math.inf))
    room = await world.ask()
    world.sim.faults.clear()
    assert (
        "nothing to retry"
        in (await threadline(world, "failed", "retry", "--all", "--account", "slack"))[1]
    )
    await threadline(world, "failed", "retry", "--all")
    await world.settle()
    assert (room.text, len(world.agent.runs)) == ("Paid.", 1)


async def test_a_retry_waits_for_the_run_in_progress(start, threadline):
    world = await start("telegram")
    world.agent.will(HANG_UP)
    room = await world.ask("first")
    world.agent.will(10, text("Second."))
    await world.sim.say(room, "second")
    await asyncio.sleep(2)
    await threadline(world, "failed", "retry", "--all")
    await world.settle()
    assert [each.text for each in room.answers[1:]] == ["Second.", "You said: first"]


async def test_a_failed_receipt_is_listed_and_cannot_be_retried(start, threadline):
    world = await start("whatsapp")
    world.sim.failures.append(131026)
    await world.ask()
    await asyncio.sleep(5)
    letter = json.loads((await threadline(world, "failed", "list", "--json"))[1])
    assert (letter["kind"], letter["can_retry"]) == ("receipt", False)
    status, output = await threadline(world, "failed", "retry", letter["reference"])
    assert (status, "cannot be retried" in output) == (1, True)


async def test_an_agents_error_cannot_command_the_terminal(start, threadline):
    world = await start("telegram")
    world.agent.will({"type": "RUN_ERROR", "message": "\x1b[2Jgone\nTL-9 forged"})
    await world.ask()
    listed = (await threadline(world, "failed", "list"))[1]
    assert "\x1b" not in listed
    assert len(listed.splitlines()) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["failed", "retry"], "or else --all"),
        (["failed", "retry", "TL-99999999999999999999"], "not a dead letter"),
        (["forget"], "--person or --conversation"),
        (["forget", "--person", "%", "--yes"], "Nothing is stored"),
        (["forget", "--conversation", "_", "--yes"], "Nothing is stored"),
    ],
)
async def test_a_mistaken_command_names_the_cause(start, threadline, arguments, cause):
    world = await start("telegram")
    await world.ask()
    status, output = await threadline(world, *arguments)
    assert (status, cause in output) == (1, True)


async def test_a_mistyped_data_folder_is_not_made(threadline, tmp_path):
    nowhere = SimpleNamespace(folder=tmp_path / "typo", settings={})
    status, output = await threadline(nowhere, "failed", "list")
    assert (status, "There is no store" in output) == (1, True)
    assert not (tmp_path / "typo").exists()
