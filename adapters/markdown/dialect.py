"""Where our reading of Markdown differs from CommonMark, and how to write plain text in it."""

import re

BARE_URL = r"https?://[^\s<>`\[\]\\]*[A-Za-z0-9/=]"

LINE_START = (
    r"(?=[>~]|\#{1,6}(?!\S)|[-+*](?!\S)|[-*_=][-*_= \t]*$|(?=[|:-])[|: \t]*-[|: \t-]*$)"
    r"|\d{1,9}(?=[.)](?!\S))"
)
"""From the start of a line up to the character that would make it something other than text."""

_UNFIT = re.compile(r"[\x00\ud800-\udfff]")
_LONE_RETURN = re.compile(r"\r(?!\n)")

_DISGUISES = re.compile(
    rf"""(?=[<\]~*h|\n：，。！？）」”])(?:
      <(?<!\]\(<)(?!https?://[^\s<>]*>)                 # HTML
    | \]:                                               # link definitions, which would vanish
    | ~(?<!~~)(?!~) | (?<=\d)\*+(?=\d)                  # "about" and "times"
    | (?<!\]\()(?<!<)(?P<url>{BARE_URL})
    | (?P<wide>(?:\|[ :]*-[- :]*+){{64}})               # rows are padded to the header's width
    | \n[ \t>]*+(?:(?P<rule>-{{3,}})|=+|--)(?=[ \t\r]*$)  # underlines, which change the line above
    | \n(?:[ \t]*+(?:>|[-+*][ \t]|\d{{1,9}}[.)][ \t])){{16}}[ \t]*+[-+*>\d]  # endless nesting
    | (?P<stop>[：，。！？）」”])(?=\*\*\w)                # bold that ends with a CJK stop
    )""",
    re.VERBOSE | re.MULTILINE,
)

_SPECIAL = re.compile(
    rf"""(?P<url>{BARE_URL};?)
    | (?P<space>^[ \t]|[ \t]$|\r|\A\n|\n\Z|(?<=\n)\n(?=\n)|(?<=\n\n)\n)
    | ^(?:{LINE_START}).
    | [`\[\]] | <(?!\ ) | \\(?![^\W_]) | &(?=\#?\w+;) | ~(?=~) | (?<=~)~
    | (?<!\ )\* | \*(?!\ ) | (?<![^\W_])_ | _(?![^\W_]) | (?<=\ )\#(?=\#*$)""",
    re.VERBOSE | re.MULTILINE,
)


def clean(text: str) -> str:
    """The text, at the same length, without what no platform can take."""
    return _LONE_RETURN.sub("\n", _UNFIT.sub("\ufffd", text))


def disguise(text: str) -> str:
    """A copy of the same length for the parser, in which what we take as text is no syntax."""
    return _DISGUISES.sub(_disguised, "\n" + text)[1:]


def _disguised(match: re.Match[str]) -> str:
    found = match[0]
    if match["url"]:
        return found.replace("_", ",").replace("~", ",")
    if match["wide"]:
        return found.replace("-", ",")
    if match["rule"]:
        return found.replace("-", "_")
    if match["stop"]:
        return "x"
    return "," * len(found) if found[0] == "*" else found[:-1] + ","


def literal(text: str) -> str:
    """Markdown that reads as exactly this plain text."""
    return _SPECIAL.sub(_escaped, text.replace("\r\n", "\n"))


def _escaped(match: re.Match[str]) -> str:
    found = match[0]
    if match["url"]:
        return re.sub(r"\*|&(?=#?\w+;)", r"\\\g<0>", found)
    if match["space"]:
        return f"&#{ord(found)};"
    return f"{found[:-1]}\\{found[-1]}"
