"""Mail as people really send it."""

import asyncio
import base64
import random
from email.mime.image import MIMEImage
from email.mime.message import MIMEMessage
from email.mime.multipart import MIMEMultipart
from email.mime.nonmultipart import MIMENonMultipart
from email.mime.text import MIMEText

import pytest

from adapters.gmail.html_text import html_text
from adapters.gmail.quotes import Reply, read_reply
from adapters.gmail.text import header_text
from gateway.simulators.gmail import GmailSimulator
from gateway.simulators.room import Upload

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PARTIES = ("agent@larch.example", "ilka@alder.example")
WROTE = "On Mon, 4 Jan 2027 at 09:00, Agent <agent@larch.example> wrote:"
OUTLOOK = "From: Agent <agent@larch.example>\nSent: Monday\nTo: Ilka\nSubject: Re: Lease\n\nold"
FORWARD = f"---------- Forwarded message ---------\nFrom: Oren\n\nthe lease\n\n{WROTE}\n> old"


def labelled(data, charset):
    part = MIMENonMultipart("text", "plain", charset=charset)
    part["Content-Transfer-Encoding"] = "base64"
    part.set_payload(base64.encodebytes(data).decode())
    return part


def media(run):
    return [base64.b64decode(part["source"]["value"]) for part in run.media]


@pytest.mark.parametrize("converts", [True, False])
async def test_any_charset_is_read(start, converts):
    sim = GmailSimulator()
    sim.mailbox.converts_to_utf8 = converts
    world = await start(sim)
    for words, codec, label in [
        ("Grüße, 5 €", "iso-8859-15", "ISO-8859-15"),
        ("Привет", "koi8-r", "koi8-r"),
        ("こんにちは", "iso-2022-jp", "iso-2022-jp"),
        ("hello", "utf-16-le", "utf-16le"),
        ("你好世界", "gbk", "x-gbk"),
        ("שלום", "iso-8859-8", "iso-8859-8-i"),
        ("สวัสดี", "cp874", "windows-874"),
        ("naïve", "utf-8", "unknown-8bit"),
    ]:
        await world.ask(mime=labelled(words.encode(codec), label))
        assert world.agent.runs[-1].text.startswith(words)


async def test_an_html_mail_reads_as_it_looks_and_its_history_is_dropped_once_known(start):
    world = await start("gmail")
    mail = f"""<html><head><title>TITLE</title><style>p {{}}</style></head><body>
        <div style="DISPLAY: none">HIDDEN<div>HIDDEN</div></div><![if x]>
        <p>See <a href="https://alder.example/lease">the&nbsp;lease</a> &amp; <b>sign</b></p>
        <ul><li>one<li>two</ul><table><tr><td>rent<td>900</table>
        <div class="gmail_quote"><div>{WROTE}<br></div><blockquote>EARLIER</blockquote></div>"""
    room = await world.ask(mime=MIMEText(mail, "html"))
    await world.ask(room=room, mime=MIMEText(mail, "html"))
    first, second = (run.text for run in world.agent.runs)
    own = "See the lease (https://alder.example/lease) & sign\n\n- one\n- two\nrent | 900"
    assert second == own
    assert first.startswith(own)
    assert "> EARLIER" in first


async def test_the_subject_of_a_new_thread_is_a_note_or_else_the_text(start):
    world = await start("gmail")
    room = await world.ask("how long?", world.sim.room(subject="Mietvertrag für Köln"))
    await world.ask("and the rent?", room)
    await world.ask("", world.sim.room(subject="What time is it?"))
    first, second, third = (run.text for run in world.agent.runs)
    assert first.startswith("how long?")
    assert "Mietvertrag für Köln" in first
    assert (second, third) == ("and the rent?", "What time is it?")


async def test_a_forward_keeps_its_quotations_even_in_a_known_thread(start):
    world = await start("gmail")
    room = await world.ask()
    forward = MIMEText(f"FYI\n\n{WROTE}\n> the terms")
    await world.ask(room=room, mime=forward, headers={"Subject": "Fwd: Terms"})
    assert "> the terms" in world.agent.runs[1].text


async def test_a_command_is_read_from_the_first_line_above_a_signature(start):
    world = await start("gmail")
    room = await world.ask()
    await world.ask("new\n\n-- \nIlka", room)
    await world.ask("again", room)
    first, second = world.agent.runs
    assert first["threadId"] != second["threadId"]


@pytest.mark.parametrize("ids_change", [True, False])
async def test_inline_pictures_files_and_attached_mail_reach_the_agent(start, ids_change):
    sim = GmailSimulator()
    sim.mailbox.attachment_ids_change = ids_change
    world = await start(sim)
    related = MIMEMultipart(
        "related", _subparts=[MIMEText("<p>rich", "html"), MIMEImage(PNG, "png")]
    )
    body = MIMEMultipart("alternative", _subparts=[MIMEText("plain"), related])
    notes = MIMEText("a,b")
    notes["Content-Disposition"] = "attachment"
    await world.ask(mime=MIMEMultipart(_subparts=[body, notes, MIMEMessage(MIMEText("inner"))]))
    (run,) = world.agent.runs
    assert run.text.startswith("plain")
    assert "rich" not in run.text
    picture, table, attached = media(run)
    assert (picture, table) == (PNG, b"a,b")
    assert attached.endswith(b"inner")


async def test_a_blank_plain_version_gives_way_to_the_html(start):
    world = await start("gmail")
    versions = [MIMEText(" \n"), MIMEText("<p>the real text", "html")]
    await world.ask(mime=MIMEMultipart("alternative", _subparts=versions))
    assert world.agent.runs[0].text.startswith("the real text")


async def test_a_long_body_is_fetched_from_behind_its_attachment_id(start):
    world = await start("gmail")
    world.agent.script = lambda run: []
    await world.ask("word " * 50_000 + "END")
    assert "word END" in world.agent.runs[0].text


async def test_a_file_deleted_with_its_mail_becomes_a_note(start):
    world = await start("gmail")
    sim = world.sim
    sim.on_call = lambda call: call.name == "messages.get" and sim.mailbox.mails.clear()
    await world.ask("see this", files=[Upload("plan.png", "image/png", PNG)])
    assert "its mail has been deleted" in world.agent.runs[0].text


async def test_absurd_nesting_costs_only_that_mail(start, caplog):
    world = await start("gmail")
    mail = MIMEText("deep")
    for _ in range(110):
        mail = MIMEMultipart(_subparts=[mail])
    room = await world.ask(mime=mail)
    await asyncio.sleep(1)
    await world.ask("shallow", room)
    assert [run.text.split()[0] for run in world.agent.runs] == ["shallow"]
    assert "nested too deeply" in caplog.text


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        (f"Yes.\n\n{WROTE}\n> old\n>> older", Reply("Yes.")),
        (
            "Yes.\n\nOn Mon, 4 Jan 2027, Agent <\nagent@larch.example> wrote:\n\n> old",
            Reply("Yes."),
        ),
        ("Ja.\n\nAm 04.01.2027 um 09:00 schrieb Agent:\n> alt", Reply("Ja.")),
        (f"Yes.\n\n{WROTE}\n> old\n\n-- \nIlka", Reply("Yes.\n\n--\nIlka")),
        (f"Yes.\n\n________________\n{OUTLOOK}", Reply("Yes.")),
        (f"Yes.\n\n-----Original Message-----\n{OUTLOOK}", Reply("Yes.")),
        (f"Answers below.\n\n{OUTLOOK}", Reply(f"Answers below.\n\n{OUTLOOK}")),
        (f"{WROTE}\n> approve K7Q2MX\n\ndeny K7Q2MX", Reply("deny K7Q2MX", "approve K7Q2MX")),
        (f"{WROTE}\n> approve K7Q2MX", Reply("")),
        (f"{WROTE}\n> Day?\nMonday\n> Time?\nNine", Reply("Monday\n\n> Time?\n\nNine", "Day?")),
        ("What does this mean:\n> disk full", Reply("What does this mean:", "disk full")),
        (f"FYI\n\n{FORWARD}", Reply(f"FYI\n\n{FORWARD}")),
        ("From: Oslo\nto Bergen, please", Reply("From: Oslo\nto Bergen, please")),
    ],
)
def test_known_history_is_dropped_and_the_senders_words_come_first(body, reply):
    assert read_reply(body, True, PARTIES) == reply


@pytest.mark.parametrize("history", [f"{WROTE}\n> old", OUTLOOK])
def test_history_that_the_agent_has_not_seen_is_kept(history):
    assert read_reply(f"Yes.\n\n{history}", False, PARTIES).text == f"Yes.\n\n{history}"


def test_a_long_unseen_quotation_above_the_senders_words_is_kept_whole_below_them():
    history = WROTE + "\n> the terms of the lease" * 500
    assert read_reply(f"{history}\n\nAgreed?", False, PARTIES) == Reply(f"Agreed?\n\n{history}")


def test_a_pasted_mail_from_someone_else_is_kept():
    body = "Is this real?\n\n" + OUTLOOK.replace("agent@larch", "bank@birch")
    assert read_reply(body, True, PARTIES).text == body


def test_no_line_of_the_senders_own_is_lost_and_the_first_stays_first():
    chance = random.Random(5)
    for _ in range(500):
        pieces = ["own", "own", "", "> old", ">", f"{WROTE}\n> old"]
        lines = [chance.choice(pieces).replace("own", f"own{number}") for number in range(8)]
        own = [line for line in lines if line.startswith("own")]
        read = read_reply("\n".join(lines), chance.random() < 0.5, PARTIES).text.splitlines()
        assert [line for line in read if line.startswith("own")] == own
        assert read[:1] == own[:1]


def test_mangled_markup_and_headers_are_still_text():
    chance = random.Random(7)
    pieces = ["<", ">", "</", "<![", "<!", "<!--", "-->", "a", "pre", "li", " ", '"', "=", "&#"]
    pieces += ["9" * 5000, "blockquote", "=?", "?=", "utf-7?b?", "hex?q?", "+2AA-", "=0A", "é"]
    for _ in range(1000):
        source = "".join(chance.choices(pieces, k=12))
        assert html_text(f"<p>hello</p>{source}").encode().startswith(b"hello")
        assert b"\n" not in header_text(source).encode()


def test_an_element_with_endless_attributes_is_left_out_but_a_long_value_is_not():
    endless = f"<p {'a ' * 100_000}style='display:none'>secret</p>"
    long = f"<p title='{'a > b ' * 100_000}'>there</p>"
    assert html_text(f"<p>hello</p>{endless}{long}") == "hello\n\nthere"
