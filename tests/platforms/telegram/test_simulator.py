import asyncio
import json

import pytest


@pytest.fixture
def call(sim, pool):
    """Sends a form, as python-telegram-bot's own request object does."""

    async def post(method, room, **fields):
        form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in fields.items()}
        url = f"{sim.url}/bot{sim.token}/{method}?chat_id={room.id}"
        async with pool.session.post(url, data=form) as response:
            return await response.json()

    return post


@pytest.mark.parametrize(
    ("method", "fields", "reason"),
    [
        ("sendMessage", {"text": "🦜" * 2049}, "too long"),
        ("sendMessage", {"text": " "}, "empty"),
        ("sendMessage", {"text": "a<b", "parse_mode": "HTML"}, "can't parse"),
        ("sendMessage", {"text": "<b><i>a</b></i>", "parse_mode": "HTML"}, "can't parse"),
        ("sendMessage", {"text": "a", "message_thread_id": 1}, "thread not found"),
        ("sendMessage", {"text": "a", "reply_parameters": {"message_id": 9}}, "replied not found"),
        ("SENDRICHMESSAGE", {"rich_message": {"markdown": "- a\n" * 500}}, "too many blocks"),
        ("sendRichMessage", {"rich_message": {"markdown": ">" * 17 + " a"}}, "nested"),
        ("sendMessageDraft", {"text": "a", "draft_id": 1}, "TEXTDRAFT_PEER_INVALID"),
        ("editMessageText", {"text": "a", "message_id": 9}, "not found"),
    ],
)
async def test_it_refuses_what_telegram_refuses(sim, call, method, fields, reason):
    room = sim.room(group=True)
    assert reason in (await call(method, room, **fields))["description"]
    assert not room.messages


async def test_a_group_takes_twenty_messages_a_minute(sim, call):
    room, replies = sim.room(group=True), []
    for _ in range(21):
        replies.append(await call("sendMessage", room, text="a"))
        await asyncio.sleep(1.1)
    assert [reply["ok"] for reply in replies] == [True] * 20 + [False]
    assert replies[-1]["parameters"] == {"retry_after": 38}


async def test_a_draft_vanishes_after_thirty_seconds(sim, call):
    room = sim.room()
    await call("sendMessageDraft", room, text="so far", draft_id=1)
    await asyncio.sleep(29)
    assert room.text == "so far"
    await asyncio.sleep(2)
    assert not room.messages


async def test_it_records_pings_fetches_and_forged_buttons(sim, call):
    room = sim.room()
    markdown = "@oren_b `@quiet` ![](https://alder.example/a) <tg-button>Approve</tg-button>"
    await call("sendRichMessage", room, rich_message={"markdown": markdown})
    assert room.pings == ["https://alder.example/a", "@oren_b"]
    assert [button.label for button in room.answers[0].buttons] == ["Approve"]
