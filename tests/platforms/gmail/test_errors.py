"""What Google's error replies become."""

import httpx
import pytest
import respx

from adapters.contract.chat import Content
from adapters.contract.errors import (
    OutcomeUnknown,
    Permanent,
    ServerFault,
    Throttled,
    TooLong,
    Unauthorized,
    Wait,
)
from adapters.gmail.api import Api
from adapters.gmail.chat import GmailChat
from adapters.gmail.settings import GmailSettings
from adapters.pool import Pool

ADDRESS = {
    "thread": "t1",
    "to": "ilka@alder.example",
    "subject": "",
    "parent": "",
    "references": "",
}


@pytest.fixture
def router():
    router = respx.Router(assert_all_called=False)
    router.post(path="/token", name="token").respond(json={"access_token": "secret-token"})
    return router


@pytest.fixture
async def chat(router):
    pool = Pool()
    pool.http = httpx.AsyncClient(transport=httpx.MockTransport(router.async_handler))
    settings = GmailSettings(
        client_id="id",
        client_secret="secret",
        refresh_token="secret",
        api_url="http://127.0.0.1",
        token_url="http://127.0.0.1/token",
    )
    yield GmailChat(Api(settings, pool), "agent@larch.example", ADDRESS)
    await pool.close()


def refusal(status, reason, message="secret"):
    error = {"code": status, "message": message, "errors": [{"reason": reason}]}
    return httpx.Response(status, json={"error": error})


async def send(chat):
    return await chat.send(Content("hello", chat.formats[0]), "tag1")


@pytest.mark.parametrize(
    ("response", "on_send", "on_read"),
    [
        (refusal(400, "badRequest"), Permanent, Permanent),
        (refusal(400, "failedPrecondition"), Permanent, Wait),
        (refusal(401, "authError"), Unauthorized, Unauthorized),
        (refusal(403, "rateLimitExceeded"), Throttled, Throttled),
        (refusal(403, "userRateLimitExceeded"), Throttled, Throttled),
        (refusal(403, "dailyLimitExceeded"), Unauthorized, Unauthorized),
        (refusal(403, "domainPolicy"), Unauthorized, Unauthorized),
        (refusal(403, "insufficientPermissions"), Unauthorized, Unauthorized),
        (refusal(403, "forbidden"), Permanent, Wait),
        (refusal(413, "uploadTooLarge"), TooLong, TooLong),
        (refusal(429, "rateLimitExceeded"), Throttled, Throttled),
        (refusal(500, "backendError"), ServerFault, ServerFault),
        (refusal(503, "backendError"), ServerFault, Wait),
        (httpx.Response(502, text="<html>secret"), ServerFault, ServerFault),
        (httpx.Response(400, json={"error": ["secret"]}), Permanent, Permanent),
        (httpx.Response(200, text="<html>secret"), ServerFault, ServerFault),
        (httpx.ReadTimeout("secret"), OutcomeUnknown, OutcomeUnknown),
    ],
)
async def test_each_error_has_its_kind_and_quotes_nothing(chat, router, response, on_send, on_read):
    router.route(path__startswith="/gmail/").mock(side_effect=[response] * 4)
    for call, kind in ((send(chat), on_send), (chat.ping(), on_read)):
        with pytest.raises(kind) as raised:
            await call
        assert raised.type is kind
        assert "secret" not in str(raised.value)


async def test_the_sending_limit_stops_only_sending_until_the_stated_time(chat, router):
    stated = "User-rate limit exceeded.  Retry after 2999-01-01T00:00:00.000Z"
    router.post(path__startswith="/gmail/").mock(refusal(429, "rateLimitExceeded", stated))
    with pytest.raises(Throttled) as raised:
        await send(chat)
    assert raised.value.scope == "send"
    assert raised.value.seconds > 3600


async def test_an_expired_access_token_is_refreshed_once_inside_the_call(chat, router):
    replies = [refusal(401, "authError"), httpx.Response(200, json={"id": "m1"})]
    router.post(path__startswith="/gmail/").mock(side_effect=replies)
    assert await send(chat) == "m1"
    assert router["token"].call_count == 2


async def test_a_revoked_refresh_token_holds_the_reply(chat, router):
    router["token"].respond(400, json={"error": "invalid_grant"})
    with pytest.raises(Unauthorized, match="invalid_grant"):
        await send(chat)
