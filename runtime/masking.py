"""Hide secrets in what is shown to people. Every pattern takes linear time."""

import re
from typing import overload

from pydantic import JsonValue

MASK = "••••"

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase|code)?|pwd|pin|otp|cvv|cookies?|auth|authorization"
    r"|credentials?|(?:api|access|private|secret|signing|account)_?keys?)$"
    r"|(?:token|secrets?|passwords?)(?:_value)?$"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[-. ]")
_NAME = re.compile(r"""(?<![\w-])([\w-]++)\\?["']?[ \t]*+[:=][ \t]*+""")
_VALUE = re.compile(
    r"""\\"[^"]*+"|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|(?:(?:Bearer|Basic) )?[^\s,;&|<>)}\]]++"""
)
KNOWN_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\r\n\\]*+"
    r"|(?<=Bearer )[\w.~+/=-]{8,}+"
    r"|(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|xox[a-z]-|xapp-|gh[pousr]_|github_pat_|glpat-|AKIA"
    r"|AIza|ya29\.|eyJ)[\w.-]{12,}+"
)
_RUNS = re.compile(r"\$\(|`")
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*+:)[^\s/@]++(?=@)")


@overload
def mask_secrets(value: str) -> str: ...
@overload
def mask_secrets(value: JsonValue) -> JsonValue: ...
def mask_secrets(value: JsonValue) -> JsonValue:
    """Mask what is named like a secret, and what looks like a well-known kind of one."""
    if isinstance(value, dict):
        return {
            key: MASK if is_secret_name(key) else mask_secrets(each) for key, each in value.items()
        }
    if isinstance(value, list):
        return [mask_secrets(each) for each in value]
    if isinstance(value, str):
        return _mask_named(_URL_PASSWORD.sub(rf"\1{MASK}", KNOWN_SECRET.sub(MASK, value)))
    return value


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(_WORD_BREAK.sub("_", name).lower()))


def _mask_named(text: str) -> str:
    pieces, done = [], 0
    for name in _NAME.finditer(text):
        if name.start() < done or not is_secret_name(name[1]):
            continue
        if value := _VALUE.match(text, name.end()):
            quote = value[0][0] if value[0][0] in "\"'" else ""
            # An approver must see what a shell would run.
            shown = value[0] if _RUNS.search(value[0]) else quote + MASK + quote
            pieces += [text[done : name.end()], shown]
            done = value.end()
    return "".join([*pieces, text[done:]])
