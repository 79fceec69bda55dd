"""Text as mail encodes it."""

import re
from email.errors import HeaderParseError
from email.header import decode_header

# Labels that mailers use, for which Python has another name or only a narrower codec.
_CHARSETS = {
    "gb2312": "gb18030",
    "iso-8859-1": "cp1252",
    "iso-8859-8-i": "iso-8859-8",
    "ks_c_5601-1987": "cp949",
    "us-ascii": "utf-8",
    "windows-874": "cp874",
    "x-gbk": "gb18030",
    "x-sjis": "cp932",
    # Python's own codecs, which are no charsets and take quadratic time.
    "idna": "utf-8",
    "punycode": "utf-8",
}
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENCODED_WORDS = re.compile(r"(?:=\?[\w.:*-]+\?[bqBQ]\?[!->@-~]*\?=(?:\s+(?==\?))?)+", re.ASCII)


def body_text(data: bytes, charset: str) -> str:
    """Gmail may have converted a body to UTF-8 and left its label as it was."""
    # UTF-16 and the ISO-2022 charsets pass for UTF-8, but for these bytes.
    if b"\0" not in data and b"\x1b" not in data:
        try:
            return data.decode()
        except UnicodeDecodeError:
            pass
    return _decode(data, charset)


def header_text(value: str) -> str:
    """One line, with its encoded words decoded."""
    return one_line(_ENCODED_WORDS.sub(_decode_words, value))


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split())


def _decode_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(
        piece if isinstance(piece, str) else _decode(piece, charset or "")
        for piece, charset in pieces
    )


def _decode(data: bytes, charset: str) -> str:
    try:
        text = data.decode(_CHARSETS.get(charset.lower(), charset), "replace")
    except LookupError, ValueError:
        return data.decode(errors="replace")
    return _SURROGATE.sub("\ufffd", text)
