"""The Lambda handlers, called with API Gateway's and SQS's events, against moto."""

import asyncio
import base64
import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.aws.client import AwsClient
from gateway.aws.function import Function
from gateway.store import jobs
from gateway.store.jobs import NewJob
from tests.support.agent import text
from tests.support.world import World

pytestmark = pytest.mark.realtime
TOKEN = "a-long-enough-token-for-the-api"
_numbers = itertools.count()


class Context:
    def __init__(self, seconds=900):
        self._deadline = time.monotonic() + seconds

    def get_remaining_time_in_millis(self):
        return int(1000 * (self._deadline - time.monotonic()))


class Aws:
    """Lambda's part: a thread whose loop turns only during a call, and the SQS trigger."""

    def __init__(self, world, moto):
        self.world = world
        self.sqs = AwsClient("sqs", "us-east-1", moto.endpoint)
        self._thread = ThreadPoolExecutor(1)

    async def call(self, handler, *arguments):
        return await asyncio.get_running_loop().run_in_executor(self._thread, handler, *arguments)

    async def http(self, method, path, body=b"", headers=()):
        request = {"http": {"method": method, "path": path, "sourceIp": "192.0.2.1"}}
        event = {
            "version": "2.0",
            "headers": {name.lower(): value for name, value in dict(headers).items()},
            "body": base64.b64encode(body).decode(),
            "isBase64Encoded": True,
            "requestContext": request,
        }
        return (await self.call(self.function.ingress, event, Context()))["statusCode"]

    async def say(self, room, words):
        delivery = self.world.sim.write(room, words)
        assert await self.http("POST", "/webhooks/slack", delivery.body, delivery.headers) == 200

    async def trigger(self, seconds=900):
        """Returns the lanes that were reported as failed."""
        queue = {
            "QueueUrl": (await self.sqs.call("get_queue_url", QueueName=self.name))["QueueUrl"]
        }
        received = await self.sqs.call("receive_message", MaxNumberOfMessages=10, **queue)
        records = [
            {"messageId": m["MessageId"], "receiptHandle": m["ReceiptHandle"], "body": m["Body"]}
            for m in received["Messages"]
        ]
        answer = await self.call(self.function.worker, {"Records": records}, Context(seconds))
        failed = {each["itemIdentifier"] for each in answer["batchItemFailures"]}
        for record in records:
            if record["messageId"] not in failed:
                await self.sqs.call(
                    "delete_message", ReceiptHandle=record["receiptHandle"], **queue
                )
        return [record["body"] for record in records if record["messageId"] in failed]

    async def socket(self, connection, kind, **fields):
        request = {"connectionId": connection, "eventType": kind, "apiId": "a", "stage": "live"}
        event = {"requestContext": request | {"requestId": str(next(_numbers))}, **fields}
        return (await self.call(self.function.socket, event))["statusCode"]

    def store(self, work):
        return self.call(self.function._invoke, self.function._gateway.database.run(work))


@pytest.fixture
async def aws(tmp_path, shared, sqs):
    url = sqs.new_url()
    settings = shared | {"THREADLINE_QUEUE_URL": url, "THREADLINE_API_TOKEN": TOKEN}
    async with World(tmp_path, ["slack", "gmail"], settings) as world:
        aws = Aws(world, sqs)
        aws.name = url.removeprefix("sqs://").partition("?")[0] + ".fifo"
        aws.function = await aws.call(Function, world.environment(), Context())
        yield aws
        await aws.call(aws.function.close)


async def test_a_webhook_is_stored_by_one_call_and_answered_by_another(aws):
    await aws.say(room := aws.world.sim.room(), "hello")
    assert await aws.http("GET", "/readyz") == 200
    assert not aws.world.agent.runs
    assert await aws.trigger() == []
    assert room.text == "You said: hello"
    assert aws.function.settings.max_run_seconds < 900


async def test_only_what_meets_the_deadline_is_reported_and_it_goes_on_in_the_next_call(
    aws, monkeypatch
):
    # A tenth of so short a call is too little for a busy machine to start both jobs in.
    monkeypatch.setattr("gateway.aws.function._STARTING_SHARE", 0.6)
    sim, agent = aws.world.sim, aws.world.agent
    await aws.say(sim.room(), "warm up")
    await aws.trigger()
    agent.script = lambda run: [1000] if run.text == "slow" else text("done")
    await aws.say(slow := sim.room(), "slow")
    await aws.say(quick := sim.room(), "quick")
    (failed,) = await aws.trigger(seconds=5)
    assert slow.id in failed and quick.text == "done"
    agent.script = lambda run: text("at last")
    assert await aws.trigger() == []
    assert slow.text == "at last"


async def test_the_schedule_announces_what_no_message_did(aws):
    due = NewJob("gone", "timer", "lane", "notice", "{}", due_at=time.time() - 1)
    await aws.store(lambda sql: jobs.add(sql, due))
    await aws.call(aws.function.tick, Context(60))
    await aws.store(lambda sql: sql("UPDATE jobs SET attempts = 6").rowcount)
    assert await aws.trigger() == []
    assert await aws.store(lambda sql: sql("SELECT state FROM jobs").scalar()) == "failed"


async def test_the_schedule_polls_and_does_not_repeat_what_is_not_due(aws):
    gmail = aws.world.sims["gmail"]
    await aws.call(aws.function.tick, Context(60))
    calls = len(gmail.calls)
    gmail.write(room := gmail.room(), "no push comes for this")
    await aws.call(aws.function.tick, Context(60))
    assert len(gmail.calls) == calls
    await aws.store(lambda sql: sql("DELETE FROM memory WHERE key LIKE '%not due%'").rowcount)
    await aws.call(aws.function.tick, Context(60))
    while not room.text:
        assert await aws.trigger() == []
    assert "no push comes for this" in room.text


@pytest.fixture
def pushed(monkeypatch):
    """The frames that moto has accepted, since it offers no way to read them back."""
    frames, call = [], AwsClient.call

    async def recording(client, operation, **arguments):
        answer = await call(client, operation, **arguments)
        if operation == "post_to_connection":
            frames.append(json.loads(arguments["Data"]) | {"to": arguments["ConnectionId"]})
        return answer

    monkeypatch.setattr(AwsClient, "call", recording)
    return frames


async def test_replies_are_pushed_to_a_websocket_that_gave_the_token(aws, pushed):
    def ask(session):
        return json.dumps({"body": {"prompt": "hi there", "session_id": session}})

    assert await aws.socket("stranger", "CONNECT", queryStringParameters={"token": "no"}) == 401
    assert await aws.socket("stranger", "MESSAGE", body=ask("x")) == 401
    assert await aws.socket("whole", "CONNECT", headers={"Authorization": f"Bearer {TOKEN}"}) == 200
    await aws.socket("live", "CONNECT", queryStringParameters={"token": TOKEN, "mode": "stream"})
    for connection, body in (("whole", "{"), ("whole", ask("a")), ("live", ask("b"))):
        assert await aws.socket(connection, "MESSAGE", body=body) == 200
    assert await aws.trigger() == []

    whole, live = ([each for each in pushed if each["to"] == to] for to in ("whole", "live"))
    assert [each["type"] for each in whole] == ["SYSTEM_RESPONSE", "CHAT_QUEUED", "CHAT_RESPONSE"]
    assert whole[-1]["result"] == "You said: hi there"
    assert "".join(each.get("delta", "") for each in live) == "You said: hi there"
    assert [each["sequence"] for each in live[1:]] == list(range(1, len(live)))
    assert len(whole) + len(live) == len(pushed)
