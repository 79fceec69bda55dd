import traceback

import pytest
from aiohttp import web

from adapters.contract import errors
from adapters.contract.chat import Content, Operation
from adapters.telegram.api import BotApi
from adapters.telegram.destination import Destination, Learned
from adapters.telegram.formats import HTML, RICH
from adapters.telegram.sending import TelegramChat
from gateway.simulators.simulator import Fault
from gateway.simulators.telegram.wire import failure


@pytest.fixture
def chat(sim, settings, pool):
    address = {"chat_id": sim.room().chat_id, "topic": None, "asked": None}
    return TelegramChat(Destination(BotApi(settings, pool), Learned(), address))


def answer_with(sim, response):
    sim.faults.append(Fault("outage", when=lambda call: True))
    sim.fault_response = lambda fault, call: response


@pytest.mark.parametrize(
    ("format", "status", "description", "kind"),
    [
        (HTML, 400, "Bad Request: message is too long", errors.TooLong),
        (HTML, 400, 'Bad Request: can\'t parse entities: tag "private"', errors.BadMarkup),
        (HTML, 400, "Bad Request: message thread not found", errors.Permanent),
        (RICH, 400, "Bad Request: message thread not found", errors.Permanent),
        (RICH, 400, "Bad Request: RICH_MESSAGE_INVALID private", errors.BadMarkup),
        (RICH, 404, "Not Found", errors.BadMarkup),
        (RICH, 401, "Unauthorized", errors.Unauthorized),
        (RICH, 403, "Forbidden: bot was kicked from the supergroup chat", errors.Permanent),
        (RICH, 429, "Too Many Requests", errors.Throttled),
        (RICH, 502, "no route to /bot424242:simulated-bot-token/send", errors.ServerFault),
        (RICH, 503, "Service Unavailable", errors.Wait),
    ],
)
async def test_refusals_become_kinds_without_secrets(sim, chat, format, status, description, kind):
    answer_with(sim, failure(status, description))
    with pytest.raises(errors.PlatformError) as caught:
        await chat.send(Content("words", format), "tag")
    assert caught.type is kind
    told = "".join(traceback.format_exception(caught.value))
    assert "private" not in told
    assert sim.token not in told


@pytest.mark.parametrize("status", [200, 502])
@pytest.mark.parametrize("body", ["<html>proxy</html>", "[]", '{"ok":true,"result":true}'])
async def test_a_reply_of_the_wrong_shape_leaves_the_outcome_unknown(sim, chat, status, body):
    answer_with(sim, web.Response(status=status, text=body))
    with pytest.raises(errors.OutcomeUnknown):
        await chat.send(Content("words", RICH), "tag")


async def test_a_demand_to_wait_stops_every_operation_of_the_chat(sim, chat):
    answer_with(sim, failure(429, "Too Many Requests: retry after 7", retry_after=7))
    with pytest.raises(errors.Throttled) as caught:
        await chat.typing.show()
    assert caught.value.seconds == 7
    for operation in Operation:
        assert caught.value.scope in [rate.scope for rate in chat.rates(operation)]


async def test_a_dropped_connection_leaves_the_send_in_doubt(sim, chat):
    sim.faults.append(Fault("lost"))
    with pytest.raises(errors.OutcomeUnknown):
        await chat.send(Content("words", RICH), "tag")


async def test_an_edit_that_changes_nothing_and_a_second_delete_succeed(sim, chat):
    message = await chat.send(Content("words", RICH), "tag")
    await chat.edits.edit(message, Content("words", RICH))
    await chat.edits.delete(message)
    await chat.edits.delete(message)
    assert [call.name for call in sim.refusals] == ["editMessageText", "deleteMessage"]
