"""What people and agents send, at any size."""

import itertools
import json
import random
from email.message import EmailMessage

from gateway.simulators.room import Upload
from tests.support.agent import text

CHARACTERS = (100, 20_000, 200_000)
MEBIBYTES = (2, 20)
LAST_WORD = "Finis"


def _filled(head, piece, tail=""):
    def write(size):
        pieces, length = [head], len(head)
        while length < size - len(piece):
            pieces.append(piece.format(n=len(pieces)))
            length += len(pieces[-1])
        return f"{''.join(pieces)}{tail}\n\n{LAST_WORD}"

    return write


SHAPES = {
    "paragraph": _filled("", "Ferry {n} leaves **at noon**, and `tide_{n}` turns *after* it. "),
    "code": _filled("```python\n", "if depth[{n}] < limit & mask:\n    total *= 2\n", "```"),
    "table": _filled("| No. | Port | Fee |\n|---|---|--:|\n", "| {n} | **Quay** {n} | 4.50 |\n"),
    "CJK": _filled("", "第{n}班の渡し船は正午に出ます👩‍👩‍👧‍👦，潮水随后转向🇯🇵。한국어👍🏽"),
}


def streamed(answer):
    """Ten characters an event, and up to 200,000 a second."""
    events = (step for step in text(answer, size=10) if step)
    for count, event in enumerate(events):
        yield event
        yield 0 if count % 40 else 0.002


def at_once(answer):
    return text(answer, size=len(answer))


def in_a_burst(answer):
    """All of those small events in one write."""
    yield "".join(f"data: {json.dumps(e)}\n\n" for e in text(answer, size=10) if e).encode()


PACES = {"streamed": streamed, "at once": at_once}
_seeds = itertools.count()


def document(mebibytes):
    data = b"%PDF-1.4\n" + random.Random(next(_seeds)).randbytes(mebibytes * 2**20 - 9)
    return Upload("survey.pdf", "application/pdf", data)


def text_file(mebibytes):
    line = b"The ferry leaves at noon, and ticket 4471 is good for the way back.\n"
    return Upload("log.txt", "text/plain", line * (mebibytes * 2**20 // len(line)))


def graph_stream(tokens):
    """As LangGraph's AG-UI server sends it: each token thrice, and the whole state at each step."""
    notes = [{"id": n, "text": "a passage " * 20, "scores": [0.5] * 8} for n in range(tokens)]
    metadata = {f"langgraph_{n}": "0f8fad5b-d9cb-469f-a165-70867728950e" for n in range(20)}
    for count, event in enumerate(step for step in text("word " * tokens + LAST_WORD) if step):
        raw = {"event": "on_chat_model_stream", "data": {"chunk": event}, "metadata": metadata}
        yield {"type": "RAW", "event": raw}
        yield {**event, "rawEvent": raw}
        if count % (tokens // 4) == 0:
            yield {"type": "STATE_SNAPSHOT", "snapshot": {"notes": notes}, "rawEvent": notes}
    calls = [{"id": f"n{n}", "role": "assistant", "content": ""} for n in range(tokens // 10)]
    yield {"type": "MESSAGES_SNAPSHOT", "messages": calls}


def _mail(content, subtype="plain"):
    mail = EmailMessage()
    mail.set_content(content, subtype)
    return mail


def _many_parts(size):
    mail = _mail("Hello")
    for number in range(size // 2000):
        mail.add_attachment(b"x", "application", "octet-stream", filename=f"{number}.bin")
    return mail


MAILS = {
    "nesting": lambda size: _mail("Hello" + "<div><b>x" * (size // 9), "html"),
    "open tags": lambda size: _mail("Hello" + "<a <!-- &#" * (size // 10), "html"),
    "quotes": lambda size: _mail("Hello\n" + "On Monday, On\n> > > wrote:\n" * (size // 27)),
    "one line": lambda size: _mail("Hello\nOn " + " " * (size // 2) + "-" * (size // 2)),
    "parts": _many_parts,
}


async def local_agent(turn):
    """An agent for the gateway's own process, which is told the shape and size of its answer."""
    shape, size = turn.text.split()
    answer = SHAPES[shape](int(size))
    for start in range(0, len(answer), 10):
        yield answer[start : start + 10]
