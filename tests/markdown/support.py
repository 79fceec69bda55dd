"""Random documents, and readers that see a message as its platform would."""

import html
import random
import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from adapters.gmail import markup as gmail
from adapters.markdown import START, Pager, commonmark, plain
from adapters.slack import markup as slack
from adapters.teams import markup as teams
from adapters.telegram import markup as telegram
from adapters.webex import markup as webex
from adapters.whatsapp import markup as whatsapp

MARKDOWNS = {
    "commonmark": commonmark.MARKDOWN,
    "slack": slack.MARKDOWN,
    "teams": teams.MARKDOWN,
    "webex": webex.MARKDOWN,
    "telegram-rich": telegram.RICH,
}
TAGGED = {"telegram-html": telegram.HTML, "gmail": gmail.HTML}
MARKUPS = {
    **MARKDOWNS,
    **TAGGED,
    "whatsapp": whatsapp.WHATSAPP,
    "plain": plain.PLAIN,
    "slack-plain": slack.PLAIN,
    "telegram-plain": telegram.PLAIN,
}

# A second parser, so that the one under test is not its own judge.
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PARSER.validateLink = lambda url: True

TAGS = {
    "telegram-html": {"b", "i", "s", "a", "code", "pre", "blockquote"},
    "gmail": {"b", "i", "s", "a", "code", "pre", "blockquote", "p", "br", "hr", "ul", "ol", "li"}
    | {"table", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"},
}
PINGS = {
    "slack": r"(<|&lt;\\?)[!@]",
    "slack-plain": r"<",
    "webex": r"<@",
    "telegram-plain": r"(?<![\w/])@[a-z]|(?<!\S)/start\b(?!/)|tg://",
}


class Tags(HTMLParser):
    def __init__(self, allowed):
        super().__init__()
        self.allowed, self.open, self.text = allowed, [], ""

    def handle_starttag(self, tag, attrs):
        assert tag in self.allowed
        assert tag != "a" or re.match("https?://|mailto:", dict(attrs)["href"], re.IGNORECASE)
        if tag not in ("br", "hr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.text += " " * (tag in ("td", "th"))

    def handle_data(self, data):
        self.text += data


def seen(name, text, *, closed=True):
    """The text that a person reads. Fails if the message is invalid or unsafe."""
    assert name not in PINGS or not re.search(PINGS[name], text)
    if name in TAGGED:
        tags = Tags(TAGS[name])
        tags.feed(text)
        tags.close()
        assert not (closed and tags.open)
        return tags.text.replace("\u200b", "")
    if name not in MARKDOWNS:
        return (html.unescape(text) if name == "slack-plain" else text).replace("\u200b", "")
    read, environment = "", {}
    for block in PARSER.parse(text, environment):
        for token in block.children or [block]:
            assert token.type not in ("html_block", "html_inline", "image")
            if token.type == "link_open":
                assert re.match("https?://|mailto:", token.attrs["href"], re.IGNORECASE)
            read += "\n" if token.type.endswith("break") else token.content
        read += "\n" if block.type == "inline" else ""
    assert not environment.get("references")
    return read.replace("\u200b", "")


def pages(source, format, *, step=None, append_only=False):
    """The finished messages, when the source arrives `step` characters at a time."""
    done, pager = [], Pager(format, START, append_only=append_only)
    for end in [*range(step or len(source), len(source), step or 1), len(source)]:
        while (page := pager.page(source[:end], final=end == len(source))).full:
            done.append(page.text)
            pager = Pager(format, page.end, append_only=append_only)
    return [*done, page.text] if page.text else done


HOSTILE = [
    *["<!channel>", "<@U123>", "<@all>", "&lt;!here&gt;", "&#60;@U1>", "<at>Al</at>", "@someone"],
    *["/start", "tg://user?id=1", "[x](tg://user?id=1)", "[x](javascript:alert(1))", "<b>"],
    *["<img src=x>", "<tg-button-row>", "<!-- c -->", "![i](https://e.example/i.png)", "<div"],
    *["`<@U1>`", "`<img src=x>`", "`![i](https://e.example/i)`", "`a|<b>`", "[r]: javascript:x"],
]
SCRAPS = [
    *"*_`~[]()<>!|\\#&-=$:@/ \n\t\r",
    *["**", "```", "~~~", "~~", "\n\n", "\n- ", "\n1. ", "\n> ", "\n    ", "\n|-|-|\n", "\n---\n"],
    *["](https://e.example)", "![", "&amp;", "&#10;", "\n  ", "\n# ", "| ", "\n```\n", "é", "語"],
    *["\n|", "\n|-|\n", "\x00", "\u00a0", "a", " b "],
]


class Documents:
    """Every word is `w` and a number of its own, so a lost or repeated one shows."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def word(self):
        self.count += 1
        return f"w{self.count}z"

    def words(self, most):
        return " ".join(self.word() for _ in range(self.random.randint(1, most)))

    def inline(self, most=6):
        shapes = ["{}"] * 6 + ["**{}**", "*{}*", "_{}_", "~~{}~~", "`{}`", "***{}***", "({}),"]
        shapes += ["[{}](https://e.example/a_b)", "{} é語🦜", "{} a<b & c", "**so *{}* on**"]
        count = self.random.randint(1, most)
        return " ".join(self.random.choice(shapes).format(self.words(5)) for _ in range(count))

    def block(self, depth=0):
        pick, some = self.random.choice, range(self.random.randint(1, 5))
        kind = pick(["text", "text", "heading", "code", "table", "rule", "list", "list", "quote"])
        if kind == "heading":
            return f"{'#' * len(some)} {self.inline(2)}"
        if kind == "code":
            lines = [pick(["", "  ", "    "]) + self.words(6) + pick(["", "\n"]) for _ in some]
            return "\n".join([pick(["```py", "```"]), *lines, "```"])
        if kind == "table":
            rows = [f"| {self.inline(1)} | {self.words(2)} |" for _ in some]
            return "\n".join(["| Head | Side |", "|---|--:|", *rows])
        if kind == "rule":
            return "***"
        if kind == "quote" and depth < 3:
            return "> " + self.blocks(2, depth + 1).replace("\n", "\n> ")
        if kind == "list" and depth < 3:
            markers = pick([["- "] * 5, ["1. "] * 5, [f"{n}. " for n in range(8, 13)]])
            items = [self.inline(2) + pick(["", "", "\n\n" + self.block(depth + 1)]) for _ in some]
            return "\n".join(
                marker + item.replace("\n", "\n" + " " * len(marker))
                for marker, item in zip(markers, items, strict=False)
            )
        return "\n".join(self.inline() for _ in some[:3])

    def blocks(self, most=5, depth=0):
        return "\n\n".join(self.block(depth) for _ in range(self.random.randint(1, most)))

    def tidy(self):
        source = self.blocks()
        numbers = iter(range(len(source)))
        return re.sub(r"w\d+z", lambda _: f"w{next(numbers)}z", source)

    def wild(self):
        pick = self.random.choice
        count = self.random.randint(1, 120)
        return "".join(pick([pick(SCRAPS)] * 4 + [pick(HOSTILE), "Ω"]) for _ in range(count))
