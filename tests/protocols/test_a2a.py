from base64 import b64decode, b64encode
from contextlib import asynccontextmanager
from uuid import uuid4

import httpx
import pytest
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict, ParseDict

from tests.protocols.steps import booking, file, heard, said, two_approvals
from tests.support import api
from tests.support.agent import approval, text, tool
from tests.support.clock import leap, until

State = types.TaskState
APPROVED, DENIED = {"approved": True}, {"approved": False}


@asynccontextmanager
async def connect(url, streaming=False, **options):
    limits = httpx.Limits(max_keepalive_connections=0)
    async with httpx.AsyncClient(
        headers=api.BEARER, timeout=None, trust_env=False, verify=False, limits=limits
    ) as http:
        yield await create_client(
            url, ClientConfig(httpx_client=http, streaming=streaming, **options)
        )


@pytest.fixture
async def a2a(world):
    async with connect(world.url) as client:
        yield client


def message(*parts, **fields):
    """A string is text, and a dict is data."""
    listed = [
        each
        if isinstance(each, types.Part)
        else ParseDict({"text" if isinstance(each, str) else "data": each}, types.Part())
        for each in parts
    ]
    fields = {"message_id": uuid4().hex, **fields}
    return types.SendMessageRequest(
        message=types.Message(role=types.Role.ROLE_USER, parts=listed, **fields)
    )


async def send(client, *parts, **fields):
    (response,) = [each async for each in client.send_message(message(*parts, **fields))]
    return response.task


async def get(client, task):
    return await client.get_task(types.GetTaskRequest(id=task.id))


async def cancel(client, task):
    return await client.cancel_task(types.CancelTaskRequest(id=task.id))


def texts(task):
    return [part.text for each in task.artifacts for part in each.parts]


def questions(task):
    return MessageToDict(task.status.message.parts[1].data)["questions"]


async def test_a_context_is_a_conversation_and_tasks_outlive_a_restart(world, a2a):
    first = await send(a2a, "one")
    await world.restart()
    assert await get(a2a, first) == first
    second = await send(a2a, "two", context_id=first.context_id)
    await send(a2a, "three")
    assert (first.status.state, texts(first)) == (State.TASK_STATE_COMPLETED, ["You said: one"])
    assert second.id != first.id
    assert [said(run) for run in world.agent.runs] == [["one"], ["one", "two"], ["three"]]


async def test_a_message_that_is_sent_again_is_the_same_task(world, a2a):
    tasks = [await send(a2a, each, context_id="c", message_id="m") for each in ("a", "a", "b")]
    assert tasks[0] == tasks[1] != tasks[2]
    assert len(world.agent.runs) == 2


async def test_the_card_gives_the_public_address(start):
    public = "https://bots.example.com/base/"
    world = await start(THREADLINE_API_TOKEN=api.TOKEN, THREADLINE_PUBLIC_URL=public)
    async with api.Client(world) as http:
        card = (await http.get("/.well-known/agent-card.json")).json()
    assert {each["url"] for each in card["supportedInterfaces"]} == {f"{public}a2a"}
    assert card["capabilities"]["streaming"] and "bearer" in card["securitySchemes"]


async def test_each_agent_has_a_card_under_a_prefix_and_behind_a_tunnel(mounted):
    async with connect(f"{mounted}/a2a/shout") as a2a:
        assert texts(await send(a2a, "hi")) == ["HI"]
    tunnel = api.BEARER | {"Host": "bots.example.com", "X-Forwarded-Proto": "https"}
    async with httpx.AsyncClient(
        headers=tunnel, timeout=None, trust_env=False, verify=False
    ) as http:
        card = (await http.get(f"{mounted}/a2a/.well-known/agent-card.json")).json()
        parts = [{"kind": "text", "text": "old"}]
        params = {"message": {"kind": "message", "messageId": "m", "role": "user", "parts": parts}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": params}
        task = (await http.post(f"{mounted}/a2a", json=body)).json()["result"]
        assert (await http.post(f"{mounted}/a2a/nobody", json=body)).status_code == 404
    assert card["url"] == "https://bots.example.com/bots/a2a"
    assert task["artifacts"][0]["parts"][0]["text"] == "You said: old"


async def test_a_stream_adds_up_to_the_stored_task(world):
    world.agent.will(text("Let me look."), tool("search", seconds=30), text("Here it is.", pause=1))
    async with connect(world.url, streaming=True) as a2a:
        first, *rest = [each async for each in a2a.send_message(message("hi"))]
        stored = await get(a2a, first.task)
    pieces = [each.artifact_update for each in rest if each.HasField("artifact_update")]
    step, last = [each.status_update.status for each in rest if each.HasField("status_update")]
    assert ["".join(each.artifact.parts[0].text for each in pieces)] == texts(stored)
    assert texts(stored) == ["Let me look.\n\nHere it is."]
    assert [each.artifact.parts[0].text for each in pieces[-4:]] == ["\n\nHere", " it", " is.", ""]
    assert [each.append for each in pieces] == [False] + [True] * (len(pieces) - 1)
    assert pieces[-1].last_chunk
    assert (step.message.parts[0].text, last) == ("Using search", stored.status)


async def test_a_task_is_polled_and_subscribed_to(world):
    world.agent.will(text("Slow words here", pause=10))
    async with connect(world.url, polling=True) as a2a, connect(world.url, True) as streaming:
        task = await send(a2a, "hi")
        assert (await get(a2a, task)).status.state == State.TASK_STATE_WORKING
        request = types.SubscribeToTaskRequest(id=task.id)
        *_, last = [each async for each in streaming.subscribe(request)]
        assert last.status_update.status.state == State.TASK_STATE_COMPLETED
        assert texts(await get(a2a, task)) == ["Slow words here"]
        with pytest.raises(errors.TaskNotCancelableError):
            await cancel(a2a, task)


async def test_cancelling_stops_that_task_alone(world):
    world.agent.will(200, text("Never."))
    async with connect(world.url, polling=True) as a2a:
        slow, queued = [await send(a2a, each, context_id="c") for each in ("slow", "next")]
        await until(lambda: world.agent.runs)
        assert (await cancel(a2a, slow)).status.state == State.TASK_STATE_CANCELED
        await world.settle()
        assert texts(await get(a2a, queued)) == ["You said: next"]


async def test_files_go_both_ways_and_addresses_are_only_named(world, a2a):
    world.agent.will(file("out.bin", b"\x00\xff", "application/x-bin"))
    address = f"{world.agent.url}far.pdf"
    parts = [types.Part(raw=b"hello", filename="in.txt"), types.Part(url=address), {"size": 3}]
    (part,) = (await send(a2a, *parts)).artifacts[0].parts
    assert (part.filename, part.raw) == ("out.bin", b"\x00\xff")
    (run,) = world.agent.runs
    assert [b64decode(each["source"]["value"]) for each in run.media] == [b"hello"]
    assert address in run.text and '{"size": 3}' in run.text


@pytest.mark.parametrize(
    ("answer", "payload"),
    [("Approve", APPROVED), ("no", DENIED), (APPROVED, APPROVED), (DENIED, DENIED)],
)
async def test_an_approval_is_input_required(world, a2a, answer, payload):
    world.agent.will(text("First."), approval("wipe"))
    world.agent.will(text("Second."))
    task = await send(a2a, "hi")
    assert task.status.state == State.TASK_STATE_INPUT_REQUIRED
    assert "wipe" in task.status.message.parts[0].text
    await world.restart()
    done = await send(a2a, answer, task_id=task.id)
    assert (done.id, done.status.state) == (task.id, State.TASK_STATE_COMPLETED)
    assert (texts(done), heard(world.agent)) == (["First.", "Second."], [payload])
    assert await get(a2a, task) == done


async def test_an_unclear_answer_approves_nothing(world, a2a):
    world.agent.will(approval())
    task = await send(a2a, "hi", metadata={"user_id": "U1"})
    for unclear in ("yes, but not now", "true?", {"approved": "yes"}, {"answers": {"x": True}}):
        with pytest.raises(errors.InvalidParamsError):
            await send(a2a, unclear, task_id=task.id)
    with pytest.raises(errors.InvalidParamsError, match="Only the user"):
        await send(a2a, "yes", task_id=task.id, metadata={"user_id": "U2"})
    assert (await get(a2a, task), heard(world.agent)) == (task, [])


async def test_a_repeated_yes_does_not_answer_the_next_question(world, a2a):
    world.agent.will(approval("first"))
    world.agent.will(approval("second"))
    task = await send(a2a, "hi")
    for _ in range(2):
        again = await send(a2a, "yes", task_id=task.id, message_id="m")
        assert "second" in questions(again)[0]["message"]
    assert heard(world.agent) == [APPROVED]


@pytest.mark.parametrize("ending", ["cancelled", "expired", "overtaken"])
async def test_a_question_that_is_over_cannot_be_approved(world, a2a, ending):
    world.agent.will(approval())
    task = await send(a2a, "hi")
    if ending == "cancelled":
        await cancel(a2a, task)
    elif ending == "expired":
        await leap(90_000)
    else:
        world.agent.script = lambda run: approval("another")
        await send(a2a, "yes", context_id=task.context_id)
    assert (await get(a2a, task)).status.state == State.TASK_STATE_CANCELED
    with pytest.raises(errors.UnsupportedOperationError):
        await send(a2a, "yes", task_id=task.id)
    assert APPROVED not in heard(world.agent)


async def test_a_form_and_several_questions_are_answered_with_data(world, a2a):
    world.agent.will(booking())
    world.agent.will(two_approvals())
    task = await send(a2a, "hi")
    assert questions(task)[0]["schema"]["required"] == ["nights", "beds"]
    with pytest.raises(errors.InvalidParamsError, match="Nights"):
        await send(a2a, {"nights": 0, "beds": 2}, task_id=task.id)
    wipe, deploy = questions(await send(a2a, {"nights": 3, "beds": 2}, task_id=task.id))
    for partial in ("yes", {"answers": {wipe["id"]: True}}):
        with pytest.raises(errors.InvalidParamsError):
            await send(a2a, partial, task_id=task.id)
    await send(a2a, {"answers": {wipe["id"]: False, deploy["id"]: True}}, task_id=task.id)
    assert heard(world.agent) == [{"nights": 3, "beds": 2}, DENIED, APPROVED]


async def test_a_failed_run_is_a_failed_task(world, a2a):
    world.agent.will({"type": "RUN_ERROR", "message": "Traceback: secret"})
    task = await send(a2a, "hi")
    assert task.status.state == State.TASK_STATE_FAILED
    assert "Reference" in str(task) and "secret" not in str(task)


async def test_bad_requests_are_refused_and_not_logged(world, a2a, caplog):
    with pytest.raises(errors.TaskNotFoundError):
        await get(a2a, types.Task(id="unknown"))
    with pytest.raises(errors.InvalidParamsError, match="contextId"):
        await send(a2a, "hi", context_id="x" * 300)
    with pytest.raises(errors.InvalidParamsError):
        await send(a2a, " ")
    async with api.Client(world) as http:
        wrong = {"Authorization": "Bearer wrong"}
        assert (await http.post("/a2a", json={}, headers=wrong)).status_code == 401
        assert (await http.get("/.well-known/agent-card.json", headers=wrong)).status_code == 401
        for body in (b"{", b"[]", b"{}", b"5", b"\xff"):
            assert (await http.post("/a2a", content=body)).status_code == 400
        for method in ("SendMessage", "message/send"):
            params = {"message": {"parts": "private words"}}
            body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            response = await http.post("/a2a", json=body, headers={"A2A-Version": "1.0"})
            assert "parts" in str(response.json()["error"])
        parts = [{"kind": "file", "file": {"bytes": "a"}}]
        body["params"] = {"message": {"messageId": "m", "role": "user", "parts": parts}}
        assert "base64" in (await http.post("/a2a", json=body)).json()["error"]["message"]
    assert not world.agent.runs and not caplog.text


async def test_a_hook_sees_the_caller_and_its_halt_rejects_the_task(start, tmp_path):
    (path := tmp_path / "threadline.toml").write_text(
        '[agents.closed]\nobject = "examples.echo:agent"\nusers = ["a2a:U1"]'
    )
    world = await start(THREADLINE_API_TOKEN=api.TOKEN, THREADLINE_CONFIG=str(path))
    async with connect(f"{world.url}/a2a/closed") as a2a:
        admitted, refused = [await send(a2a, "hi", metadata={"user_id": u}) for u in ("U1", "U2")]
    assert texts(admitted) == ["Message 1: hi"]
    assert refused.status.state == State.TASK_STATE_REJECTED
    assert refused.status.message.parts[0].text == "You may not use the agent closed."


@pytest.mark.parametrize("streaming", [False, True])
async def test_a_file_that_does_not_fit_is_a_link_that_needs_the_token(world, streaming):
    large = bytes(range(256)) * 6000
    world.agent.will(file("a.bin", large), file("b/c.html", large[::-1], "text/html"))
    async with connect(world.url, streaming) as a2a, api.Client(world) as http:
        seen = [each async for each in a2a.send_message(message("hi", context_id="a b&c"))]
        made = (await get(a2a, seen[0].task)).artifacts
        streamed = [e.artifact_update.artifact for e in seen if e.HasField("artifact_update")]
        assert (streamed or seen[0].task.artifacts) == made
        inline, link = (each.parts[0] for each in made)
        assert (inline.raw, link.filename) == (large, "b/c.html")
        response = await http.get(link.url)
        assert response.content == large[::-1]
        assert response.headers["content-disposition"].startswith("attachment")
        assert (await http.get(link.url, headers={"Authorization": ""})).status_code == 401
        assert (await http.get(link.url.replace("/files/1", "/files/2"))).status_code == 404


async def test_large_files_arrive_whole_in_both_versions(world, a2a):
    large = bytes(range(256)) * 5000
    sent = [large, large[::-1], b"small"]
    parts = [types.Part(raw=each, filename="a.bin") for each in sent]
    tasks = [await send(a2a, "read", *parts, context_id="c", message_id="m") for _ in range(2)]
    assert tasks[0] == tasks[1]
    old = {"kind": "file", "file": {"name": "b.bin", "bytes": b64encode(large).decode()}}
    params = {"message": {"kind": "message", "messageId": "n", "role": "user", "parts": [old]}}
    async with api.Client(world) as http:
        call = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": params}
        assert (await http.post("/a2a", json=call)).json()["result"]["status"][
            "state"
        ] == "completed"
        assert (await http.post("/a2a", content=b"[" * 2**21)).status_code == 400
    arrived = [[b64decode(p["source"]["value"]) for p in run.media] for run in world.agent.runs]
    assert arrived == [sent, [large]]
