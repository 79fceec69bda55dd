import itertools
import json
import random

import pytest

from runtime.errors import RunFailure
from runtime.runners.json_events import JsonEvents
from runtime.runners.sse import SseParser


def cut(random, sequence):
    points = sorted({0, len(sequence), *random.choices(range(len(sequence) + 1), k=12)})
    return [sequence[start:end] for start, end in itertools.pairwise(points)]


@pytest.mark.parametrize("seed", range(5))
def test_events_survive_any_line_ending_and_any_cut(seed):
    chance = random.Random(seed)
    for _ in range(200):
        end = chance.choice(["\n", "\r", "\r\n"])
        wire, expected = chance.choice(["", "\ufeff"]), []
        for _ in range(chance.randint(1, 5)):
            lines = [
                "".join(chance.choices("a :é🦜\u2028\x0b", k=chance.randint(0, 6)))
                for _ in range(chance.randint(0, 3))
            ]
            for line in lines:
                spellings = [f"data: {line}", *([] if line.startswith(" ") else [f"data:{line}"])]
                wire += chance.choice(spellings if line else [*spellings, "data"]) + end
                wire += chance.choice(["", *(x + end for x in (": hi", "id: 1", "datas: x"))])
            wire += end
            expected += ["\n".join(lines).encode()] if lines else []
        wire += chance.choice(["", "data: unfinished", f"data: unfinished{end}"])
        parser = SseParser(1000)
        assert [e for chunk in cut(chance, wire.encode()) for e in parser.feed(chunk)] == expected


@pytest.mark.parametrize("seed", range(3))
async def test_text_cut_between_any_utf16_units_comes_out_whole(seed):
    chance = random.Random(seed)
    for _ in range(200):
        text = "".join(chance.choices("aé🦜😀", k=15))
        data = text.encode("utf-16-le")
        units = [chr(int.from_bytes(data[i : i + 2], "little")) for i in range(0, len(data), 2)]
        events = JsonEvents()
        wire = [json.dumps({"type": "T", "delta": "".join(each)}) for each in cut(chance, units)]
        deltas = [each["delta"] for each in await events.read(*map(str.encode, wire))]
        assert b"".join(delta.encode() for delta in deltas) == text.encode()


@pytest.mark.parametrize("flood", [b"data: " + b"x" * 200, b"data: x\n" * 40 + b"\n", b":" * 200])
def test_an_oversized_event_is_refused_after_those_before_it(flood):
    parser = SseParser(100)
    assert parser.feed(b"data: 1\n\n" + flood) == [b"1"]
    with pytest.raises(RunFailure):
        parser.check_size()


@pytest.mark.parametrize("size", [1, 20_000])
async def test_an_event_reads_the_same_at_any_size(size):
    notes = [{"n": 7, "score": 0.5, "tags": ["🦜", None, True]}] * size
    event = {"type": "STATE_SNAPSHOT", "snapshot": {"notes": notes}}
    wire = [json.dumps(each).encode() for each in (event, event | {"\ud83e": ["\ud83e"]}, notes)]
    whole, halved, no_event, broken = await JsonEvents().read(*wire, wire[0][:-1])
    assert (whole, halved, no_event) == (event, event | {"\ufffd": ["\ufffd"]}, {})
    assert broken["type"] == "RUN_ERROR"
