"""Kafka: a topic keyed by lane, and a consumer group. A long run holds up no other message."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from gateway.errors import OperatorError
from gateway.queue.transports import base
from gateway.store.addresses import Address

_ANSWER_SECONDS = 2
# The client logs every attempt to reconnect, and `prepare` already says what is wrong.
_CLIENT_LOG = logging.getLogger(f"{__name__}.client")
_CLIENT_LOG.setLevel(logging.CRITICAL)


class KafkaTransport(base.Transport):
    name = "Kafka"

    def __init__(self, address: Address) -> None:
        options = dict(address.options)
        self.topic = base.checked_name(address.name)
        self._partitions = base.pop_count(options, "partitions", 24)
        self._replicas = base.pop_count(options, "replicas", -1)
        self._config: dict[str, Any] = {
            "bootstrap.servers": ",".join(address.hosts),
            "client.id": "threadline",
            "reconnect.backoff.max.ms": 1000,
            # A topic that the broker makes by itself has one partition, and so one worker.
            "allow.auto.create.topics": False,
            "logger": _CLIENT_LOG,
        }
        if address.user:
            self._config |= {
                "security.protocol": "SASL_SSL",
                "sasl.mechanism": "PLAIN",
                "sasl.username": address.user,
                "sasl.password": address.password,
            }
        self._config |= options
        try:
            sending = {"linger.ms": 1, "message.timeout.ms": 1000 * _ANSWER_SECONDS}
            self._producer = Producer(sending | self._config)
        except KafkaException as error:
            raise OperatorError(f"{base.VARIABLE} is not valid: {error.args[0].str()}") from None

    async def prepare(self) -> None:
        try:
            await asyncio.to_thread(self._find_or_create_topic)
        except KafkaException as error:
            raise ConnectionError(error.args[0].str()) from None

    async def publish(self, lane: str) -> None:
        reports: list[KafkaError | None] = []
        self._producer.produce(
            self.topic,
            lane.encode(),
            base.group_of(lane).encode(),
            on_delivery=lambda error, _: reports.append(error),
        )
        while not reports:
            await asyncio.sleep(0.002)
            self._producer.poll(0)
        if reports[0]:
            raise ConnectionError(reports[0].str())

    async def receive(self) -> AsyncGenerator[Sequence[base.Delivery]]:
        reading = {
            "group.id": self.topic,
            "auto.offset.reset": "earliest",
            "enable.auto.offset.store": False,
            "auto.commit.interval.ms": 1000,
            "session.timeout.ms": 1000 * base.CLAIM_SECONDS,
        }
        reader, loop = _Reader(self, reading | self._config), asyncio.get_running_loop()
        thread = ThreadPoolExecutor(1, thread_name_prefix="kafka")
        try:
            while True:
                messages = await loop.run_in_executor(thread, reader.poll)
                yield [reader.deliver(message) for message in messages]
        finally:
            closing = loop.run_in_executor(thread, reader.close)
            thread.shutdown(wait=False)
            await closing

    async def close(self) -> None:
        self._producer.purge()
        # Left to the garbage collector, its threads would be waited for on the event loop.
        await asyncio.to_thread(self._producer.close)

    def _find_or_create_topic(self) -> None:
        self._producer.poll(0)
        found = self._producer.list_topics(self.topic, timeout=_ANSWER_SECONDS).topics[self.topic]
        if not found.error:
            return
        if found.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise KafkaException(found.error)
        admin = AdminClient(self._config)
        topic = NewTopic(self.topic, self._partitions, self._replicas)
        try:
            admin.create_topics([topic], request_timeout=_ANSWER_SECONDS)[self.topic].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise


class _Reader:
    """Messages end in any order, and a partition's offset moves up to the oldest that has not.

    Only the thread that polls may call the consumer: any other call waits for the poll to end.
    """

    def __init__(self, transport: KafkaTransport, config: dict[str, Any]) -> None:
        self.transport = transport
        self._consumer = Consumer(config)
        self._consumer.subscribe([transport.topic])
        self._open: dict[int, list[int]] = defaultdict(list)
        self._next: dict[int, int] = {}
        self._reached: deque[TopicPartition] = deque()

    def poll(self) -> list[Any]:
        self._store_offsets()
        first = self._consumer.poll(1)
        messages = [] if first is None else [first, *self._consumer.consume(base.BATCH - 1, 0)]
        for error in filter(None, (message.error() for message in messages)):
            # The client gets over the others by itself.
            if error.fatal() or "AUTHORIZATION" in error.name():
                raise ConnectionError(error.str())
        return [message for message in messages if not message.error()]

    def close(self) -> None:
        self._store_offsets()
        self._consumer.close()

    def deliver(self, message: Any) -> KafkaDelivery:
        self._open[message.partition()].append(message.offset())
        self._next[message.partition()] = message.offset() + 1
        return KafkaDelivery(self, message)

    def finish(self, partition: int, offset: int) -> None:
        self._open[partition].remove(offset)
        resume_at = min(self._open[partition], default=self._next[partition])
        self._reached.append(TopicPartition(self.transport.topic, partition, resume_at))

    def _store_offsets(self) -> None:
        while self._reached:
            # If the partition has gone to another node, that one gets the message again.
            with suppress(KafkaException):
                self._consumer.store_offsets(offsets=[self._reached.popleft()])


class KafkaDelivery(base.Delivery):
    def __init__(self, reader: _Reader, message: Any) -> None:
        self.lane = (message.value() or b"").decode(errors="replace")
        self._reader = reader
        self._place = message.partition(), message.offset()

    async def extend(self) -> None:
        """The group's heartbeat does that."""

    async def acknowledge(self) -> None:
        self._reader.finish(*self._place)

    async def release(self) -> None:
        try:
            await self._reader.transport.publish(self.lane)
        finally:
            await self.acknowledge()
