"""The transport suite: every test runs on NATS JetStream, on SQS and on Kafka."""

import asyncio
import time
from contextlib import aclosing, closing

import pytest

from gateway.queue.broker import check_broker
from gateway.queue.transports import open_transport
from gateway.store import jobs
from gateway.store.jobs import NewJob
from tests.scaling.support import Poisoned, readiness, route_to, with_queue
from tests.support.agent import text
from tests.support.clock import until

pytestmark = pytest.mark.realtime


@pytest.fixture(params=["nats", "sqs", "kafka"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def queue_url(server):
    return server.new_url()


@pytest.fixture
def cluster(shared, queue_url):
    return shared | {"THREADLINE_QUEUE_URL": queue_url}


async def test_the_broker_alone_brings_work_in_order_and_the_sweep_what_it_missed(
    start, join, cluster, monkeypatch
):
    monkeypatch.setattr("gateway.queue.shared_workers._UNANNOUNCED_SECONDS", 1000)
    ingress = await start("slack", THREADLINE_ROLE="ingress", **cluster)
    sim, agent = ingress.sim, ingress.agent
    agent.script = lambda run: [1000] if run.text == "slow" else text(run.text)
    await sim.say(sim.room(), "slow")
    rooms = [sim.room() for _ in range(3)]
    for word in ("one", "two"):
        for room in rooms:
            assert (await sim.say(room, word)).status == 200
    worker = await join(ingress, THREADLINE_ROLE="worker", THREADLINE_GRACE_SECONDS="0")
    route_to(ingress)
    await until(lambda: all(room.text.split() == ["one", "two"] for room in rooms))

    # As after a crash between storing and publishing. Its attempts are already used up.
    worker.gateway.workers.handlers["poison"] = poisoned = Poisoned()

    def store(sql):
        jobs.add(sql, NewJob("slack", "poison", "unannounced", "poison", ""))
        sql("UPDATE jobs SET attempts = 3, received_at = 0 WHERE kind = 'poison'")

    await ingress.gateway.database.run(store)
    await until(lambda: poisoned.seen)
    while not await ingress.count("jobs WHERE state = 'failed'"):
        await asyncio.sleep(0.05)
    assert poisoned.seen == ["sorry"]


async def test_a_message_comes_again_until_it_is_acknowledged(queue_url):
    settings = with_queue(queue_url)
    transport, lane = open_transport(settings), "slack 🦜 *.>\x01%41"
    await check_broker(settings)
    await transport.prepare()
    await transport.publish(lane)

    async with aclosing(transport.receive()) as batches:

        async def following():
            async for batch in batches:
                if batch:
                    return batch
            return None

        (first,) = await following()
        await first.extend()
        await first.release()
        (second,) = await following()
        await second.acknowledge()
        # SQS would hold this back behind an unacknowledged message of its group.
        await transport.publish(lane)
        (third,) = await following()
        await third.acknowledge()
    await transport.close()
    assert [first.lane, second.lane, third.lane] == [lane] * 3


async def test_kafka_commits_no_further_than_its_oldest_open_message(kafka):
    from confluent_kafka import Consumer, TopicPartition

    transport = open_transport(with_queue(kafka.new_url()))
    await transport.prepare()
    for _ in range(3):
        await transport.publish("lane")
    deliveries = []
    async with aclosing(transport.receive()) as batches:
        while len(deliveries) < 3:
            deliveries += await anext(batches)
        await deliveries[2].acknowledge()
        await deliveries[0].acknowledge()
    await transport.close()

    group = {"bootstrap.servers": f"127.0.0.1:{kafka.port}", "group.id": transport.topic}
    with closing(Consumer(group)) as onlooker:
        partitions = onlooker.list_topics(transport.topic, 30).topics[transport.topic].partitions
        places = onlooker.committed([TopicPartition(transport.topic, n) for n in partitions], 30)
    assert [place.offset for place in places if place.offset >= 0] == [1]


async def test_without_the_broker_a_node_says_503_and_then_recovers(start, cluster, server):
    world = await start("slack", **cluster)
    await until(lambda: not world.gateway.broker_problem())
    with server.paused():
        refused = await world.sim.say(room := world.sim.room(), "hello")
        assert (refused.status, await readiness(world)) == (503, 503)
    await until(lambda: not world.gateway.broker_problem())
    assert (await world.sim.deliver(refused)).status == 200
    await world.settle()
    assert [message.text for message in room.answers] == ["You said: hello"]


async def test_a_claim_is_kept_while_its_lane_is_busy_and_passes_on_when_its_node_leaves(
    start, join, shared, nats, monkeypatch
):
    """The loop is the same for every broker, so one shows it."""
    monkeypatch.setattr("gateway.queue.shared_workers._UNANNOUNCED_SECONDS", 1000)
    monkeypatch.setattr("gateway.queue.transports.base.CLAIM_SECONDS", 2)
    monkeypatch.setattr("gateway.queue.broker.EXTEND_SECONDS", 0.1)
    settings = {"THREADLINE_QUEUE_URL": (url := nats.new_url()), "THREADLINE_GRACE_SECONDS": "0"}
    world = await start("slack", **shared, **settings)
    world.agent.will(1000)
    await world.sim.say(room := world.sim.room(), "hello")
    await until(lambda: world.agent.runs)
    began, other = time.monotonic(), await join(world)
    await until(lambda: time.monotonic() > began + 2.5)
    jetstream = other.gateway.workers.broker.transport._client.jetstream()
    stream = url.rpartition("/")[2]
    assert (await jetstream.consumer_info(stream, "workers")).delivered.consumer_seq == 1
    await world.stop()
    await until(lambda: room.text == "You said: hello")
    while (await jetstream.stream_info(stream)).state.messages:
        await asyncio.sleep(0.05)
