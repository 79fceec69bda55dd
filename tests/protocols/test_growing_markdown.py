import io
import random
import re

import pytest
from rich.console import Console

from gateway.terminal.markdown import GrowingMarkdown

SAMPLE = """# Title

Some **bold** text, a [link](https://example.com/a), List<String> and ![alt](https://example.com/i).

1. one
2. two
   - inner

```python
def f():

    return 1
```

| a | b |
|---|---|
| 1 | 2 |

> quoted

---

[1]: https://example.com/source
"""
WORDS = [f"w{number}x" for number in range(3000)]
LONG = {
    "code": "```\n" + "\n".join(WORDS) + "\n```\n\nend",
    "list": "".join(f"- {word}\n" for word in WORDS),
    "table": "| h |\n|---|\n" + "".join(f"| {word} |\n" for word in WORDS[:1500]),
    "lines": "\n".join(WORDS),
    "one line": " ".join(WORDS),
    "one line of code": "```\n" + " ".join(WORDS) + "\n```",
}


def plain(lines):
    return "".join("".join(segment.text for segment in line) + "\n" for line in lines)


def drawn(source, size):
    """All that is printed, and the longest draft on the way."""
    markdown, lines, longest = GrowingMarkdown(Console(file=io.StringIO(), width=60)), [], 0
    while source:
        count = size()
        markdown.add(source[:count])
        source = source[count:]
        lines += markdown.settled()
        longest = max(longest, len(re.findall(r"w\d+x", plain(markdown.draft()))))
    return plain(lines + markdown.settled(final=True)), longest


@pytest.mark.parametrize("seed", range(5))
def test_an_answer_looks_the_same_however_it_arrives(seed):
    chance = random.Random(seed)
    whole, _ = drawn(SAMPLE, lambda: len(SAMPLE))
    assert drawn(SAMPLE, lambda: chance.randint(1, 12))[0] == whole
    assert "**" not in whole and "```" not in whole
    for kept in ("List<String>", "example.com/a", "example.com/i", "example.com/source"):
        assert kept in whole


@pytest.mark.parametrize("kind", LONG)
def test_a_long_block_is_printed_whole_and_never_drawn_again_whole(kind):
    printed, longest = drawn(LONG[kind], lambda: 1700)
    assert re.findall(r"w\d+x", printed) == re.findall(r"w\d+x", LONG[kind])
    assert longest < 1000 and "```" not in printed


def test_entities_do_not_become_controls():
    printed, _ = drawn("a&#27;[2J&#x9b;&#x202e;&#12;&#13;b\x1b[2J", lambda: 100)
    assert printed.strip().isprintable()
