import asyncio
import base64

import pytest

from runtime.files import FILE_EVENT
from runtime.requests import ChatRequest
from tests.support.agent import text, tool
from tests.support.api import LATER, STREAM, frames, words

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(200))
ENCODED = base64.b64encode(PNG).decode()


async def test_a_session_keeps_its_history_and_shares_it_with_no_other(api):
    assert (await api.chat("one")).json() == {"result": "You said: one", "session_id": "s"}
    await api.chat("two")
    await api.chat("three", "other")
    assert [len(run["messages"]) for run in api.agent.runs] == [1, 3, 1]
    assert (await api.get("/api/v1/agents")).json()["agents"] == ["default"]


async def test_a_stream_has_an_event_on_every_frame_but_the_last_and_a_delta_on_text_only(api):
    api.agent.will(tool("search", {"q": 1}, "found"), text("a\u2028b c"))
    *body, last = frames(await api.chat(headers=STREAM))
    assert last == {"done": True, "session_id": "s"}
    assert [each["event"]["type"] for each in body] == [
        *("tool_call_start", "tool_call_args", "tool_call_end", "tool_call_result"),
        *("message_start", "text_delta", "text_delta", "text_delta", "message_end"),
    ]
    assert all(("delta" in each) == (each["event"]["type"] == "text_delta") for each in body)
    assert words(body) == "a\u2028b c"


async def test_words_arrive_as_they_are_written_but_share_their_commits(api):
    api.agent.will(text("word " * 400, pause=0.005), 100)
    body = {"prompt": "hi", "session_id": "s"}
    seen = await api.read_some(401, "/api/v1/chat", body, STREAM)
    assert words(frame for _, frame in seen).split() == ["word"] * 400
    assert not api.agent.runs[0].ended
    assert await api.world.count("api_events") < 50


async def test_an_accepted_request_can_be_polled_again_and_again(api):
    api.agent.will(10, text("late"))
    accepted = await api.chat(headers=LATER)
    assert (accepted.status_code, accepted.json()["status"]) == (202, "ACCEPTED")
    request_id = accepted.json()["request_id"]
    assert (await api.poll(request_id, wait=0)).json() == accepted.json()
    assert [(await api.poll(request_id)).json()["result"] for _ in "12"] == ["late", "late"]
    assert (await api.poll("unknown")).status_code == 404


@pytest.mark.parametrize(
    ("mode", "status", "kind"),
    [("stream", 200, "text/event-stream"), ("rest_async", 202, "json"), ("async", 202, "json")],
)
async def test_the_execution_mode_is_the_default_that_a_header_overrides(
    open_api, mode, status, kind
):
    api = await open_api(THREADLINE_EXECUTION_MODE=mode)
    response = await api.chat()
    assert response.status_code == status and kind in response.headers["content-type"]
    assert (await api.chat(headers=LATER)).status_code == 202
    assert frames(await api.chat(headers=STREAM))[-1]["done"]


async def test_requests_run_in_order_and_once_for_each_id(api):
    api.agent.will(5, text("first"))
    for number in (1, 2, 1, 3, 2):
        await api.chat(f"m{number}", headers=LATER, request_id=f"r{number}")
    twins = await asyncio.gather(*(api.chat("m4", headers={"Idempotency-Key": "k"}) for _ in "12"))
    assert [each.json()["result"] for each in twins] == ["You said: m4"] * 2
    assert [run.text for run in api.agent.runs] == ["m1", "m2", "m3", "m4"]


async def test_an_id_that_two_sessions_use_never_gives_one_the_reply_of_the_other(api):
    for session in "ab":
        await api.chat(session, session, request_id="1")
    assert (await api.poll("1")).status_code == 409
    assert (await api.poll("1", session_id="b")).json()["result"] == "You said: b"


async def test_files_and_context_reach_the_agent_and_an_address_is_only_named(api):
    fetched = []
    async with await asyncio.start_server(lambda *_: fetched.append(1), "127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/a.pdf"
        await api.chat(
            images=[{"image_data": f"data:image/png;base64,{ENCODED}", "name": "a.png"}],
            files=[{"file_data": url, "name": "a.pdf"}, {"file_data": "aGk=", "name": "../b.txt"}],
            plan={"tier": 2},
        )
    (run,) = api.agent.runs
    assert url in run.text and not fetched
    assert [(p["metadata"]["filename"], p["source"]["mimeType"]) for p in run.media] == [
        ("b.txt", "text/plain"),
        ("a.png", "image/png"),
    ]
    assert run.media[1]["source"]["value"] == ENCODED
    assert run["forwardedProps"]["threadline"]["plan"] == {"tier": 2}


async def test_a_form_uploads_files(api):
    fields = {"prompt": "look", "session_id": "s"}
    files = [("images", ("a.png", PNG, "image/png")), ("files", ("b.txt", b"hi", "text/plain"))]
    response = await api.post("/api/v1/chat-multipart", data=fields, files=files)
    assert response.json()["result"] == "You said: look"
    assert [part["source"]["value"] for part in api.agent.runs[0].media] == [ENCODED, "aGk="]


async def test_the_agents_files_and_structured_output_come_back(api):
    file = {"name": "a.png", "mimeType": "image/png", "data": ENCODED}
    api.agent.will(
        {"type": "CUSTOM", "name": FILE_EVENT, "value": file},
        {"type": "RUN_FINISHED", "result": {"n": 1}},
    )
    reply = (await api.chat(request_id="r")).json()
    assert (reply["result"], reply["output"]) == ('{"n":1}', {"n": 1})
    assert reply["files"][0]["file_data"] == ENCODED
    first, last = frames(await api.get("/api/v1/runs/r/events"))
    assert (first["event"], last["output"]) == (reply["files"][0], {"n": 1})


async def test_a_failure_gives_a_reference_that_finds_the_log_line(api, caplog):
    api.agent.script = lambda run: [{"type": "RUN_ERROR", "message": "Traceback: KeyError"}]
    response = await api.chat()
    assert response.status_code == 500 and "KeyError" not in response.text
    assert response.json()["detail"]["session_id"] == "s"
    assert "TL-1" in response.json()["detail"]["error"]
    assert any("TL-1" in line and "reported an error" in line for line in caplog.messages)
    assert "KeyError" not in caplog.text
    (only,) = frames(await api.chat(headers=STREAM))
    assert only["done"] and "TL-2" in only["error"]


async def test_a_halt_is_the_reply_or_one_frame_with_an_error(open_api, tmp_path):
    config = tmp_path / "threadline.toml"
    config.write_text('[hooks.guardrails.input]\ndeny = ["rude"]\nmessage = "Not that."')
    api = await open_api(THREADLINE_CONFIG=str(config))
    assert (await api.chat("rude")).json()["result"] == "Not that."
    halted = frames(await api.chat("rude", headers=STREAM))
    assert halted == [{"done": True, "error": "Not that.", "session_id": "s"}]
    assert not api.agent.runs


async def test_agents_keep_their_histories_apart(open_api, api, tmp_path):
    config = tmp_path / "threadline.toml"
    config.write_text("".join(f'[agents.{n}]\nurl = "{api.agent.url}"\n' for n in ("red", "blue")))
    both = await open_api(THREADLINE_CONFIG=str(config), THREADLINE_AGENT_URL=None)
    for agent in ("red", "blue", "default"):
        await both.chat(agent=agent)
    assert [len(run["messages"]) for run in api.agent.runs] == [1, 1, 3]


async def test_the_wrappers_also_run_a_request_themselves(api):
    service, request = api.world.gateway.services.chat, ChatRequest(prompt="hi", session_id="own")
    reply = {"result": "You said: hi", "session_id": "own"}
    assert await service.process_chat_request(request) == (200, reply)
    assert words([each async for each in service.process_stream_chat(request)]) == reply["result"]
