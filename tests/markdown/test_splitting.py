"""Where messages end, and what shows while an answer grows."""

import re

import pytest

from adapters.markdown import Format, Pager, render, utf8_size, utf16_size
from tests.markdown.support import MARKUPS, PARSER, pages, seen

ARRIVALS = pytest.mark.parametrize(
    "arrival", [{}, {"step": 37}, {"step": 37, "append_only": True}], ids=str
)


def format_of(name, limit=4000, size=len):
    return Format(MARKUPS[name], limit, size)


def updates(name, *deltas, append_only):
    pager = Pager(format_of(name), append_only=append_only)
    sources = ["".join(deltas[:count]) for count in range(1, len(deltas) + 1)]
    shown = [pager.page(source, final=False).text for source in sources]
    return [*shown, pager.page(sources[-1], final=True).text]


@ARRIVALS
def test_a_long_code_block_is_split_between_lines_and_reopened(arrival):
    lines = [f"    line {number:03} " + "x" * 27 for number in range(400)]
    parts = pages("```py\n" + "\n".join(lines) + "\n```", format_of("webex", 7439), **arrival)
    assert len(parts) == 3
    assert all(part.startswith("```py\n") and part.endswith("\n```") for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == lines


@ARRIVALS
def test_each_part_of_a_table_has_its_header(arrival):
    header, rows = ["| a | b |", "| --- | --: |"], [f"| r{n} | {n} |" for n in range(200)]
    parts = pages("\n".join(header + rows), format_of("slack", 1000), **arrival)
    lines = [[line.rstrip() for line in part.split("\n")] for part in parts]
    assert all(part[:2] == header for part in lines)
    assert [line for part in lines for line in part[2:]] == rows


@ARRIVALS
def test_lists_keep_their_numbers_and_quotes_go_on(arrival):
    parts = pages("> 1. an item\n" * 100, format_of("slack", 500), **arrival)
    assert "\n".join(parts).split("\n") == [f"> {n}. an item" for n in range(1, 101)]


@ARRIVALS
@pytest.mark.parametrize("marker", ["**", "`", "~~"])
def test_a_style_is_closed_and_reopened(marker, arrival):
    parts = pages(marker + "word " * 1500 + f"end{marker}.", format_of("slack", 2000), **arrival)
    assert all(part.startswith(marker) for part in parts)
    read = " ".join(seen("slack", part) for part in parts)
    assert "".join(read.split()) == "word" * 1500 + "end."


@ARRIVALS
@pytest.mark.parametrize("character", ["🦜", "ñ", "👩‍👩‍👧", "🇫🇴", "e\u0301", "👍🏽"])
def test_text_without_spaces_is_split_between_characters(character, arrival):
    parts = pages(character * 900, format_of("plain", 1000, utf8_size), **arrival)
    assert "".join(parts) == character * 900
    assert all(utf8_size(part) <= 1000 and not part.replace(character, "") for part in parts)


def test_a_split_falls_between_blocks_unless_that_wastes_the_message():
    long, short = "word " * 179 + "end.", "Hello."
    assert pages(f"{long}\n\n{long}", format_of("whatsapp", 1000)) == [long, long]
    assert len(pages(f"{short}\n\n{long} {long}", format_of("whatsapp", 1000))) == 2


def test_an_answer_that_just_fits_is_one_message():
    assert pages("🦜" * 2048 + "\n\n", format_of("telegram-html", 4096, utf16_size)) == [
        "🦜" * 2048
    ]


def test_an_address_longer_than_a_message_is_not_lost():
    address = "https://e.example/" + "a" * 500
    assert address in "".join(pages(f"[file]({address})", format_of("slack", 200)))


def test_a_rich_message_holds_at_most_500_blocks():
    source = "- item\n" * 600
    parts = pages(source, format_of("telegram-rich", 32768))
    blocks = [[token for token in PARSER.parse(part) if token.nesting == 1] for part in parts]
    assert max(map(len, blocks)) <= 500
    assert "\n".join(parts) == source.strip() == render(source, MARKUPS["telegram-rich"])


def test_half_written_markup_is_closed_or_hidden():
    deltas = ["Set **max_ro", "ws** so a<b & c", " [v1](https://e.ex", "ample)."]
    start = "Set <b>max_rows</b> so a&lt;b &amp; c"
    assert updates("telegram-html", *deltas, append_only=False)[:4] == [
        "Set <b>max_ro</b>",
        start,
        start,
        f'{start} <a href="https://e.example">v1</a>.',
    ]


@pytest.mark.parametrize(
    "source",
    [
        "Hel",
        "**bold wor",
        "- an ite",
        "## A hea",
        "```py\nx = f",
        "> quo",
        "| **a** | he",
        "a *b* c",
    ],
)
def test_a_stream_shows_words_at_once(source):
    assert updates("slack", source, append_only=True)[0] == source


@pytest.mark.parametrize(
    ("deltas", "first", "last"),
    [
        (["Hi <", "!here>"], "Hi", "Hi &lt;\u200b!here>"),
        (["See !", "[a](https://e.example)"], "See", "See [a](https://e.example)"),
        (["Use `<b", ">` here"], "Use", "Use `<b>` here"),
        (["Pass *args", " along"], "Pass *args", "Pass *args along"),
        (["Title", "\n---\nmore"], "Title", "Title\n\n---\n\nmore"),
        (["| a | b |", "\n|-|-|\n| c |"], "| a | b", "| a | b |\n| --- | --- |\n| c |  |"),
    ],
)
def test_a_stream_holds_back_only_what_may_change(deltas, first, last):
    shown = updates("slack", *deltas, append_only=True)
    assert (shown[0], shown[-1]) == (first, last)


def test_wrapping_up_ends_a_stream_after_a_whole_word():
    format = format_of("slack")
    pager = Pager(format, append_only=True)
    pager.page("```\nsome wo", final=False)
    assert not pager.page("```\nsome wor", final=False, wrap_up=True).full
    page = pager.page("```\nsome words\nand mo", final=False, wrap_up=True)
    assert (page.text, page.full) == ("```\nsome words\n```", True)
    rest = Pager(format, page.end).page("```\nsome words\nand more", final=True)
    assert rest.text == "```\nand more\n```"


def test_a_blank_rest_is_no_message():
    format = format_of("slack")
    end = Pager(format).page("```\ncode\n", final=False).end
    page = Pager(format, end).page("```\ncode\n```\n\n  \n", final=True)
    assert (page.text, page.full) == ("", False)


@pytest.mark.parametrize("unit", ["[", ">", "*a ", "- ", "[a](", "`a ``b ", "\n", "\\", "|"])
@pytest.mark.parametrize("name", ["slack", "telegram-html"])
def test_thousands_of_markers_lose_no_word(name, unit):
    parts = pages(f"first {unit * 4000} last\n\n{unit * 4000}end", format_of(name), step=5000)
    read = "".join(seen(name, part) for part in parts)
    assert re.findall("first|last|end", "".join(read.split())) == ["first", "last", "end"]
