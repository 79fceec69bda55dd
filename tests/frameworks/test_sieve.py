import itertools
import random
import re

import pytest

from runtime.builtin_hooks.rules import Rule, secret_rules, user_rule
from runtime.builtin_hooks.sieve import Denied, Sieve
from runtime.errors import RunFailure
from runtime.masking import MASK

PATTERNS = [
    *(r"abc", r"a(bc)?", r"\bab\b", r"a+b", r"b{2,3}", r"(?<=a)c+", r"a(?=bc)", r"c(?!ab)"),
    *(r"^a.", r"b$", r"a|ab|abc", r"abc|b", r"a.*c", r"a.*?c", r"(.)\1", r"c\s+a", r"\Bb", r"a\Z"),
]
PIECES = [
    *("password", "apiKey", "note", ":", "=", " ", " ", "\n", '"', "'", "`", "**", "\\", "@", ","),
    *("sk-", "abcdefgh1234", "Bearer ", "://", "é", "-----BEGIN PRIVATE KEY-----", "eyJ"),
]


async def in_pieces(rules, text, sizes, refuses=False):
    sieve, shown, at = Sieve(rules, refuses=refuses), [], 0
    while at < len(text):
        shown.append(await sieve.feed(text[at : (at := at + next(sizes))]))
    return [*shown, await sieve.feed("", ended=True)]


def masked_by_the_standard_library(patterns, text):
    matches = [m for each in patterns for m in re.finditer(each, text, re.I | re.M)]
    hidden = {at for match in matches for at in range(*match.span())}
    runs = itertools.groupby(range(len(text)), hidden.__contains__)
    return "".join(MASK if hide else "".join(text[at] for at in run) for hide, run in runs)


async def test_any_cutting_masks_and_denies_as_the_whole_text_would():
    rng = random.Random(8)
    sizes = iter(lambda: rng.choice([1, 1, 2, 3, 7]), None)
    for _ in range(1500):
        patterns = rng.sample(PATTERNS, rng.randint(1, 3))
        text = "".join(rng.choices("aabbcA \n", k=rng.choice([4, 12, 30] * 10 + [700])))
        rules = [user_rule(each, denies=True) for each in patterns]
        expected = masked_by_the_standard_library(patterns, text)
        assert "".join(await in_pieces(rules, text, sizes)) == expected, (patterns, text)
        if expected != text:
            with pytest.raises(Denied):
                await in_pieces(rules, text, sizes, refuses=True)


async def test_any_cutting_masks_secrets_as_the_whole_text_would():
    rng, rules = random.Random(9), secret_rules()
    sizes = iter(lambda: rng.choice([1, 1, 2, 5]), None)
    for _ in range(700):
        text = "".join(rng.choices(PIECES, k=rng.choice([6, 14] * 10 + [200])))
        whole = await Sieve(rules, refuses=False).feed(text, ended=True)
        assert "".join(await in_pieces(rules, text, sizes)) == whole, text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Use sk-abcdefgh12345678 now", "Use •••• now"),
        ("**Password:** `hunter 2`, then", "**Password:** `••••`, then"),
        ("**API key**: **hunter2** then", "**API key**: **•••• then"),
        ("DB_PASSWORD=a;b&c next", "DB_PASSWORD=•••• next"),
        ('{"apiKey": "a \\" b", "city": "Oslo"}', '{"apiKey": "••••", "city": "Oslo"}'),
        ('note: "token: abc "', 'note: "token: •••• "'),
        ("postgres://ada:hunter2@db/x", "postgres://ada:••••@db/x"),
        ("Time: 12:30 at http://x:80/ if token == 3", "Time: 12:30 at http://x:80/ if token == 3"),
    ],
)
async def test_secrets_are_masked_a_character_at_a_time(text, shown):
    assert "".join(await in_pieces(secret_rules(), text, itertools.repeat(1))) == shown


async def test_a_long_text_is_masked_throughout():
    shown = await Sieve(secret_rules(), refuses=False).feed("token: abcdef " * 5000, ended=True)
    assert shown == "token: •••• " * 5000


async def test_only_what_might_begin_a_match_is_held():
    sieve = Sieve([user_rule("project falcon", denies=True), *secret_rules()], refuses=True)
    pieces = ["Our new", " proj", "ect fa", "ct: 日本語の文", " sk", "y"]
    shown = [await sieve.feed(each) for each in pieces]
    assert shown == ["Our new", " ", "", "project fact: 日本語の文", " ", "sky"]


@pytest.mark.parametrize("unit", ["word ", "x", "sk-", "token: ", 'token:"', "://a"])
async def test_work_grows_in_step_with_the_text(monkeypatch, unit):
    scan, scanned = Rule.scan, []

    def counting(self, text, at, **options):
        scanned.append(len(text) - at)
        return scan(self, text, at, **options)

    monkeypatch.setattr(Rule, "scan", counting)
    rules, text = [user_rule(r"\bx+y", denies=False), *secret_rules()], unit * (40_000 // len(unit))
    await in_pieces(rules, text, itertools.repeat(40))
    assert sum(scanned) < 10 * len(rules) * len(text)


async def test_a_pattern_that_explodes_fails_the_run(monkeypatch):
    monkeypatch.setattr("runtime.builtin_hooks.sieve._THREAD_SECONDS", 0.05)
    sieve = Sieve([user_rule(r"(a|aa)+(?<!a)\1$", denies=True)], refuses=True)
    with pytest.raises(RunFailure, match="took too long"):
        await sieve.feed("a" * 200 + "!", ended=True)
