"""What only a real process can show: signals, locks and a disk that takes no more."""

import asyncio
import math
import re
import resource
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gateway.simulators import simulator_for
from gateway.simulators.simulator import Fault
from tests.support.agent import ScriptedAgent, text
from tests.support.clock import until
from tests.support.process import GatewayProcess, command
from tests.support.samples import PDF, numbered, numbered_in

pytestmark = pytest.mark.realtime
DOCS = Path(__file__).parents[2] / "docs" / "operations.md"


@pytest.fixture
async def world(tmp_path):
    async with ScriptedAgent() as agent, simulator_for("slack") as sim:
        gateway = GatewayProcess(tmp_path, {"THREADLINE_AGENT_URL": agent.url, **sim.environment()})
        sim.webhook_url = f"{gateway.url}/webhooks/slack"
        await gateway.start()
        await until(lambda: "slack is connected" in gateway.log)
        yield SimpleNamespace(agent=agent, sim=sim, gateway=gateway, room=sim.room())
        await gateway.close()


def is_over(room):
    return room.answers and not room.typing and not room.answers[-1].streaming


async def test_after_a_kill_the_half_written_message_is_finished_where_it_stands(world):
    gateway, room = world.gateway, world.room
    status, output = await command(gateway.folder, gateway.environment, "serve", "--port", "0")
    assert (status, "already serving" in output, "Traceback" in output) == (1, True, False)

    world.agent.will(text(numbered(1000, start=100), pause=0.1))
    world.agent.will(text(numbered(5)))
    await world.sim.say(room, "first")
    await until(lambda: numbered_in(room.text))
    assert (await world.sim.say(room, "second")).status == 200
    await gateway.end(signal.SIGKILL)
    half_written = room.answers[0]
    await gateway.start()
    await until(lambda: "You said: second" in room.text and is_over(room))
    assert [each.text for each in room.answers] == [numbered(5), "You said: second"]
    assert room.answers[0] is half_written


async def test_sigterm_lets_the_reply_finish_and_leaves_the_rest(world):
    gateway, room, released = world.gateway, world.room, asyncio.Event()

    def held_back(run):
        yield from text("Begun.")
        while not released.is_set():
            yield 0.05
        yield from text("Finished.")

    world.agent.script, usual = held_back, world.agent.script
    await world.sim.say(room, "first")
    await until(lambda: room.answers)
    ending = asyncio.create_task(gateway.end(signal.SIGTERM))
    while await gateway.get("/readyz") != (503, "shutting down"):
        await asyncio.sleep(0.05)
    later = world.sim.room(world.sim.people[1])
    assert (await world.sim.say(later, "second")).status == 200
    released.set()
    assert await ending == 0
    assert "Finished." in room.text
    assert (is_over(room), len(world.agent.runs)) == (True, 1)
    world.agent.script = usual
    await gateway.start()
    await until(lambda: later.text == "You said: second")
    assert len(world.agent.runs) == 2


async def test_a_message_that_kills_the_process_three_times_ends_in_a_dead_letter(world):
    gateway, room, usual = world.gateway, world.room, world.agent.script

    def deadly(run):
        gateway.process.kill()
        yield 600

    world.agent.script = lambda run: deadly(run) if run.text == "poison" else usual(run)
    await world.sim.say(room, "poison")
    for _ in range(3):
        await until(lambda: gateway.process.returncode is not None)
        await gateway.end()
        await gateway.launch()
    await gateway.listening()
    await world.sim.say(room, "next")
    await until(lambda: "You said: next" in room.text and is_over(room))
    assert [run.text for run in world.agent.runs] == [*["poison"] * 3, "next"]
    notice, _ = room.answers
    _, listed = await command(gateway.folder, gateway.environment, "failed", "list")
    assert listed.startswith(re.search(r"TL-\d+", notice.text)[0])
    assert "gave up after 3 attempts" in listed


async def test_an_outage_holds_up_only_its_own_platform_until_it_ends(world):
    gateway, room = world.gateway, world.room
    async with simulator_for("telegram") as other:
        other.webhook_url = f"{gateway.url}/webhooks/telegram"
        gateway.environment |= other.environment()
        await gateway.end()
        await gateway.start()
        world.sim.faults.append(Fault("outage", times=math.inf))
        assert (await world.sim.say(room, "during")).status == 200
        await until(lambda: any(call.fault for call in world.sim.calls))
        await other.say(elsewhere := other.room(), "elsewhere")
        await until(lambda: elsewhere.text == "You said: elsewhere" and is_over(elsewhere))
        assert (room.answers, await gateway.get("/readyz")) == ([], (200, "ok"))
        world.sim.faults.clear()
        await until(lambda: is_over(room))
    assert [each.text for each in room.answers] == ["You said: during"]
    assert [run.text for run in world.agent.runs] == ["during", "elsewhere"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
async def test_a_full_disk_gives_503_and_the_gateway_goes_on_when_there_is_room(world):
    gateway, room = world.gateway, world.room
    usual = resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    delivery = await world.sim.say(room, "hello")
    assert delivery.status == 503
    assert await gateway.get("/readyz") == (503, "the store cannot be written")
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, usual)
    assert (await world.sim.deliver(delivery)).status == 200
    await until(lambda: room.text == "You said: hello")
    assert await gateway.get("/readyz") == (200, "ok")
    assert len(world.agent.runs) == 1


async def test_the_documented_backup_is_taken_live_and_restores_a_conversation(world):
    gateway, room = world.gateway, world.room
    backup, restore = re.findall(r"```sh\n(# (?:Back up|Restore).*?)```", DOCS.read_text(), re.S)

    async def shell(script):
        variables = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
        process = await asyncio.create_subprocess_exec(
            "sh", "-ec", script, cwd=gateway.folder, env=variables
        )
        assert await process.wait() == 0

    await world.sim.say(room, "remember this", files=[PDF])
    await until(lambda: is_over(room))
    await shell(backup)
    await gateway.end()
    shutil.rmtree(gateway.folder / ".threadline" / "files")
    await shell(restore)
    await gateway.start()
    await world.sim.say(room, "what was it?")
    await until(lambda: len(world.agent.runs) == 2)
    assert world.agent.runs[1]["messages"][0] == world.agent.runs[0]["messages"][0]
