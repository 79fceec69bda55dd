"""OpenTelemetry spans. They cost next to nothing until the operator installs an SDK."""

from contextlib import AbstractContextManager

from opentelemetry import propagate, trace

_tracer = trace.get_tracer("threadline")


def span(name: str, **attributes: str) -> AbstractContextManager[object]:
    return _tracer.start_as_current_span(name, attributes=attributes, record_exception=False)


def trace_headers() -> dict[str, str]:
    headers: dict[str, str] = {}
    propagate.inject(headers)
    return headers
