"""NATS JetStream: a work-queue stream, and one durable pull consumer that all workers share."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from typing import Any

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import NoServersError
from nats.js.api import AckPolicy, ConsumerConfig, RetentionPolicy
from nats.js.errors import NotFoundError, ServiceUnavailableError

from gateway.queue.transports import base
from gateway.store.addresses import Address

_CONSUMER = "workers"
# The sweep finds whatever a message that has waited this long was about.
_KEEP_SECONDS = 86_400


class NatsDelivery(base.Delivery):
    def __init__(self, message: Msg) -> None:
        self.lane = message.data.decode(errors="replace")
        self._message = message

    async def extend(self) -> None:
        await self._message.in_progress()

    async def acknowledge(self) -> None:
        await self._message.ack()

    async def release(self) -> None:
        await self._message.nak()


class NatsTransport(base.Transport):
    name = "NATS"

    def __init__(self, address: Address) -> None:
        base.check_options(address, ("replicas", "credentials"))
        self._stream = base.checked_name(address.name)
        self._replicas = base.pop_count(address.options, "replicas", 1)
        self._servers = [f"nats://{host}" for host in address.hosts]
        self._login: dict[str, Any] = {"user_credentials": address.options.get("credentials")}
        if address.password:
            self._login |= {"user": address.user, "password": address.password}
        elif address.user:
            self._login["token"] = address.user
        self._client = Client()
        self._last_error: Exception | None = None

    async def prepare(self) -> None:
        if not self._client.is_connected:
            await self._connect()
        try:
            await self._client.jetstream().consumer_info(self._stream, _CONSUMER)
        except NotFoundError:
            await self._create()
        except ServiceUnavailableError:
            raise ConnectionError("JetStream is not running: start nats-server with -js") from None

    async def publish(self, lane: str) -> None:
        subject = f"{self._stream}.{base.group_of(lane)}"
        await self._client.jetstream().publish(subject, lane.encode())

    async def receive(self) -> AsyncGenerator[Sequence[base.Delivery]]:
        client = self._client
        subscription = await client.jetstream().pull_subscribe_bind(_CONSUMER, self._stream)
        try:
            while True:
                messages: list[Msg] = []
                # One at a time: asked for more, the client holds the first back to fill the batch.
                with suppress(TimeoutError):
                    messages = await subscription.fetch(1, timeout=1)
                yield [NatsDelivery(message) for message in messages]
        finally:
            if client.is_connected:
                await subscription.unsubscribe()

    async def close(self) -> None:
        if self._client.is_connected:
            await self._client.close()

    async def _connect(self) -> None:
        """`prepare` is called again and again, so the client need not reconnect by itself."""
        client = Client()
        try:
            await client.connect(
                self._servers,
                name="threadline",
                error_cb=self._note,
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                connect_timeout=1,
                ping_interval=5,
                **self._login,
            )
        except NoServersError as error:
            raise self._last_error or error from None
        self._client = client

    async def _note(self, error: Exception) -> None:
        self._last_error = error

    async def _create(self) -> None:
        jetstream = self._client.jetstream()
        try:
            await jetstream.stream_info(self._stream)
        except NotFoundError:
            await jetstream.add_stream(
                name=self._stream,
                subjects=[f"{self._stream}.*"],
                retention=RetentionPolicy.WORK_QUEUE,
                max_age=_KEEP_SECONDS,
                num_replicas=self._replicas,
            )
        consumer = ConsumerConfig(
            durable_name=_CONSUMER,
            ack_policy=AckPolicy.EXPLICIT,
            ack_wait=base.CLAIM_SECONDS,
            # Every running conversation holds one.
            max_ack_pending=100_000,
        )
        await jetstream.add_consumer(self._stream, consumer)
