import re

import pytest
from openapi_spec_validator import validate

from gateway.api import extras
from tests.support.agent import text
from tests.support.api import LATER, TOKEN, Client


async def operations(api):
    paths = (await api.get("/api/v1/openapi.json")).json()["paths"]
    listed = [(method, re.sub(r"{\w+}", "0", path)) for path in paths for method in paths[path]]
    return [*listed, ("get", "/openapi.json"), ("post", "/mcp"), ("post", "/a2a")]


async def test_the_openapi_document_is_valid(api):
    validate(document := (await api.get("/api/v1/openapi.json")).json())
    assert "session_id" in document["components"]["schemas"]["ChatBody"]["required"]


async def test_every_route_needs_the_token_and_is_absent_without_one(api, start):
    async with Client(await start()) as off:
        for method, path in await operations(api):
            assert (await off.request(method, path)).status_code == 404
            wrong = await api.request(method, path, headers={"Authorization": f"Bearer {TOKEN}x"})
            assert wrong.status_code == 401, path
    for header in (b"", TOKEN.encode(), b"Bearer", b"Bearer \xe9"):
        response = await api.get(f"/api/v1/agents?token={TOKEN}", headers={"Authorization": header})
        assert response.status_code == 401


async def test_a_missing_extra_is_named(open_api, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    response = await (await open_api()).post("/mcp")
    assert response.status_code == 501 and "threadline[mcp]" in response.text


async def test_a_bad_body_is_refused_with_the_name_of_its_field(api):
    for named, fields in [
        ("session_id", {"session_id": None}),
        ("session_id", {"session_id": "a\0b"}),
        ("session_id", {"session_id": "s" * 300}),
        ("prompt", {"prompt": " "}),
        ("prompt", {"prompt": 5}),
        ("agent", {"agent": "nobody"}),
        ("files.0.file_data", {"files": [{"file_data": "not base64!"}]}),
        ("image_data", {"images": [{"name": "a"}]}),
        ("schedule", {"schedule": {"at": "noon"}}),
        ("decisions", {"resume": {"decisions": []}}),
    ]:
        response = await api.chat(**fields)
        assert response.status_code in (400, 422) and named in response.text, fields
    assert not api.agent.runs


async def test_no_body_and_no_query_gives_a_server_error(api):
    bodies = [b"", b"{", b"[]", b"\xff", b"[" * 5000, b'{"prompt": "\\ud800", "session_id": "s"}']
    for method, path in (await operations(api))[:-3]:
        for body in bodies if method == "post" else [b""]:
            query = {"limit": "x", "cursor": "é", "session_id": "\0"}
            response = await api.request(method, path, content=body, params=query)
            assert response.status_code < 500, (path, body)
    broken = {"Content-Type": "multipart/form-data; boundary=b"}
    response = await api.post("/api/v1/chat-multipart", content=b"nonsense", headers=broken)
    assert response.status_code == 400


@pytest.mark.parametrize("chunked", [False, True])
async def test_an_oversized_body_is_refused(open_api, chunked):
    async def pieces():
        yield b" " * 20_000

    api = await open_api(THREADLINE_MAX_API_BODY_MIB="0.015625")
    response = await api.post("/api/v1/chat", content=pieces() if chunked else b" " * 20_000)
    assert response.status_code == 413 and "0.015625 MiB" in response.json()["detail"]["error"]


async def test_attachments_and_waiting_requests_have_limits(open_api):
    api = await open_api(
        THREADLINE_MAX_ATTACHMENT_MIB="0.001",
        THREADLINE_MAX_TURN_ATTACHMENTS_MIB="0.002",
        THREADLINE_MAX_WAITING="2",
    )
    for sizes in ([2000], [1200] * 3):
        files = [{"file_data": "A" * size} for size in sizes]
        assert (await api.chat(files=files)).status_code == 413
    api.agent.will(60, text("slow"))
    statuses = [(await api.chat(headers=LATER, request_id=each)).status_code for each in "12342"]
    assert statuses == [202, 202, 202, 429, 202]
    assert (await api.chat(session_id="other")).status_code == 200


async def test_no_session_id_reaches_a_chat(open_api):
    api = await open_api("telegram")
    await api.world.ask("a secret")
    query = "SELECT id FROM sessions UNION SELECT lane FROM conversations"
    for name in await api.world.gateway.database.run(lambda sql: sql(query).scalars()):
        await api.chat("tell me", name)
    assert [len(run["messages"]) for run in api.agent.runs] == [1, 1, 1]
