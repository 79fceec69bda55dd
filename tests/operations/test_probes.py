import asyncio
import math
import sqlite3
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from gateway.simulators import simulator_for
from gateway.simulators.simulator import Fault
from tests.support.agent import HANG_UP, approval, text

TOKEN = "a-metrics-token"


@pytest.fixture
def figure(call):
    async def read(world, name, **labels):
        status, body = await call(world, "/metrics", TOKEN)
        assert status == 200
        return sum(
            sample.value
            for family in text_string_to_metric_families(body)
            for sample in family.samples
            if sample.name == f"threadline_{name}" and labels.items() <= sample.labels.items()
        )

    return read


async def test_metrics_are_off_without_a_token_and_refuse_any_other(start, call):
    assert (await call(await start("telegram"), "/metrics"))[0] == 404
    world = await start("telegram", THREADLINE_METRICS_TOKEN=TOKEN, THREADLINE_API_TOKEN="x" * 32)
    for wrong in ("", TOKEN[:-1], "x" * 32, "pässword"):
        assert (await call(world, "/metrics", wrong))[0] == 401


async def test_metrics_count_what_happened(start, figure):
    world = await start("telegram", THREADLINE_METRICS_TOKEN=TOKEN)
    world.sim.faults += [Fault("throttle"), Fault("lost")]
    await world.ask()
    for steps in (HANG_UP, approval()):
        world.agent.will(steps)
        await world.ask()
    world.agent.will(100)
    room = world.sim.room()
    for words in ("slow", "behind it"):
        await world.sim.say(room, words)
        await asyncio.sleep(20)
    expected = {
        "acknowledgement_seconds_count": 5,
        "first_text_seconds_count": 2,
        "throttled_total": 1,
        "doubtful_sends_total": 1,
        "pending_approvals": 1,
        "account_up": 1,
    }
    assert {name: await figure(world, name) for name in expected} == expected
    for outcome in ("answered", "failed", "paused"):
        assert await figure(world, "runs_total", outcome=outcome) == 1
    for state in ("waiting", "running", "failed"):
        assert await figure(world, "jobs", account="telegram", state=state) == 1
    assert await figure(world, "queue_age_seconds") == pytest.approx(20, abs=1)


async def test_a_revoked_token_shows_in_the_metrics_and_the_log(start, figure, call, caplog):
    world = await start("telegram", "slack", THREADLINE_METRICS_TOKEN=TOKEN)
    await world.ask()
    world.sim.faults.append(Fault("revoked", times=math.inf, when=lambda call: True))
    await world.sim.say(world.sim.room(), "hello")
    await asyncio.sleep(120)
    assert await figure(world, "account_up", account="telegram") == 0
    assert await figure(world, "account_up", account="slack") == 1
    assert await figure(world, "account_problem", reason="credentials refused") == 1
    assert caplog.text.count("telegram is failing (calls): the credentials are refused") == 1
    assert await call(world, "/readyz") == (200, "ok")
    shown = (await call(world, "/metrics", TOKEN))[1]
    assert not any(secret in shown for secret in world.gateway.config.secrets())
    world.sim.faults.clear()
    await world.settle()
    assert await figure(world, "account_up") == 2
    assert await figure(world, "account_problem") == 0


async def test_a_polling_conflict_shows_in_the_metrics(start, figure):
    sim = simulator_for("telegram")
    sim.polling = True
    world = await start(sim, THREADLINE_METRICS_TOKEN=TOKEN)
    sim.updates.rival = True
    await asyncio.sleep(90)
    assert await figure(world, "account_problem", source="polling", reason="conflict") == 1


async def test_a_watch_that_cannot_be_renewed_shows_in_the_metrics(start, figure):
    sim = simulator_for("gmail")
    sim.faults.append(Fault("outage", times=math.inf, when=lambda call: call.name == "watch"))
    world = await start(sim, THREADLINE_METRICS_TOKEN=TOKEN)
    await asyncio.sleep(5)
    assert await figure(world, "account_problem", source="watch") == 1


async def test_a_long_run_and_a_held_message_are_not_a_stuck_queue(start, call):
    world = await start("slack")
    world.agent.will(approval())
    held = await world.ask("clean up", world.sim.room(group=True))
    await world.ask("me too", held, person=world.sim.people[1])
    world.agent.will(text("one two", pause=200))
    slow = world.sim.room()
    for words in ("slow", "behind it"):
        await world.sim.say(slow, words)
        await asyncio.sleep(90)
    assert await world.count("jobs WHERE state IN ('held', 'waiting')") == 2
    assert await call(world, "/readyz") == (200, "ok")


async def test_a_queue_that_no_worker_takes_from_is_not_ready(start, call, monkeypatch):
    world = await start("telegram")
    with monkeypatch.context() as broken:
        broken.setattr(world.gateway.workers, "_work", lambda *_: asyncio.sleep(0))
        await world.sim.say(world.sim.room(), "hello")
        await asyncio.sleep(30)
        assert (await call(world, "/readyz"))[0] == 200
        await asyncio.sleep(40)
        assert await call(world, "/readyz") == (503, "the queue is stuck")
    assert (await call(world, "/healthz"))[0] == 200
    await world.restart()
    assert (await call(world, "/readyz"))[0] == 200


async def test_a_store_that_cannot_be_written_is_not_ready(start, call, figure):
    world = await start("telegram", THREADLINE_METRICS_TOKEN=TOKEN)
    await world.gateway.database.run(lambda sql: sql("PRAGMA busy_timeout = 1"))
    with closing(sqlite3.connect(world.folder / "threadline.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert await call(world, "/readyz") == (503, "the store cannot be written")
        assert await figure(world, "account_up") == 1
    assert await call(world, "/readyz") == (200, "ok")


async def test_a_gateway_that_is_shutting_down_is_not_ready(start, call):
    world = await start("telegram")
    world.agent.will(10)
    await world.sim.say(world.sim.room(), "hello")
    await asyncio.sleep(1)
    stopping = asyncio.create_task(world.stop())
    await asyncio.sleep(1)
    assert await call(world, "/readyz") == (503, "shutting down")
    await stopping
