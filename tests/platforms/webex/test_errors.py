import httpx
import pytest
import respx

from adapters.contract import errors
from adapters.pool import Pool
from adapters.webex.api import Api
from adapters.webex.models import Space
from adapters.webex.settings import WebexSettings

BASE = "https://webex.example/v1/"


@pytest.fixture
def router():
    return respx.Router(base_url=BASE)


@pytest.fixture
async def api(router):
    pool = Pool()
    pool.http = httpx.AsyncClient(transport=httpx.MockTransport(router.async_handler))
    yield Api(WebexSettings(bot_token="token-1", webhook_secret="s", api_url=BASE), pool)
    await pool.close()


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (400, "Message length limited to 7439 characters", errors.TooLong),
        (413, "", errors.TooLong),
        (400, "The edit limit is reached", errors.Permanent),
        (401, "", errors.Unauthorized),
        (403, "", errors.Permanent),
        (404, "", errors.Permanent),
        (429, "", errors.Throttled),
        (502, "", errors.ServerFault),
        (503, "", errors.Wait),
        (504, "", errors.ServerFault),
    ],
)
async def test_an_error_has_its_kind_and_tracking_id_but_no_text(
    api, router, status, message, kind
):
    body = {"message": f"{message}: private words", "trackingId": "ROUTER_7"}
    router.post("messages").respond(status, json=body)
    with pytest.raises(kind, match="ROUTER_7") as caught:
        await api.call("POST", "messages")
    assert "private" not in str(caught.value)


async def test_a_429_in_html_stops_the_account_for_its_whole_wait(api, router):
    router.post("messages").respond(429, html="<h1>Slow down</h1>", headers={"Retry-After": "3600"})
    with pytest.raises(errors.Throttled) as caught:
        await api.call("POST", "messages")
    assert (caught.value.seconds, caught.value.scope) == (3600, None)


async def test_a_send_without_a_response_is_in_doubt(api, router):
    router.post("messages").mock(side_effect=httpx.ReadTimeout)
    with pytest.raises(errors.OutcomeUnknown):
        await api.call("POST", "messages")


async def test_deleting_what_is_gone_succeeds(api, router):
    route = router.delete("messages/m1").respond(404)
    await api.delete_message("m1")
    assert route.called


async def test_paging_skips_bad_items_and_stays_on_the_api_host(api, router):
    link = {"Link": '<https://elsewhere.example/v1/rooms?cursor=2>; rel="next"'}
    router.get("rooms", params={"cursor": "2"}).respond(json={"items": [{"id": "b"}]})
    router.get("rooms").respond(json={"items": [7, {"id": "a", "type": None}]}, headers=link)
    assert [room.id async for room in api.items(Space, "rooms")] == ["a", "b"]
