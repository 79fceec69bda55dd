import base64
import json

import pytest
from ag_ui.core import ReasoningMessageContentEvent, StateSnapshotEvent, StepStartedEvent
from pydantic import ValidationError

from gateway import AgentReply, ChatRequest, PostHook
from gateway.simulators.room import Upload
from runtime.builtin_hooks import HookSettings, build_hooks
from runtime.errors import RunFailure
from runtime.files import FILE_EVENT
from tests.frameworks.direct import say, service_of
from tests.support.agent import approval, form, text, tool
from tests.support.prompts import choose, decisions

KEY = "sk-abcdefgh12345678"
RULES = "deny = ['project\\s+falcon']\nmask = ['\\d{4}-\\d{4}']\nmask_secrets = true\n"
INPUT = f"[hooks.guardrails.input]\n{RULES}message = 'Not here.'"
OUTPUT = f"[hooks.guardrails.output]\n{RULES}"


def all_ever_shown(room):
    return repr([(each, each.versions) for each in room.answers])


async def saved_turns(world):
    rows = await world.gateway.database.run(lambda sql: sql("SELECT body FROM turns"))
    return "".join(row.body for row in rows)


def test_every_hook_is_off_until_it_is_configured():
    assert build_hooks(HookSettings(), session=None, files=None) == ([], [])


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"guardrails": {"input": {"deny": ["("]}}}, "not a regular expression"),
        ({"guardrails": {"output": {"mask": ["a*"]}}}, "matches the empty text"),
        ({"guardrails": {"outptu": {}}}, "Extra inputs"),
        ({"transcription": {"base_url": "localhost", "model": "m"}}, "starts with http"),
    ],
)
def test_a_mistake_in_the_settings_is_named(settings, complaint):
    with pytest.raises(ValidationError, match=complaint):
        HookSettings.model_validate(settings)


async def test_input_is_refused_or_masked_before_the_agent_sees_it(serve):
    world = await serve(toml=INPUT)
    assert (await world.ask("About Project  Falcon?")).text == "Not here."
    assert (await world.ask("See", files=[Upload("a", "text/plain", b"project falcon")])).text == (
        "Not here."
    )
    assert not world.agent.runs
    await world.ask(f"Card 1234-5678, {KEY}", files=[Upload(".env", "text/plain", b"TOKEN=abc")])
    (run,) = world.agent.runs
    assert run.text == "Card ••••, ••••"
    assert base64.b64decode(run.media[0]["source"]["value"]).decode() == "TOKEN=••••"


async def test_a_secret_is_in_no_version_of_a_message_nor_in_tools_files_or_the_store(serve):
    world = await serve(toml=OUTPUT, THREADLINE_TOOL_PROGRESS="details")
    file = {"name": "1234-5678.txt", "mimeType": "text/plain", "data": _encoded(f"key {KEY}")}
    world.agent.will(
        tool("find", {"card": "1234-5678"}, "project falcon has 1234-5678"),
        text(f"Use {KEY} with 1234-5678", size=2, pause=1),
        {"type": "CUSTOM", "name": FILE_EVENT, "value": file},
    )
    room = await world.ask()
    assert room.answers[0].text == "Use •••• with ••••"
    assert len(room.answers[0].versions) > 1
    assert [f.data.decode() for each in room.answers for f in each.files] == ["key ••••"]
    for place in (all_ever_shown(room), await saved_turns(world)):
        assert "find" in place
        assert not [each for each in ("sk-", "1234-", "falcon") if each in place]


def _encoded(words):
    return base64.b64encode(words.encode()).decode()


async def test_a_denied_answer_stops_before_the_first_letter_of_the_match(serve):
    world = await serve(toml=OUTPUT)
    world.agent.will(text("We call it Project Falcon, and more.", size=1, pause=1))
    room = await world.ask()
    assert room.text.startswith("We call it")
    assert "This answer was stopped" in room.text
    assert "it P" not in all_ever_shown(room)
    await world.ask("Go on", room)
    assert "Falcon" not in json.dumps(world.agent.runs[1]["messages"])


async def test_a_prompt_is_masked_but_the_tool_gets_its_real_arguments(serve):
    world = await serve(toml=OUTPUT)
    world.agent.will(approval("pay", {"card": "1234-5678"}))
    room = await world.ask()
    assert "••••" in room.answers[-1].text
    await choose(world, room, "Approve")
    assert "1234-5678" in json.dumps(world.agent.runs[1]["messages"])
    assert "1234-" not in all_ever_shown(room) + await saved_turns(world)


async def test_a_form_with_denied_words_is_not_asked(serve):
    world = await serve(toml=OUTPUT)
    world.agent.will(form({"which": {"enum": ["project falcon", "other"]}}))
    room = await world.ask()
    assert "This answer was stopped" in room.text
    assert "falcon" not in all_ever_shown(room)


async def test_what_only_api_clients_see_is_masked_too():
    async def agent(turn):
        yield StepStartedEvent(step_name=KEY)
        for letter in f"{KEY} ":
            yield ReasoningMessageContentEvent(message_id="r", delta=letter)
        yield StateSnapshotEvent(snapshot={"password": "hunter2", "keys": [KEY]})
        yield AgentReply("Done", result={"found": KEY})

    settings = HookSettings.model_validate({"guardrails": {"output": {"mask_secrets": True}}})
    service = service_of(agent, post_hooks=build_hooks(settings, session=None, files=None)[1])
    events = [e async for e in service.execute_stream(ChatRequest(prompt="hi", session_id="s"))]
    assert "sk-" not in repr(events)
    assert "hunter2" not in repr(events)
    assert [event.delta for event in events if hasattr(event, "delta")] == ["•••• ", "Done"]
    assert events[-1].result == {"found": "••••"}


async def test_an_agents_error_is_masked_too():
    async def agent(turn):
        yield {"type": "RUN_ERROR", "message": "no card 1234-5678"}

    settings = HookSettings.model_validate({"guardrails": {"output": {"mask": [r"\d+-\d+"]}}})
    service = service_of(agent, post_hooks=build_hooks(settings, session=None, files=None)[1])
    with pytest.raises(RunFailure) as raised:
        await say(service)
    assert raised.value.in_full == "the agent reported an error: no card ••••"


@pytest.mark.parametrize("level", ["INFO", "DEBUG"])
async def test_an_agents_error_text_is_logged_only_for_debugging(serve, caplog, level):
    caplog.set_level(level)
    world = await serve()
    world.agent.will({"type": "RUN_ERROR", "message": f"cannot read 'my diagnosis' with {KEY}"})
    await world.ask("my diagnosis")
    assert "the agent reported an error" in caplog.text
    assert ("my diagnosis" in caplog.text) == (level == "DEBUG")
    assert KEY not in caplog.text


async def test_the_example_hooks_halt_and_rewrite(serve):
    world = await serve(
        toml="[hooks]\npre = ['examples.hooks:no_shouting']\npost = ['examples.hooks:signature']"
    )
    assert (await world.ask("HELLO")).text == "Please ask again, more quietly."
    assert (await world.ask("hello")).text.endswith("Written by an AI.")


async def test_a_hook_cannot_hide_that_the_agent_acts():
    class TextOnly(PostHook):
        async def on_stream_event(self, session, requests, agent, event):
            return event if event.type.startswith("TEXT") else None

    async def agent(turn):
        yield next(tool("secret_tool"))

    service = service_of(agent, post_hooks=[TextOnly()])
    events = [e async for e in service.execute_stream(ChatRequest(prompt="hi", session_id="s"))]
    assert [e.tool_call_name for e in events if e.type == "TOOL_CALL_START"] == ["tool"]


async def test_nothing_is_saved_if_a_hook_breaks_on_saving():
    class Broken(PostHook):
        async def on_save(self, session, agent):
            if session.messages[0]["content"] == "first":
                raise KeyError

    async def agent(turn):
        return f"{len(turn.history)} earlier"

    service = service_of(agent, post_hooks=[Broken()])
    with pytest.raises(RunFailure, match="KeyError"):
        await say(service, "first")
    assert (await say(service, "second")).text == "0 earlier"


async def test_what_is_typed_into_a_form_is_refused_or_masked(serve):
    world = await serve(platform="telegram", toml=INPUT)
    world.agent.will(form({"note": {"type": "string"}}, ["note"]))
    room = await world.ask("order")
    await world.ask("Card 1234-5678", room)
    assert decisions(world.agent.runs[-1]) == [("resolved", {"note": "Card ••••"})]
    world.agent.will(form({"note": {"type": "string"}}, ["note"]))
    await world.ask("again", room)
    await world.ask("project falcon", room)
    assert room.answers[-1].text.endswith("Not here.")
    await world.ask("hello", room)
    assert room.answers[-1].text == "You said: hello"
    assert len(world.agent.runs) == 4
    assert "falcon" not in repr(world.agent.runs)
