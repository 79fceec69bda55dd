"""The brokers that can hand out work, chosen by the scheme of THREADLINE_QUEUE_URL."""

from pkgutil import resolve_name
from typing import NamedTuple

from gateway.errors import OperatorError
from gateway.queue.topology import check_topology
from gateway.queue.transports.base import VARIABLE, Transport
from gateway.settings import Settings
from gateway.store.addresses import needs_extra, parse_address


class _Kind(NamedTuple):
    transport: str
    extra: str
    form: str


_KINDS = {
    "nats": _Kind("nats:NatsTransport", "nats", "nats://host:4222"),
    "sqs": _Kind("sqs:SqsTransport", "aws", "sqs://queue-name?region=eu-west-1"),
    "kafka": _Kind("kafka:KafkaTransport", "kafka", "kafka://host:9092"),
}


def open_transport(settings: Settings) -> Transport:
    """Checks the address, and connects to nothing yet."""
    assert settings.queue_url
    check_topology(settings)
    forms = {scheme: kind.form for scheme, kind in _KINDS.items()}
    address = parse_address(VARIABLE, settings.queue_url, forms)
    kind = _KINDS[address.scheme]
    if not address.hosts:
        raise OperatorError(f"{VARIABLE} is not complete. Write it like {kind.form}")
    with needs_extra(kind.extra, f"{VARIABLE} with {address.scheme}://"):
        transport: Transport = resolve_name(f"{__name__}.{kind.transport}")(address)
    return transport
