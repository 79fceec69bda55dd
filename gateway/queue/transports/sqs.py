"""Amazon SQS: a FIFO queue with a message group for each lane."""

import secrets
from collections.abc import AsyncGenerator, Sequence
from urllib.parse import quote, unquote

from botocore.exceptions import ClientError

from gateway.aws.client import AwsClient, error_code
from gateway.errors import OperatorError
from gateway.queue.transports import base
from gateway.store.addresses import Address

_MISSING = ("AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist")
# Short, since a node that is shutting down waits for it to end.
_POLL_SECONDS = 2


class SqsTransport(base.Transport):
    name = "SQS"

    def __init__(self, address: Address) -> None:
        base.check_options(address, ("region", "endpoint"))
        if address.user or address.name or len(address.hosts) > 1:
            raise OperatorError(
                f"{base.VARIABLE} is not valid: write only the queue's name after sqs://. "
                "Credentials come from a role, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        self._name = base.checked_name(address.hosts[0].removesuffix(".fifo")) + ".fifo"
        self._sqs = AwsClient("sqs", address.options.get("region"), address.options.get("endpoint"))
        self._url = ""

    async def prepare(self) -> None:
        try:
            queue = await self._sqs.call("get_queue_url", QueueName=self._name)
        except ClientError as error:
            if error_code(error) not in _MISSING:
                raise
            attributes = {
                "FifoQueue": "true",
                "DeduplicationScope": "messageGroup",
                "FifoThroughputLimit": "perMessageGroupId",
                "VisibilityTimeout": str(base.CLAIM_SECONDS),
            }
            queue = await self._sqs.call(
                "create_queue", QueueName=self._name, Attributes=attributes
            )
        self._url = queue["QueueUrl"]

    async def publish(self, lane: str) -> None:
        await self.call(
            "send_message",
            # SQS refuses control characters.
            MessageBody=quote(lane, safe=" "),
            MessageGroupId=base.group_of(lane),
            MessageDeduplicationId=secrets.token_hex(16),
        )

    async def receive(self) -> AsyncGenerator[Sequence[base.Delivery]]:
        while True:
            answer = await self.call(
                "receive_message",
                MaxNumberOfMessages=base.BATCH,
                WaitTimeSeconds=_POLL_SECONDS,
                VisibilityTimeout=base.CLAIM_SECONDS,
            )
            messages = answer.get("Messages", ())
            yield [SqsDelivery(self, each["Body"], each["ReceiptHandle"]) for each in messages]

    async def close(self) -> None:
        self._sqs.close()

    async def call(self, operation: str, **arguments: object) -> dict[str, list[dict[str, str]]]:
        return dict(await self._sqs.call(operation, QueueUrl=self._url, **arguments))


class SqsDelivery(base.Delivery):
    def __init__(self, transport: SqsTransport, body: str, receipt: str) -> None:
        self.lane = unquote(body)
        self._transport = transport
        self._receipt = receipt

    async def extend(self) -> None:
        await self._hide(base.CLAIM_SECONDS)

    async def acknowledge(self) -> None:
        await self._transport.call("delete_message", ReceiptHandle=self._receipt)

    async def release(self) -> None:
        await self._hide(0)

    async def _hide(self, seconds: int) -> None:
        await self._transport.call(
            "change_message_visibility", ReceiptHandle=self._receipt, VisibilityTimeout=seconds
        )
