"""Tell what the sender wrote from the history that their mail program quoted.

Patterns see only the start of a line, and each line only a few times.
"""

import itertools
import re
from dataclasses import dataclass

_LOOKED_AT = 300
# How much of a quoted passage is kept as context, where the agent has already seen it.
_CONTEXT = 1000

_FORWARD = re.compile(
    r"(-+ ?|begin |anfang der |début du |inicio del )(forwarded message|weitergeleitete"
    r"|message (transféré|réexpédié)|mensaje reenviado|messaggio inoltrato|mensagem encaminhada)",
    re.IGNORECASE,
)
_WROTE = re.compile(
    r"\b(wrote|writes|schrieb|écrit|escribió|scritto|escreveu|schreef|skrev|kirjoitti|napisał"
    r"|пишет|писал)|写道|@",
    re.IGNORECASE,
)
_DATED = re.compile(r"(On|Am|Le|El|Il|Em|Op|Den) .*\d")
_FROM_FIELD = re.compile(r"\*?(From|Von|De|Da|Van|Från|Fra|Od|От|发件人|差出人) ?[:：]")
_FIELD = re.compile(r"\*?\w[\w ]{0,15}[:：]")
_RULE = re.compile(r"[-_]{4,}")
# Answers typed into Outlook's quotation have no mark, so only their announcement shows them.
_POINTS_BELOW = re.compile(r"\b(below|in-?line|in red|unten|ci-dessous|abajo)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """Begins with the sender's own first line, if there is one."""
    quote: str = ""


@dataclass(slots=True)
class _Passage:
    quoted: bool
    lines: list[str]
    attribution: str = ""


def read_reply(body: str, known: bool, parties: tuple[str, ...]) -> Reply:
    """`known` says that the agent holds the thread's history, which is between `parties`."""
    lines = [line.rstrip() for line in body.splitlines()]
    end, is_history = _end_of_own_part(lines, parties)
    lines, rest = lines[:end], lines[end:]
    if known and is_history and not any(_POINTS_BELOW.search(line) for line in lines):
        rest = []
    passages = _passages(lines)
    quote = _drop_history(passages) if known and not rest else ""
    if passages and passages[0].quoted:
        opening = passages.pop(0)
        if known or sum(map(len, opening.lines)) <= _CONTEXT:
            quote = _write(opening, known, marked=False)
        else:
            # A `quote` is only an excerpt, and the agent has not seen this yet.
            passages.append(opening)
    written = [_write(passage, known and not rest) for passage in passages]
    return Reply("\n\n".join([*written, "\n".join(rest).lstrip()]).strip(), quote)


def _end_of_own_part(lines: list[str], parties: tuple[str, ...]) -> tuple[int, bool]:
    """Where another mail begins without `>` marks, and whether it is one of this thread."""
    for number, whole in enumerate(lines):
        line = whole[:_LOOKED_AT].lstrip()
        if _FORWARD.match(line):
            return number, False
        if not _FROM_FIELD.match(line):
            continue
        fields = [each[:_LOOKED_AT] for each in lines[number + 1 : number + 5]]
        if sum(bool(_FIELD.match(each)) for each in fields) >= 2:
            is_history = "@" not in line or any(party in line.lower() for party in parties)
            while number and (not lines[number - 1] or _RULE.match(lines[number - 1])):
                number -= 1
            return number, is_history
    return len(lines), False


def _passages(lines: list[str]) -> list[_Passage]:
    """Quoted and own passages in turn, none of them blank."""
    passages: list[_Passage] = []
    for quoted, group in itertools.groupby(lines, key=lambda line: line.startswith(">")):
        passage = _Passage(quoted, list(group))
        if quoted and passages and not passages[-1].quoted:
            passage.attribution = _take_attribution(passages[-1].lines)
            if not any(passages[-1].lines):
                passages.pop()
        if quoted and passages and passages[-1].quoted:
            passages[-1].lines += filter(None, [passage.attribution, *passage.lines])
        else:
            passages.append(passage)
    return [passage for passage in passages if any(passage.lines)]


def _take_attribution(lines: list[str]) -> str:
    """Remove "On Monday, Ilka wrote:" from the end of `lines`, even if it is wrapped."""
    while lines and not lines[-1]:
        lines.pop()
    last = lines[-1] if lines else ""
    if len(last) > _LOOKED_AT or not last.endswith((":", "：")):
        return ""
    wrapped = len(lines) > 1 and not _DATED.match(last) and _DATED.match(lines[-2][:_LOOKED_AT])
    count = 2 if wrapped else 1
    attribution = " ".join(lines[-count:])
    if not (_WROTE.search(attribution) and re.search(r"[\d@]", attribution)):
        return ""
    del lines[-count:]
    return attribution


def _drop_history(passages: list[_Passage]) -> str:
    """Remove the quotation that ends the mail. Return it if the sender may have pasted it."""
    signed = len(passages) > 1 and next(filter(None, passages[-1].lines)) == "--"
    last = -2 if signed else -1
    if not passages or not passages[last].quoted:
        return ""
    history = passages.pop(last)
    return "" if history.attribution else _write(history, shorten=False, marked=False)


def _write(passage: _Passage, shorten: bool, marked: bool = True) -> str:
    text = "\n".join(passage.lines).strip("\n")
    if not passage.quoted:
        return text
    if shorten and len(text) > _CONTEXT:
        text = f"> …{text[-_CONTEXT:]}"
    if not marked:
        return re.sub(r"(?m)^> ?", "", text).strip()
    return f"{passage.attribution}\n{text}".lstrip()
