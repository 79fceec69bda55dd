"""Settings that cannot work are refused with their cause, and never with their password."""

import subprocess
import sys

import pytest

from gateway.errors import OperatorError
from gateway.queue.broker import check_broker
from gateway.queue.transports import open_transport
from tests.scaling.support import database_at, with_queue
from tests.support.servers import PASSWORD


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://me:hunter2@127.0.0.1/db", "Write it like postgresql://"),
        ("host=127.0.0.1 password=hunter2", "Write it like postgresql://"),
        ("postgresql://me:a@hunter2@127.0.0.1/db", "percent-encoded"),
        ("postgresql://me:1/hunter2@127.0.0.1/db", "percent-encoded"),
        ("postgresql://me:hunter2#@127.0.0.1/db", "percent-encoded"),
        ("postgresql://me:[hunter2@127.0.0.1/db", "percent-encoded"),
        ("postgresql://me:hunter2%zz@127.0.0.1/db", "percent-encoded"),
        ("postgresql://me:hunter2/db", "number for the port"),
        ("postgresql://me:hunter2@127.0.0.1/db?colour=red", "option"),
    ],
)
def test_a_malformed_database_address(url, cause):
    with pytest.raises(OperatorError, match=cause) as refusal:
        database_at(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("amqp://me:hunter2@127.0.0.1", "nats://host:4222 or sqs://"),
        ("nats://me:hunter2@", "not complete"),
        ("nats://me:hunter2@127.0.0.1:port", "number for the port"),
        ("nats://127.0.0.1/a.b", "name"),
        ("nats://127.0.0.1?password=hunter2", "only the options replicas"),
        ("nats://127.0.0.1?replicas=many", "must be a number"),
        ("sqs://key:hunter2@queue", "only the queue's name"),
        ("kafka://me:hunter2@127.0.0.1?colour=red", "colour"),
    ],
)
def test_a_malformed_queue_address(url, cause):
    with pytest.raises(OperatorError, match=cause) as refusal:
        open_transport(with_queue(url))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.realtime
async def test_a_wrong_password(postgres, nats):
    with pytest.raises(OperatorError, match="password authentication failed") as database:
        database_at(postgres.new_url().replace(PASSWORD, "hunter2"))
    with pytest.raises(OperatorError, match="Authorization") as broker:
        await check_broker(with_queue(nats.new_url().replace(PASSWORD, "hunter2")))
    assert "hunter2" not in f"{database.value} {broker.value}"


@pytest.mark.parametrize("setting", [{"QUEUE_URL": "nats://127.0.0.1:1"}, {"ROLE": "worker"}])
async def test_a_broker_or_a_role_without_a_shared_database(start, setting):
    with pytest.raises(OperatorError, match="THREADLINE_DATABASE_URL"):
        await start("slack", **{f"THREADLINE_{name}": value for name, value in setting.items()})


def test_a_missing_extra(monkeypatch):
    for ours, theirs in (("store.postgres", "psycopg"), ("queue.transports.sqs", "botocore")):
        monkeypatch.delitem(sys.modules, f"gateway.{ours}", raising=False)
        monkeypatch.setitem(sys.modules, theirs, None)
    monkeypatch.setitem(sys.modules, "botocore.exceptions", None)
    with pytest.raises(OperatorError, match=r"threadline\[postgres\]"):
        database_at("postgresql://127.0.0.1:1/db")
    with pytest.raises(OperatorError, match=r"threadline\[aws\]"):
        open_transport(with_queue("sqs://queue"))


def test_one_machine_loads_none_of_this():
    listing = "import sys, gateway.app, gateway.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    heavy = (
        "psycopg",
        "nats",
        "boto",
        "confluent",
        "mangum",
        "gateway.aws",
        "gateway.queue.shared",
    )
    assert not [name for name in loaded if name.startswith(heavy)]
