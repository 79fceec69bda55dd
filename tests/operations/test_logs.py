import json
import logging

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import TypeAdapter

from gateway import tracing
from gateway.logs import configure_logging
from gateway.simulators import PLATFORMS
from gateway.simulators.simulator import Fault
from gateway.turns.answering import Answering
from tests.support.agent import HANG_UP, text

WORDS = "my-locker-code"


@pytest.fixture
def logged(capsys):
    """`logged(level, format)` turns the log on, and returns what reads it."""
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level

    def begin(*settings):
        configure_logging(*settings)
        return lambda: capsys.readouterr().err

    yield begin
    logging.captureWarnings(False)
    root.handlers[:] = handlers
    root.setLevel(level)


@pytest.fixture
def spans(monkeypatch):
    """An SDK for one test. The real switch cannot be turned off again."""
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    monkeypatch.setattr(tracing, "_tracer", provider.get_tracer("threadline"))
    return exporter.get_finished_spans


@pytest.fixture(params=[int, TypeAdapter(int).validate_python], ids=["plain", "pydantic"])
def bug_that_quotes_the_message(request, monkeypatch):
    async def answer(self):
        try:
            request.param(self._turn.messages[0].text)
        except ValueError as error:
            raise ExceptionGroup("both", [error, KeyError(str(error))]) from error

    monkeypatch.setattr(Answering, "answer", answer)


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_even_the_debug_log_is_json_without_secrets_or_text(start, logged, platform):
    read = logged("debug", "json")
    world = await start(platform)
    world.sim.faults += [Fault(kind) for kind in ("revoked", "outage", "throttle", "lost")]
    world.agent.will(text(WORDS), HANG_UP)
    room = await world.ask(WORDS)
    await world.sim.deliver(world.sim.forged(world.sim.write(room, WORDS)))
    log = read()
    lines = [json.loads(line) for line in log.splitlines()]
    assert any(
        line["level"] == "error" and line.get("reference", "?") in room.text for line in lines
    )
    assert not [each for each in (WORDS, *world.gateway.config.secrets()) if each in log]


@pytest.mark.parametrize("format", ["text", "json"])
async def test_a_traceback_gives_the_place_and_the_type_but_no_text(
    start, logged, bug_that_quotes_the_message, format
):
    read = logged("info", format)
    await (await start("telegram")).ask(WORDS)
    log = read()
    assert "in answer" in log
    assert "KeyError" in log
    assert WORDS not in log


async def test_an_error_among_a_lines_arguments_is_not_quoted(start, logged):
    world, read = await start("telegram"), logged("info", "text")
    token = world.sim.environment()["TELEGRAM_BOT_TOKEN"]
    logging.getLogger("gateway").error("%s, %r, %s", KeyError(WORDS), KeyError(WORDS), token)
    assert read().endswith("KeyError, KeyError, [secret]\n")


async def test_a_turn_is_one_trace_that_goes_on_in_the_agent(start, spans):
    world = await start("telegram")
    await world.ask(WORDS)
    named = {span.name: span for span in spans()}
    agent = named["agent"].context
    sent = world.agent.runs[0].headers["traceparent"]
    assert sent.startswith(f"00-{agent.trace_id:032x}-{agent.span_id:016x}-")
    assert named["send"].parent == named["agent"].parent == named["message"].context


async def test_a_failed_span_names_the_error_and_quotes_nothing(
    start, spans, bug_that_quotes_the_message
):
    await (await start("telegram")).ask(WORDS)
    assert spans()[0].attributes["error.type"] == "ExceptionGroup"
    assert not any(WORDS in span.to_json() for span in spans())


async def test_without_an_sdk_the_agent_gets_no_trace_header(start):
    world = await start("telegram")
    await world.ask()
    assert "traceparent" not in world.agent.runs[0].headers
