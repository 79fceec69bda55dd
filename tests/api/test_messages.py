import pytest

from tests.support.agent import text
from tests.support.clock import until


def send(api, **fields):
    told = api.agent.runs[0]["forwardedProps"]["threadline"]
    place = {"account": told["account"], "conversation_id": told["conversationId"]}
    return api.post("/api/v1/messages", json=place | fields)


@pytest.mark.parametrize(
    "platform",
    ["slack", "teams", "telegram", "whatsapp", "webex", "gmail", "messenger", "instagram"],
)
async def test_a_message_is_sent_once_where_the_agent_was_told(open_api, platform):
    api = await open_api(platform)
    room = await api.world.ask("hi")
    sent = [await send(api, text="It is **ready**.", idempotency_key="k") for _ in "12"]
    await api.world.settle()
    assert [each.status_code for each in sent] == [202, 202]
    assert room.text.count("It is") == 1 and len(api.agent.runs) == 1
    receipt = await api.get(f"/api/v1/messages/{sent[0].json()['message_id']}")
    assert receipt.json()["status"] == "DELIVERED"


async def test_messages_wait_for_the_running_answer_and_outlast_a_restart(open_api):
    api = await open_api("telegram", THREADLINE_GRACE_SECONDS="0")
    api.agent.script = lambda run: text("a slow answer", pause=5)
    await api.world.sim.say(room := api.world.sim.room(), "hi")
    await until(lambda: api.agent.runs)
    await send(api, text="first")
    await send(api, text="second", files=[{"name": "a.txt", "file_data": "aGk="}])
    await api.world.restart()
    await api.world.settle()
    assert [each.text for each in room.answers if each.text] == ["a slow answer", "first", "second"]
    assert [file.data for each in room.answers for file in each.files] == [b"hi"]
    assert await api.world.count("files") == 0


async def test_what_cannot_be_sent_is_refused(open_api):
    api = await open_api("telegram")
    await api.world.ask("hi")
    for named, status, fields in [
        ("conversation_id", 404, {"text": "x", "conversation_id": "999"}),
        ("account", 404, {"text": "x", "account": "slack"}),
        ("text", 400, {}),
        ("text", 413, {"text": "x" * 500_001}),
        ("files", 400, {"files": [{"file_data": api.agent.url}]}),
    ]:
        response = await send(api, **fields)
        assert response.status_code == status and named in response.text
