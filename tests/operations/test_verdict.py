"""The chaos trial's judge finds each kind of breach."""

import time
from types import SimpleNamespace

import pytest

from gateway.simulators.room import Person, Room, Shown
from tests.chaos import verdict
from tests.chaos.traffic import Chat, Turn

ONE, TWO, NOTICE = "re1x a1w0x a1w1x", "re2x a2w0x", "Sorry. (Reference TL-1)"
DOUBT = "TL-1 repeats a doubtful send on slack"


def breaches(*messages, runs=1, killed=True, log="", streaming=False):
    room, now = Room("room", False, Person("U1", "Ilka")), time.time()
    for body in messages:
        room.messages.append(shown := Shown(body, None, streaming=streaming))
        shown.write(body)
    chat = Chat(SimpleNamespace(name="slack"), room, {1: now - 3, 2: now - 2})
    turns = {n: Turn((n,), each.split(), False, runs) for n, each in ((1, ONE), (2, TWO))}
    agent = SimpleNamespace(turns=turns, uses_tools=True)
    found = verdict.judge([chat], agent, [now - 1] if killed else [], log)
    return [name for name, chats in found.breaches.items() if chats]


@pytest.mark.parametrize(
    ("messages", "options", "expected"),
    [
        ([ONE, TWO], {}, None),
        (["re1x", NOTICE, TWO], {}, None),
        ([ONE, ONE, TWO], {"log": DOUBT}, None),
        ([ONE], {}, verdict.UNANSWERED),
        (["re1x a1w1x", TWO], {}, verdict.UNANSWERED),
        ([NOTICE], {}, verdict.UNANSWERED),
        ([NOTICE, ONE], {}, verdict.UNANSWERED),
        ([TWO, ONE], {}, verdict.OUT_OF_ORDER),
        (["re1x a1w1x a1w0x", TWO], {}, verdict.OUT_OF_ORDER),
        ([ONE, TWO], {"runs": 2}, verdict.RUN_TWICE),
        ([ONE, TWO], {"streaming": True}, verdict.LEFT_OPEN),
        (["⏳ pay", ONE, TWO], {}, verdict.LEFT_OPEN),
        (["re1x a1w0x", ONE, TWO], {}, verdict.UNCOUNTED),
        ([ONE, ONE, ONE, TWO], {"log": DOUBT}, verdict.UNCOUNTED),
        ([NOTICE, TWO], {"killed": False}, verdict.NEEDLESS),
    ],
)
def test_the_verdict(messages, options, expected):
    assert breaches(*messages, **options) == ([expected] if expected else [])
