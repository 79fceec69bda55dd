import asyncio

import httpx
import pytest
import respx

from adapters.contract import errors
from adapters.contract.chat import Frame
from adapters.pool import Pool
from adapters.teams.connector import Address, Connector, access_tokens
from adapters.teams.settings import TeamsSettings
from adapters.teams.streams import TeamsStreams
from tests.support.clock import leap

ADDRESS = Address(
    service_url="https://teams.example/amer/t-alder/",
    conversation_id="19:ops@thread.tacv2;messageid=111",
    scope="channel",
    bot_id="28:app",
)
ACTIVITIES = (
    "https://teams.example/amer/t-alder/v3/conversations"
    "/19%3Aops%40thread.tacv2%3Bmessageid%3D111/activities"
)
STREAM = "ContentStreamNotAllowed"


@pytest.fixture
def router():
    router = respx.Router(assert_all_called=False)
    token = router.post(url__regex=r"/oauth2/v2\.0/token$", name="token")
    token.respond(json={"access_token": "token-1", "expires_in": 3599})
    return router


@pytest.fixture
async def connect(router):
    pool = Pool()
    pool.http = httpx.AsyncClient(transport=httpx.MockTransport(router.async_handler))

    def connector(**values):
        settings = TeamsSettings(app_id="app", app_password="secret-1", **values)
        return Connector(access_tokens(settings, pool), ADDRESS)

    yield connector
    await pool.close()


@pytest.mark.parametrize(
    ("status", "code", "message", "kind"),
    [
        (400, "BadRequest", "should include text", errors.Permanent),
        (401, "BotNotRegistered", "", errors.Unauthorized),
        (403, "BotNotInConversationRoster", "", errors.Permanent),
        (403, "ConversationBlockedByUser", "", errors.Permanent),
        (403, STREAM, "Content stream was canceled by user.", errors.Stopped),
        (403, STREAM, "Content stream was cancelled by user.", errors.Stopped),
        (403, STREAM, "finished due to exceeded streaming time", errors.StreamClosed),
        (403, STREAM, "not allowed on an already completed streamed message", errors.StreamClosed),
        (403, STREAM, "Content stream is not allowed", errors.StreamClosed),
        (403, STREAM, "should contain the previously streamed content", errors.StreamClosed),
        (403, STREAM, "Message size too large", errors.TooLong),
        (404, "ConversationNotFound", "", errors.Permanent),
        (412, "PreconditionFailed", "", errors.Wait),
        (413, "MessageSizeTooBig", "", errors.TooLong),
        (429, "Throttled", "", errors.Throttled),
        (500, "ServiceError", "", errors.ServerFault),
        (502, "", "", errors.ServerFault),
        (503, "", "", errors.Wait),
        (504, "", "", errors.ServerFault),
    ],
)
async def test_an_error_has_its_kind_and_quotes_no_text(
    connect, router, status, code, message, kind
):
    body = {"error": {"code": code, "message": f"{message} private words"}}
    router.post(ACTIVITIES).respond(status, json=body)
    with pytest.raises(kind) as caught:
        await connect().post({"text": "hi"})
    assert "private" not in str(caught.value)


async def test_a_429_stops_the_whole_channel(connect, router):
    router.post(ACTIVITIES).respond(429, html="<p>Slow down</p>", headers={"Retry-After": "40"})
    with pytest.raises(errors.Throttled) as caught:
        await connect().post({})
    assert (caught.value.seconds, caught.value.scope) == (40, "19:ops@thread.tacv2")


async def test_a_dropped_update_and_a_repeated_final_step_are_no_failures(connect, router):
    dropped = {"code": "ContentStreamSequenceOrderPreConditionFailed"}
    complete = {"code": STREAM, "message": "not allowed on an already completed streamed message"}
    replies = [
        httpx.Response(202, json={"error": dropped}),
        httpx.Response(403, json={"error": complete}),
    ]
    route = router.post(ACTIVITIES).mock(side_effect=replies)
    streams = TeamsStreams(connect())
    await streams.update("1", Frame(2, "hi", "hi"))
    await streams.close("1", Frame(3, "hi", ""), "tag")
    assert route.call_count == 2


@pytest.mark.parametrize(
    ("values", "authority"),
    [
        ({"tenant_id": "t-alder"}, "t-alder"),
        ({"tenant_id": "t-alder", "multi_tenant": True}, "botframework.com"),
        ({}, "botframework.com"),
    ],
)
async def test_the_token_comes_from_the_bots_own_authority(connect, router, values, authority):
    router.post(ACTIVITIES).respond(201, json={"id": "1"})
    await connect(**values).post({})
    assert router["token"].calls.last.request.url.path == f"/{authority}/oauth2/v2.0/token"


async def test_one_token_serves_many_calls_until_it_nears_its_end(connect, router):
    router.post(ACTIVITIES).respond(201, json={"id": "1"})
    connector = connect()
    await asyncio.gather(*(connector.post({}) for _ in range(5)))
    assert router["token"].call_count == 1
    await leap(3400)
    await connector.post({})
    assert router["token"].call_count == 2


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (httpx.Response(401, json={"error_description": "secret-1 is wrong"}), errors.Unauthorized),
        (httpx.Response(500), errors.Wait),
        (httpx.Response(200, html="<p>A proxy</p>"), errors.Wait),
        (httpx.ReadTimeout("late"), errors.Wait),
    ],
)
async def test_a_failed_token_call_leaves_no_send_in_doubt(connect, router, reply, kind):
    router["token"].mock(side_effect=[reply])
    with pytest.raises(errors.PlatformError) as caught:
        await connect().post({})
    assert type(caught.value) is kind and "secret-1" not in str(caught.value)
