"""Mail that gets no answer: robots, bounces, our own, and forged senders."""

import logging
import re

import pytest

from gateway.simulators.room import Person
from tests.support.agent import approval, text

ILKA = Person("ilka@alder.example", "Ilka")
RESULTS = "Authentication-Results"
PASS = "mx.google.com; dmarc=pass (p=NONE) header.from=alder.example"
FAIL = "mx.google.com; dmarc=fail (p=NONE) header.from=alder.example"


async def answered(world, headers, person=ILKA, **options):
    room = await world.ask(room=world.sim.room(person), headers=headers, **options)
    return bool(room.answers)


async def test_robots_bounces_and_its_own_mail_get_nothing(start, caplog):
    caplog.set_level(logging.INFO)
    world = await start("gmail", GMAIL_ALIASES="Help@larch.example")
    marks = [
        {"Auto-Submitted": "auto-replied"},
        {"AUTO-SUBMITTED": ["no", "auto-generated; owner=x"]},
        {"Precedence": "Bulk"},
        {"Precedence": "list"},
        {"X-Autoreply": "yes"},
        {"List-Id": "<news.alder.example>"},
        {"Return-Path": "<>"},
        {"X-Failed-Recipients": "someone@alder.example"},
        {"Content-Type": "multipart/report; report-type=delivery-status"},
        {"X-Threadline-Tag": "abc"},
    ]
    for headers in marks:
        assert not await answered(world, headers), headers
    own = ["agent@larch.example", "Agent+x@larch.example", "help@larch.example"]
    for address in [*own, "MAILER-DAEMON@alder.example", "no-reply@alder.example"]:
        assert not await answered(world, {}, Person(address, "")), address
    assert not await answered(world, {}, labels=["INBOX", "SPAM"])
    assert caplog.text.count("is not answered") == len(marks) + 6
    assert not world.agent.runs

    assert await answered(world, {"Auto-Submitted": "no"})
    (reply,) = world.sim.sent
    assert reply.mime["Auto-Submitted"] == "auto-replied"
    assert reply.mime["X-Auto-Response-Suppress"] == "All"


async def test_an_unmarked_robot_gets_five_answers_an_hour(start):
    world = await start("gmail")
    room = world.sim.room()
    for _ in range(8):
        await world.ask("I am out of the office.", room)
    assert len(world.sim.sent) == 5


async def test_mail_through_a_group_is_answered_when_asked_for(start):
    world = await start("gmail", GMAIL_ANSWER_LISTS="true")
    assert await answered(world, {"List-Id": "<support.larch.example>", "Precedence": "list"})
    assert not await answered(world, {"List-Id": "<news.larch.example>", "Precedence": "bulk"})


async def test_only_googles_own_aligned_pass_proves_a_sender(start, caplog):
    caplog.set_level(logging.INFO)
    world = await start("gmail", GMAIL_ALLOW=ILKA.id)
    smuggled = "dmarc=pass header.from=alder.example"
    forged = [
        [FAIL, PASS],
        None,
        PASS.replace("google.com", "google.com.birch.example"),
        [PASS.replace("mx.google.com", "mx.birch.example"), PASS],
        PASS.replace("alder", "birch"),
        "mx.google.com; spf=pass smtp.mailfrom=ilka@alder.example",
        "mx.google.com; dkim=pass header.i=@birch.example",
        "mx.google.com; dkim=pass header.d=der.example",
        "mx.google.com; dkim=pass header.d=example",
        "mx.google.com; dkim=fail header.d=alder.example",
        f"mx.google.com; spf=pass (a (nested); {smuggled} ) smtp.mailfrom=x@birch.example",
        f'mx.google.com; spf=pass smtp.mailfrom="x; {smuggled} "@birch.example',
        f'mx.google.com; spf=pass (domain of "x); {smuggled}; ("@birch.example)',
        f"mx.google.com; spf=pass (x); {smuggled}; (y); dmarc=none header.from=alder.example",
    ]
    for results in forged:
        assert not await answered(world, {RESULTS: results}), results
    assert "no aligned DMARC or DKIM pass for alder.example" in caplog.text
    assert not world.agent.runs
    assert await answered(world, {RESULTS: [PASS, FAIL]})
    assert await answered(world, {RESULTS: "mx.google.com;\r\n dkim=pass header.i=@alder.example"})


async def test_the_sender_is_the_one_address_in_from(start):
    world = await start("gmail", GMAIL_ALLOW="Ilka@Alder.example")
    eve = Person("eve@alder.example", "Eve")
    for author in (
        '"ilka@alder.example" <eve@alder.example>',
        "ilka@alder.example <eve@alder.example>",
        "ilka@alder.example, eve@alder.example",
        ["ilka@alder.example", "eve@alder.example"],
        "(" * 900,
        None,
    ):
        assert not await answered(world, {"From": author}, eve), author
    assert await answered(world, {"From": "=?utf-8?q?M=C3=BCller=2C_Ilka?= <ILKA@alder.example>"})


async def test_a_domain_can_be_allowed_and_the_refused_are_told_nothing(start):
    world = await start("gmail", GMAIL_ALLOW="@alder.example")
    assert await answered(world, {})
    assert not await answered(world, {}, Person("ilka@birch.example", "Ilka"))
    assert len(world.sim.sent) == 1


@pytest.mark.parametrize("trusted", [True, False])
async def test_internal_mail_without_googles_header_is_answered_only_on_request(start, trusted):
    world = await start("gmail", GMAIL_TRUST_INTERNAL=str(trusted))
    colleague = Person("oren@larch.example", "Oren")
    assert await answered(world, {RESULTS: None}, colleague) is trusted
    assert not await answered(world, {RESULTS: FAIL.replace("alder", "larch")}, colleague)
    assert not await answered(world, {RESULTS: None})


async def test_an_approval_is_settled_by_the_requesters_own_first_line_alone(start):
    world = await start("gmail")
    world.agent.will(text("Checking."), approval())
    room = await world.ask("tidy up", world.sim.room(ILKA))
    assert len(room.answers) == 1
    answer = re.search(r"(?i)approve [A-Z0-9]{6}\b", room.text)[0]
    await world.ask(answer, room, headers={RESULTS: [FAIL, PASS]})
    assert len(world.agent.runs) == 1
    await world.ask(f"{answer}\n\nIlka\nSent from my phone", room)
    assert world.agent.runs[1]["resume"][0]["payload"] == {"approved": True}
