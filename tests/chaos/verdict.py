"""Judge the chats as the people in them would see them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from gateway.simulators.room import Shown

UNANSWERED = "messages without an answer or a notice"
OUT_OF_ORDER = "out of order"
RUN_TWICE = "tools run twice"
LEFT_OPEN = "streams or typing signs left open"
UNCOUNTED = "duplicates beyond the doubtful sends"
NEEDLESS = "notices with no kill or cut stream behind them"
BREACHES = (UNANSWERED, OUT_OF_ORDER, RUN_TWICE, LEFT_OPEN, UNCOUNTED, NEEDLESS)

_WORD = re.compile(r"\b(?:re\d+x|a\d+w\d+x|TL-\d+)\b")
_DOUBT = re.compile(r"repeats a doubtful send on (\w+)")


class _Seen(NamedTuple):
    place: int
    message: Shown


@dataclass
class Verdict:
    answered: int = 0
    noticed: int = 0
    doubtful: Counter = field(default_factory=Counter)
    duplicates: dict = field(default_factory=lambda: defaultdict(list))
    """The chat of each, by platform."""
    breaches: dict = field(default_factory=lambda: {name: [] for name in BREACHES})
    """The chat of each, by kind."""

    @property
    def passed(self):
        return not any(self.breaches.values())


def judge(chats, agent, kills, log):
    """`kills` holds the time of each."""
    verdict = Verdict(doubtful=Counter(_DOUBT.findall(log)))
    turns = {number: turn for turn in agent.turns.values() for number in turn.questions}
    runs = Counter()
    for turn in agent.turns.values():
        runs.update(dict.fromkeys(turn.questions, turn.runs))
    for chat in chats:
        seen = _read(chat, verdict)
        _follow(chat, seen, turns, kills, verdict)
        if agent.uses_tools:
            verdict.breaches[RUN_TWICE] += [chat for number in chat.asked if runs[number] > 1]
    for platform, duplicates in verdict.duplicates.items():
        if len(duplicates) > verdict.doubtful[platform]:
            verdict.breaches[UNCOUNTED] += duplicates[verdict.doubtful[platform] :]
    return verdict


def _read(chat, verdict):
    """Where each word and each notice's reference stands. Of a duplicate, the later copy."""
    seen, place = {}, 0
    answers = chat.room.answers
    orphans = [each for each in answers if _is_orphan(chat, each)]
    verdict.duplicates[chat.sim.name] += [chat] * len(orphans)
    for message in answers:
        if any(message is each for each in orphans):
            continue
        words = _WORD.findall(message.text)
        if len(set(words)) < len(words) or not seen.keys().isdisjoint(words):
            verdict.duplicates[chat.sim.name].append(chat)
        for word in words:
            seen[word] = _Seen(place := place + 1, message)
        if message.streaming or "⏳" in message.text:
            verdict.breaches[LEFT_OPEN].append(chat)
    if chat.room.typing:
        verdict.breaches[LEFT_OPEN].append(chat)
    return seen


def _is_orphan(chat, message):
    """A first send whose id the gateway never learnt, where the platform has no way to ask for it.

    It cannot be closed or removed, so it must be among the doubtful sends.
    """
    platform, is_untouched = chat.sim.name, len(message.versions) <= 1
    if message.streaming:
        return platform == "teams" and is_untouched
    can_be_found = platform == "slack" or (platform == "webex" and not chat.room.group)
    return message.text.startswith("⏳") and is_untouched and not can_be_found


def _follow(chat, seen, turns, kills, verdict):
    """Give each turn its ending: a whole answer, or else a notice of its own."""
    # Questions that never reached the agent may have been one turn, with one notice.
    groups = [(turn, list(numbers)) for turn, numbers in groupby(chat.asked, turns.get)]
    whole = [turn for turn, _ in groups if turn and all(word in seen for word in turn.words)]
    answers = {id(seen[turn.words[-1]].message) for turn in whole if not turn.cut}
    notices = sorted(
        (each for word, each in seen.items() if word[0] == "T" and id(each.message) not in answers),
        key=lambda each: each.place,
    )
    reached = 0
    for turn, numbers in groups:
        places = [seen[word].place for word in turn.words if word in seen] if turn else []
        was_asked_in_order = not turn or list(turn.questions) == numbers
        if not was_asked_in_order or [reached, *places] != sorted([reached, *places]):
            verdict.breaches[OUT_OF_ORDER].append(chat)
        reached = max([reached, *places])
        if turn in whole and not turn.cut:
            verdict.answered += len(numbers)
            continue
        asked_at = chat.asked[numbers[-1]]
        notice = next(
            (each for each in notices if each.place > reached and _at(each) > asked_at), None
        )
        if not notice:
            verdict.breaches[UNANSWERED] += [chat] * len(numbers)
            continue
        reached = notice.place
        verdict.noticed += len(numbers)
        was_killed = any(chat.asked[numbers[0]] < at < _at(notice) for at in kills)
        if not (was_killed or (turn and turn.cut)):
            verdict.breaches[NEEDLESS].append(chat)


def _at(seen):
    return seen.message.versions[-1][0]
