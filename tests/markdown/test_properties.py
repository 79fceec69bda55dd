"""Random answers, arriving in random pieces, under random limits."""

import json
import random
import re

import pytest

from adapters.markdown import (
    START,
    Format,
    Mark,
    Pager,
    commonmark,
    literal,
    render,
    utf8_size,
    utf16_size,
)
from tests.markdown.support import HOSTILE, MARKUPS, SCRAPS, Documents, pages, seen

SEEDS = range(12)


def deliver(source, names, seed, append_only):
    """What people read in each message. Checks every update on the way."""
    chance = random.Random(seed)

    def begin(mark):
        name = chance.choice(names)
        limit = chance.choice([60, 150, 400, 2000])
        format = Format(MARKUPS[name], limit, chance.choice([len, utf8_size, utf16_size]))
        stored = Mark(*json.loads(json.dumps(mark)))
        return name, format, Pager(format, stored, append_only=append_only)

    read, start, shown, end = [], START, "", 0
    name, format, pager = begin(start)
    step = chance.choice([3, 20, 100, 5000])
    while True:
        end = min(len(source), end + chance.randint(1, step))
        final = end == len(source) and chance.random() < 0.5
        while True:
            page = pager.page(source[:end], final=final, wrap_up=chance.random() < 0.02)
            assert format.size(page.text) <= format.limit
            assert not append_only or page.text.startswith(shown)
            if page.text != shown or page.full or final:
                text = seen(name, page.text, closed=not append_only or page.full or final)
            shown = page.text
            if not page.full:
                break
            assert page.end.offset > start.offset
            read.append(text)
            start, shown = page.end, ""
            name, format, pager = begin(start)
        if final:
            return [*read, text]


def check_tidy(names, seed, append_only):
    source = Documents(seed).tidy()
    read = "".join(deliver(source, names, seed, append_only))
    joined = re.sub(r"Head|Side|[^\w]", "", read)  # a small limit may cut a word
    assert re.findall(r"w\d+z", joined) == re.findall(r"w\d+z", source)
    if "whatsapp" not in names:
        assert not re.search(r"[*`~\\\[]", read)


def check_wild(names, seed, append_only):
    source = Documents(seed).wild()
    read = "".join(deliver(source, names, seed, append_only))
    expected = source.count("Ω")
    may_repeat_a_header = "|" in source
    assert read.count("Ω") == expected or (may_repeat_a_header and read.count("Ω") > expected)


@pytest.mark.parametrize("append_only", [False, True])
@pytest.mark.parametrize("name", MARKUPS)
def test_every_word_arrives_once_with_no_stray_marker(name, append_only):
    for seed in SEEDS:
        check_tidy([name], f"{name}{seed}", append_only)


@pytest.mark.parametrize("append_only", [False, True])
def test_the_format_can_change_between_messages(append_only):
    for seed in SEEDS:
        check_tidy(list(MARKUPS), seed, append_only)


@pytest.mark.parametrize("append_only", [False, True])
@pytest.mark.parametrize("name", MARKUPS)
def test_broken_and_hostile_markdown_stays_valid_and_harmless(name, append_only):
    for seed in range(3 * len(SEEDS)):
        check_wild([name], f"{name}{seed}", append_only)


def check_streamed(name, seed):
    source = Documents(seed).tidy()
    format = Format(MARKUPS[name], 10**6, len)
    whole = seen(name, render(source, format.markup))
    (streamed,) = pages(source, format, step=random.Random(seed).randint(1, 30))
    unpadded = re.compile(r"[ -]+")
    assert unpadded.sub(" ", seen(name, streamed)) == unpadded.sub(" ", whole)


@pytest.mark.parametrize("name", MARKUPS)
def test_an_answer_reads_the_same_in_pieces_as_at_once(name):
    for seed in SEEDS[:4]:
        check_streamed(name, f"{name}{seed}")


def check_again(seed):
    source = Documents(seed).tidy()
    safe = render(source, commonmark.MARKDOWN)
    for name in ("gmail", "plain"):
        assert render(safe, MARKUPS[name]) == render(source, MARKUPS[name])


def test_portable_markdown_can_be_rendered_again():
    for seed in range(40):
        check_again(seed)


def check_literal(seed):
    chance = random.Random(seed)
    parts = [part for part in SCRAPS + HOSTILE if part not in "\r\x00\u00a0"]
    text = (
        "x" * chance.randint(0, 1) + "".join(chance.choices(parts, k=chance.randint(1, 12))) + "x"
    )
    text = text[:-1] if text[:-1].strip() and chance.random() < 0.5 else text
    assert render(literal(text), MARKUPS["plain"]) == text
    assert render(render(literal(text), commonmark.MARKDOWN), MARKUPS["plain"]) == text
    for name in ("slack", "teams", "telegram-rich", "telegram-html"):
        assert seen(name, render(literal(text), MARKUPS[name])).split() == text.split()


def test_literal_text_reads_exactly_as_given():
    for seed in range(500):
        check_literal(seed)
