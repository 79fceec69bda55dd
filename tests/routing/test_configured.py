import asyncio
import json
import sys
from types import SimpleNamespace

import pytest

from runtime.errors import RunFailure
from tests.routing import servers
from tests.routing.servers import ScriptedModel, on_loopback, ticket_desk
from tests.support.prompts import choose

pytestmark = pytest.mark.realtime

AGENT = """
    [agents.helper]
    model = "scripted"
    base_url = { env = "MODEL_URL" }
    instructions = "Be brief."
"""
DESK = """
    [agents.helper.mcp.desk]
    url = { env = "DESK_URL" }
    token = { env = "DESK_TOKEN" }
    tools = ["find", "close"]
    approval = ["close"]
"""


@pytest.fixture
async def model():
    scripted = ScriptedModel()
    async with on_loopback(scripted.app) as scripted.url:
        yield scripted


@pytest.fixture
async def desk():
    calls, done = [], asyncio.Event()
    app = ticket_desk(calls).streamable_http_app()

    async def live():
        async with app.router.lifespan_context(app):
            await done.wait()

    async def guarded(scope, receive, send):
        assert (b"authorization", b"Bearer desk-token") in scope["headers"]
        await app(scope, receive, send)

    life = asyncio.create_task(live())
    async with on_loopback(guarded) as url:
        yield SimpleNamespace(url=f"{url}/mcp", calls=calls)
    done.set()
    await life


@pytest.fixture
def helper(serve, model, desk):
    addresses = {"MODEL_URL": model.url, "DESK_URL": desk.url, "DESK_TOKEN": "desk-token"}
    return lambda toml, **more: serve(AGENT + toml, **addresses | more)


def error_in(result):
    return json.loads(json.loads(result)["error"])


async def test_an_mcp_tool_is_approved_for_one_person_and_refused_to_another(helper, model, desk):
    world = await helper(DESK + "tool_users.close = [7000000001]")
    ilka, oren, _ = world.sim.people
    model.plan = [("desk_find", {"number": 7}), ("desk_close", {"number": 7})]
    room = await world.ask("close 7", world.sim.room(ilka))
    assert set(model.tools) == {"desk_find", "desk_close"}
    assert model.requests[0]["messages"][0]["content"] == "Be brief."
    assert desk.calls == [("find", 7)] and "desk_close" in room.answers[-1].text
    await choose(world, room, "Approve")
    assert desk.calls == [("find", 7), ("close", 7)]
    assert "ticket 7 is closed" in room.answers[-1].text

    model.plan = [("desk_close", {"number": 8})]
    room = await world.ask("close 8", world.sim.room(oren))
    assert error_in(model.results[-1])["code"] == "access_denied"
    assert len(desk.calls) == 2 and not any(each.buttons for each in room.answers)


@pytest.mark.parametrize(("change", "verdict"), [("", "Deny"), ("users = []", "Approve")])
async def test_a_denial_or_lost_access_leaves_the_tool_uncalled(
    helper, model, desk, change, verdict
):
    world = await helper(DESK)
    model.plan = [("desk_close", {"number": 7})]
    room = await world.ask("close 7")
    await world.rewrite(AGENT + DESK + change)
    await choose(world, room, verdict)
    assert not desk.calls
    assert "denied" in model.results[-1]


async def test_a_failed_call_and_a_tool_that_is_not_allowed_are_errors(helper, model, desk):
    world = await helper(DESK)
    model.plan = [("desk_find", {"number": 404}), ("desk_wipe", {})]
    room = await world.ask()
    failed, unknown = error_in(model.results[0]), json.loads(model.results[1])
    assert (failed["code"], failed["tool"]) == ("tool_failed", "desk_find")
    assert "no such ticket" in failed["message"]
    assert "desk_wipe" in unknown["error"]
    assert desk.calls == [("find", 404)] and "Seen" in room.text


async def test_a_misspelt_approval_fails_closed(helper, model, desk, caplog):
    toml = DESK.replace('["find", "close"]', '"*"').replace('["close"]', '["clsoe"]')
    world = await helper(toml)
    model.plan = [("desk_close", {"number": 7})]
    assert "Something went wrong" in (await world.ask()).text
    assert "has no tool clsoe. Did you mean close?" in caplog.text and not desk.calls


async def test_the_check_tries_the_model_and_the_servers(helper, model):
    world = await helper('api_key = { env = "KEY" }' + DESK, KEY="right-key")
    await world.gateway.services.chat.agent().runner.check()
    for change, cause in [
        ({"KEY": "wrong-key"}, "refuses the api_key"),
        ({"KEY": "right-key", "DESK_URL": f"{model.url}/none"}, "desk cannot be reached"),
    ]:
        world.settings |= change
        await world.restart()
        with pytest.raises(RunFailure, match=cause):
            await world.gateway.services.chat.agent().runner.check()


async def test_an_mcp_server_can_be_a_command(helper, model):
    command = json.dumps([sys.executable, servers.__file__])
    world = await helper(f'[agents.helper.mcp.desk]\ncommand = {command}\ntools = "*"')
    model.plan = [("desk_find", {"number": 7})]
    assert "ticket 7 is open" in (await world.ask()).text


async def test_a_key_meant_for_openai_goes_to_no_other_address(helper, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    await (await helper("")).ask()
    assert model.keys == ["Bearer none"]


async def test_a_skill_is_listed_by_a_line_and_loaded_when_needed(helper, model, tmp_path):
    (tmp_path / "skills/refunds").mkdir(parents=True)
    saved = "\ufeff---\r\ndescription: >\r\n  Paying\r\n  back\r\n---\r\nAsk for the receipt."
    (tmp_path / "skills/refunds/SKILL.md").write_bytes(saved.encode())
    (tmp_path / "skills/tone.md").write_text("# How to write\nBe kind.")
    (tmp_path / "private.md").write_text("MARK")
    world = await helper('skills = "skills"')
    model.plan = [("load_skill", {"name": name}) for name in ("refunds", "../private")]
    await world.ask()
    listed = model.tools["load_skill"]["description"]
    assert "- refunds: Paying back\n- tone: How to write" in listed
    assert "receipt" not in json.dumps(model.requests[0])
    assert model.results[0] == "Ask for the receipt."
    assert error_in(model.results[1])["code"] == "tool_failed"


async def test_knowledge_is_searched_for_those_who_may(helper, model, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/leave.md").write_text("Everyone has 25 days of leave.")
    world = await helper('knowledge = { folder = "docs", users = ["telegram:7000000001"] }')
    for person, seen in zip(world.sim.people, ["25 days", "access_denied"], strict=False):
        model.plan = [("search_knowledge", {"query": "how many days?"})]
        await world.ask("leave?", world.sim.room(person))
        assert seen in model.results[-1]


async def test_a_configured_agent_pauses_a_workflow_for_its_tool(helper, model, desk):
    world = await helper(DESK + '[[agents.default.steps]]\nname = "close"\nagent = "helper"')
    model.plan = [("desk_close", {"number": 7})]
    room = await world.ask("close 7")
    await world.restart()
    await choose(world, room, "Approve")
    assert desk.calls == [("close", 7)] and "ticket 7 is closed" in room.answers[-1].text
