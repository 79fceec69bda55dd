"""Inputs that several suites share."""

import base64
import re

from gateway.simulators.room import Upload

PNG = Upload(
    "dot.png",
    "image/png",
    base64.b64decode(
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
    ),
)
PDF = Upload("report.pdf", "application/pdf", b"%PDF-1.4\nquarterly figures\n%%EOF\n")


def file_event(upload):
    data = base64.b64encode(upload.data).decode()
    value = {"name": upload.name, "mimeType": upload.mime_type, "data": data}
    return {"type": "CUSTOM", "name": "threadline.file", "value": value}


def numbered(count, start=0):
    """Words that can each be found again: w0x w1x ..."""
    return " ".join(f"w{number}x" for number in range(start, start + count))


def numbered_in(text):
    return re.findall(r"\bw\d+x\b", text)


def long_answer(characters):
    """Prose, code, tables, lists and emoji, with numbered words throughout."""
    blocks, size, counter = [], 0, iter(range(10**9))

    def words(count):
        return " ".join(f"w{next(counter)}x" for _ in range(count))

    while size < characters:
        rows = "\n".join(f"| {words(1)} | {words(2)} 🦜 |" for _ in range(12))
        prose = f"{words(60)} **{words(3)}** 👩‍🔬 ñandú 漢字 `{words(1)}` {words(40)}."
        code = "\n".join(f"if a < b: print('{words(2)}')" for _ in range(30))
        items = "\n".join(f"- {words(6)}" for _ in range(5))
        blocks += [f"| Name | Value |\n|---|---|\n{rows}", prose, f"```python\n{code}\n```", items]
        size += sum(map(len, blocks[-4:]))
    return "\n\n".join(blocks)
