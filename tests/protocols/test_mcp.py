import asyncio
from base64 import b64decode, b64encode
from contextlib import asynccontextmanager

import httpx2
import mcp_types as types
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.protocols.steps import booking, file, heard, said, two_approvals
from tests.support import api
from tests.support.agent import approval, text, tool
from tests.support.clock import leap, until

both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])
APPROVED, DENIED = {"approved": True}, {"approved": False}


@asynccontextmanager
async def connect(url, mode="auto", headers=None, **options):
    limits = httpx2.Limits(max_keepalive_connections=0)
    headers = api.BEARER | (headers or {})
    async with (
        httpx2.AsyncClient(
            headers=headers, timeout=None, trust_env=False, verify=False, limits=limits
        ) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode, **options) as mcp,
    ):
        yield mcp


def user(*replies):
    """An elicitation callback. A reply is a form's content, or another action than "accept"."""
    left = list(replies)

    async def answer(context, params):
        answer.shown.append(params)
        reply = left.pop(0)
        if isinstance(reply, str):
            return types.ElicitResult(action=reply)
        return types.ElicitResult(action="accept", content=reply)

    answer.shown = []
    return answer


async def call(mcp, **arguments):
    return await mcp.call_tool("default", arguments)


@both_eras
async def test_a_session_id_continues_the_conversation(world, mode):
    async with connect(world.url, mode) as mcp:
        first = await call(mcp, prompt="one")
        session_id = first.structured_content["session_id"]
        await world.restart()
        await call(mcp, prompt="two", session_id=session_id)
        await call(mcp, prompt="three")
    assert first.content[0].text == "You said: one"
    assert session_id in first.content[1].text
    assert [said(run) for run in world.agent.runs] == [["one"], ["one", "two"], ["three"]]
    assert await world.count("api_runs") == 3


@both_eras
async def test_each_agent_is_a_tool_under_a_prefix_and_behind_a_tunnel(mounted, mode):
    async with connect(mounted, mode, {"Host": "bots.example.com"}) as mcp:
        assert [each.name for each in (await mcp.list_tools()).tools] == ["default", "shout"]
        assert (await mcp.call_tool("shout", {"prompt": "hi"})).content[0].text == "HI"
        with pytest.raises(MCPError, match="no agent 'nobody'"):
            await mcp.call_tool("nobody", {"prompt": "hi"})


@both_eras
async def test_progress_names_tools_but_not_their_data(world, mode):
    world.agent.will(tool("search", {"q": "private"}, "private", seconds=40), text("Found."))
    seen = []

    async def note(progress, total, message):
        seen.append((progress, message))

    async with connect(world.url, mode) as mcp:
        result = await mcp.call_tool("default", {"prompt": "hi"}, progress_callback=note)
    assert seen == [(1, "Using search"), (2, "Writing")]
    assert "private" not in result.model_dump_json()


async def test_files_go_both_ways_and_a_large_one_is_linked(world):
    large = bytes(range(256)) * 6000
    world.agent.will(file("a.png", b"png", "image/png"), file("b.txt", b"b"), file("c/d", large))
    files = [
        {"name": "in.txt", "data": b64encode(b"hello").decode()},
        {"name": "far.pdf", "data": f"{world.agent.url}far.pdf"},
    ]
    async with connect(world.url) as mcp:
        *_, image, embedded, link = (await call(mcp, files=files, session_id="a/b")).content
        assert b64decode((await mcp.read_resource(link.uri)).contents[0].blob) == large
        with pytest.raises(MCPError, match="no such file"):
            await mcp.read_resource(link.uri.replace("/2/", "/3/"))
    assert (b64decode(image.data), b64decode(embedded.resource.blob)) == (b"png", b"b")
    (run,) = world.agent.runs
    assert [b64decode(part["source"]["value"]) for part in run.media] == [b"hello"]
    assert f"{world.agent.url}far.pdf" in run.text


@both_eras
@pytest.mark.parametrize(
    ("reply", "is_approved"),
    [(APPROVED, True), (DENIED, False), ("decline", False), ("cancel", False)],
)
async def test_an_approval_is_put_to_the_clients_user(world, mode, reply, is_approved):
    world.agent.will(text("Let me see."), approval("wipe", {"disk": "a"}))
    world.agent.will(text("Over."))
    async with connect(world.url, mode, elicitation_callback=(asking := user(reply))) as mcp:
        result = await call(mcp, prompt="hi")
    assert "wipe" in asking.shown[0].message and "disk" in asking.shown[0].message
    assert result.content[0].text == "Let me see.\n\nOver."
    assert (APPROVED in heard(world.agent)) is is_approved


@both_eras
async def test_an_unclear_elicitation_approves_nothing(world, mode):
    world.agent.will(approval())
    asking = user({}, {"approved": "yes"}, {"approved": 1})
    async with connect(world.url, mode, elicitation_callback=asking) as mcp:
        assert (await call(mcp, prompt="hi")).is_error
    assert (len(asking.shown), heard(world.agent)) == (3, [])


@both_eras
async def test_a_form_is_asked_again_until_it_is_valid(world, mode):
    world.agent.will(booking())
    asking = user({"nights": 0, "beds": "4"}, {"nights": 2, "beds": "4", "extras": ["cot"]})
    async with connect(world.url, mode, elicitation_callback=asking) as mcp:
        assert not (await call(mcp, prompt="hi", request_id="r")).is_error
    assert "at least 1" in asking.shown[1].message
    assert heard(world.agent) == [{"nights": 2, "beds": 4, "extras": ["cot"]}]


async def test_an_elicitation_outlives_the_node_that_asked(world):
    world.agent.will(two_approvals())
    restarts = []

    async def answer(context, params):
        if "wipe" in params.message:
            restarts.append(await world.restart())
        return types.ElicitResult(action="accept", content={"approved": "wipe" in params.message})

    async with connect(world.url, elicitation_callback=answer) as mcp:
        assert not (await call(mcp, prompt="hi")).is_error
    assert (len(restarts), heard(world.agent)) == (1, [APPROVED, DENIED])


@both_eras
async def test_without_elicitation_a_second_call_answers_once(world, mode):
    world.agent.will(approval("wipe"))
    async with connect(world.url, mode) as mcp:
        paused = (await call(mcp, prompt="hi", session_id="s")).structured_content
        asked = paused["questions"][0]["id"]
        for unclear in ({asked: "yes"}, {asked: None}, {asked: {}}, {"other": True}):
            assert (await call(mcp, session_id="s", answers=unclear)).is_error
        assert (await call(mcp, session_id="other", answers={asked: True})).is_error
        assert (paused["status"], heard(world.agent)) == ("input_required", [])
        assert not (await call(mcp, session_id="s", answers={asked: True})).is_error
        assert (await call(mcp, session_id="s", answers={asked: True})).is_error
    assert heard(world.agent) == [APPROVED]


async def test_a_model_cannot_answer_for_a_user_who_can_be_asked(world):
    world.agent.will(approval())
    async with connect(world.url) as mcp:
        paused = (await call(mcp, prompt="hi", session_id="s")).structured_content
    async with connect(world.url, elicitation_callback=user()) as mcp:
        assert "answers" not in (await mcp.list_tools()).tools[0].input_schema["properties"]
        answers = {paused["questions"][0]["id"]: True}
        assert (await call(mcp, session_id="s", answers=answers)).is_error
    assert heard(world.agent) == []


async def test_an_expired_question_approves_nothing(world):
    world.agent.will(approval())

    async def late(context, params):
        await leap(90_000)
        return types.ElicitResult(action="accept", content=APPROVED)

    async with connect(world.url, elicitation_callback=late) as mcp:
        assert "expired" in (await call(mcp, prompt="hi")).content[0].text
    assert heard(world.agent) == []


@pytest.mark.parametrize("request_id", ["", "r"])
async def test_a_cancelled_call_stops_its_run_unless_it_can_be_taken_up(world, request_id):
    world.agent.will(100, text("Late."))
    arguments = {"prompt": "hi", "session_id": "s", "request_id": request_id}
    async with connect(world.url) as mcp:
        calling = asyncio.create_task(call(mcp, **arguments))
        await until(lambda: world.agent.runs)
        calling.cancel()
        await asyncio.sleep(5)
        assert world.agent.runs[0].ended == (not request_id)
        if request_id:
            assert (await call(mcp, **arguments)).content[0].text == "Late."
    assert len(world.agent.runs) == 1


async def test_a_failed_run_is_an_error_without_the_agents_own_words(world):
    world.agent.will({"type": "RUN_ERROR", "message": "Traceback: secret"})
    async with connect(world.url) as mcp:
        result = await call(mcp, prompt="hi")
    assert result.is_error and "Reference" in result.content[0].text
    assert "secret" not in result.model_dump_json()


async def test_bad_arguments_are_named(world):
    wrong = {
        "prompt": {"prompt": 5},
        "promt": {"promt": "hi"},
        "files.0.data": {"files": [{"name": "a", "data": "!"}]},
        "session_id": {"prompt": "hi", "session_id": "a\nb"},
        "answers": {"prompt": "hi", "answers": {"a": True}},
    }
    async with connect(world.url) as mcp:
        for name, arguments in wrong.items():
            result = await call(mcp, **arguments)
            assert result.is_error and result.content[0].text.startswith(f"{name}:")
    assert not world.agent.runs


async def test_the_door_refuses_a_wrong_token_and_a_bad_body(start):
    world = await start(THREADLINE_API_TOKEN=api.TOKEN, THREADLINE_MAX_API_BODY_MIB="1")
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    async with api.Client(world) as http:
        wrong = headers | {"Authorization": "Bearer wrong"}
        assert (await http.post("/mcp", json={}, headers=wrong)).status_code == 401
        assert (await http.get("/mcp", headers=headers)).status_code == 405
        for body, status in ((b"{", 400), (b"[]", 400), (b"\xff", 400), (b" " * 2**21, 413)):
            assert (await http.post("/mcp", content=body, headers=headers)).status_code == status
