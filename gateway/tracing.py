"""OpenTelemetry spans. They cost next to nothing until the operator installs an SDK."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import trace

from gateway.queue.job import Postponed, SetAside

_tracer = trace.get_tracer("threadline")
_NOTHING = nullcontext()


def span(name: str, **attributes: str) -> AbstractContextManager[object]:
    return _recorded(name, attributes) if _is_on() else _NOTHING


def trace_headers() -> dict[str, str]:
    """`traceparent`, and whatever else carries the current span to the agent."""
    headers: dict[str, str] = {}
    if _is_on():
        from opentelemetry import propagate  # Slow to load.

        propagate.inject(headers)
    return headers


def _is_on() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


@contextmanager
def _recorded(name: str, attributes: dict[str, str]) -> Iterator[None]:
    """Of an error only the type is kept, since its text can quote a message."""
    with _tracer.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield
        except SetAside, Postponed:
            raise
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(trace.StatusCode.ERROR)
            raise
