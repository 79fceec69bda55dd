import time
from types import SimpleNamespace

import httpx
import pytest
import respx

from adapters.contract.chat import Content, Operation
from adapters.contract.errors import (
    OutcomeUnknown,
    Permanent,
    PlatformError,
    ServerFault,
    Throttled,
    TooLong,
    Unauthorized,
    Wait,
)
from adapters.contract.inbound import Conversation
from adapters.instagram.adapter import InstagramAdapter
from adapters.instagram.settings import InstagramSettings
from adapters.messenger.adapter import MessengerAdapter
from adapters.messenger.settings import MessengerSettings
from adapters.meta.graph import WindowClosed
from adapters.whatsapp.adapter import WhatsAppAdapter
from adapters.whatsapp.settings import WhatsAppSettings

SECRETS = {"access_token": "EAAtoken", "app_secret": "s", "verify_token": "v"}
ADAPTERS = {
    "whatsapp": (WhatsAppAdapter, WhatsAppSettings(**SECRETS, phone_number_id="55")),
    "messenger": (MessengerAdapter, MessengerSettings(**SECRETS, page_id="55")),
    "instagram": (InstagramAdapter, InstagramSettings(**SECRETS, account_id="55")),
}


async def failure(platform, outcome):
    """The error of a send that the API meets with `outcome`, and the chat that made it."""

    async def nothing(*_):
        return None

    host_name = "graph.instagram.com" if platform == "instagram" else "graph.facebook.com"
    router = respx.Router()
    router.post(f"https://{host_name}/v26.0/55/messages").mock(side_effect=[outcome])
    async with httpx.AsyncClient(transport=httpx.MockTransport(router.async_handler)) as http:
        kind, settings = ADAPTERS[platform]
        host = SimpleNamespace(pool=SimpleNamespace(http=http), recall=nothing, remember=nothing)
        adapter = kind(settings, host)
        await adapter.connect()
        address = {"heard_at": time.time(), "recipient": {"to": "601"}, "message_id": "wamid.1"}
        chat = adapter.chat(Conversation(id="601", kind="direct", address=address))
        with pytest.raises(PlatformError) as raised:
            await chat.send(Content("hi", chat.formats[0]), "tag")
    return raised.value, chat


def graph_error(status, code, subcode=None, message="Malformed access token EAAtoken"):
    error = {"message": message, "code": code, "error_subcode": subcode}
    return httpx.Response(status, json={"error": error})


@pytest.mark.parametrize(
    ("platform", "status", "code", "subcode", "kind"),
    [
        *(("whatsapp", 400, code, None, Throttled) for code in (130429, 4, 80007)),
        *(("whatsapp", 500, code, None, ServerFault) for code in (131000, 131016)),
        ("whatsapp", 400, 131057, None, Wait),
        ("whatsapp", 400, 131047, None, WindowClosed),
        *(("whatsapp", 400, c, None, Permanent) for c in (131026, 131030, 131062, 100, 131009)),
        ("whatsapp", 401, 190, None, Unauthorized),
        *(("whatsapp", 403, code, None, Unauthorized) for code in (10, 200, 368, 131042, 131048)),
        *(("messenger", 400, code, None, Throttled) for code in (4, 32, 613)),
        ("messenger", 400, 190, 463, Unauthorized),
        ("messenger", 500, 2, None, ServerFault),
        ("messenger", 400, 2, None, Wait),
        ("messenger", 400, 10, 2018278, WindowClosed),
        ("messenger", 400, 551, 1545041, Permanent),
        ("messenger", 400, 200, 2018028, Permanent),
        ("instagram", 400, 10, 2534022, WindowClosed),
        ("instagram", 400, 613, None, Throttled),
        ("instagram", 400, 190, None, Unauthorized),
    ],
)
async def test_the_code_decides_the_kind_of_error(platform, status, code, subcode, kind):
    error, _ = await failure(platform, graph_error(status, code, subcode))
    assert type(error) is kind
    assert getattr(error, "scope", None) is None
    assert str(code) in str(error)
    assert "EAAtoken" not in str(error)


async def test_the_pair_limit_stops_one_persons_chat_only():
    error, chat = await failure("whatsapp", graph_error(400, 131056))
    assert (type(error), error.seconds) == (Throttled, 6)
    assert error.scope in [
        rate.scope for rate in chat.rates(Operation.SEND) if not rate.account_wide
    ]


@pytest.mark.parametrize(
    ("platform", "message"),
    [
        ("whatsapp", "(#100) Param text['body'] must be at most 4096 characters long."),
        ("messenger", "(#100) Length of param message[text] must be less than or equal to 2000"),
        ("instagram", "The length of the message sent is over 1000 characters"),
    ],
)
async def test_a_refusal_for_length_is_told_from_other_bad_parameters(platform, message):
    error, _ = await failure(platform, graph_error(400, 100, message=message))
    assert type(error) is TooLong


@pytest.mark.parametrize(
    ("outcome", "kind"),
    [
        (httpx.Response(502, text="<html>Bad gateway</html>"), ServerFault),
        (httpx.Response(200, text="<html>Sign in</html>"), ServerFault),
        (httpx.Response(429, json={"error": "slow down"}), Throttled),
        (httpx.ReadTimeout("no response"), OutcomeUnknown),
    ],
)
async def test_failures_without_a_code_keep_their_usual_meaning(outcome, kind):
    error, _ = await failure("whatsapp", outcome)
    assert type(error) is kind
