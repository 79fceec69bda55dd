import aiohttp
import pytest


@pytest.fixture
async def post(start, caplog):
    world = await start("telegram")
    headers = world.sim.write(world.sim.room(), "hello").headers
    async with aiohttp.ClientSession() as session:

        async def post(body, path="/webhooks/telegram"):
            async with session.post(world.url + path, data=body, headers=headers) as response:
                return response.status

        yield post
    await world.settle()
    assert not world.agent.runs
    assert not any(record.exc_info for record in caplog.get_records("call"))


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000, b'{"a":' * 50_000], ids=range(6)
)
async def test_a_broken_body_gets_400(post, body):
    assert await post(body) == 400


async def test_an_authentic_event_of_no_use_gets_200(post):
    assert await post(b'{"update_id": 5, "poll": {}}') == 200


async def test_a_huge_body_gets_413_whether_or_not_its_length_is_declared(post):
    async def chunks():
        for _ in range(65):
            yield b" " * 2**16

    assert await post(b" " * (4 * 2**20 + 1)) == 413
    assert await post(chunks()) == 413


async def test_a_platform_that_is_off_has_no_webhook(post):
    assert await post(b"{}", "/webhooks/slack") == 404
