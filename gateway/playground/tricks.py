"""The demo agent's script: it quotes the user, then shows the trick that the message names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from uuid import uuid4

from adapters.markdown import literal
from gateway.playground.steps import Steps, call, interrupt, result, say, use_tool
from runtime.dialects.schemas import APPROVAL
from runtime.events import file_event
from runtime.files import to_base64
from runtime.messages import Json, file_name, inline_media, text_of

# What the gateway adds to a message: its speaker and what others said before it, and notes after.
_ADDED = re.compile(
    r"\A(?:\[From .*\]\n)?(?:\[.*:\]\n(?:>.*\n)+\n)*"
    r"|(?m:^\[(?:Also sent:|(?:The|An) attachment) .*\]$)"
)
# In a longer message, a word such as "long" or "fail" asks for no trick.
_MOST_WORDS = 6

_MARKDOWN = """\
## One answer, eight dialects

The agent writes **Markdown** once, and each platform gets the *best form* that it can show.

| Platform | Streams by |
|---|---|
| Slack | native stream |
| Telegram | drafts |
| Webex | edits |

```python
async for event in agent.run(question):
    await chat.show(event)
```

1. Splits fall between blocks.
2. A mention such as `@channel` pings nobody.
3. A [link](https://example.com/) stays a link.
"""
_SECTION = """\
### Part {0} of 24

Every platform limits the length of a message, and each counts in its own way. Threadline splits \
a long answer between blocks where it can, then between lines, then between words. A code fence \
or a table that is cut in two is opened again in the next message. Whatever the length, the \
finished chat holds every word once, in order. Press stop while this is being written, and the \
agent's stream is closed, and the text that has arrived so far stays where it is.

- **Before** part {0}, nothing was lost.
- **After** it, nothing is repeated.

"""
_FORM: Json = {
    "type": "object",
    "properties": {
        "city": {"type": "string", "title": "City"},
        "nights": {"type": "integer", "title": "Nights", "minimum": 1, "default": 2},
        "room": {"type": "string", "title": "Room", "enum": ["Single", "Double", "Suite"]},
    },
    "required": ["city", "room"],
}


def _markdown() -> Steps:
    yield from say(_MARKDOWN)


def _look_up() -> Steps:
    yield from use_tool("find_city", {"name": "Lisbon"}, "38.72 N, 9.14 W")


def _tool() -> Steps:
    yield from use_tool("get_weather", {"latitude": 38.72, "longitude": -9.14}, "21°C, clear")
    yield from say("By my two pretend tools, it is **21°C** and clear in Lisbon.")


def _approval() -> Steps:
    call_id = uuid4().hex
    yield from say("I need your permission for this one.")
    yield from call(call_id, "deploy_service", {"service": "checkout", "version": "2.4.1"})
    yield interrupt(
        id=f"approval-{call_id}", reason="tool_call", toolCallId=call_id, responseSchema=APPROVAL
    )


def _form() -> Steps:
    yield interrupt(
        id=f"form-{uuid4().hex}",
        reason="input_required",
        message="Where shall I book your pretend hotel?",
        responseSchema=_FORM,
    )


def _file() -> Steps:
    yield from say("Here is the forecast as a file.")
    data = to_base64(b"city,celsius\nLisbon,21\nOslo,4\nNairobi,26\n")
    event = file_event("forecast.csv", "text/csv", data)
    yield event.model_dump(mode="json", by_alias=True, exclude_none=True)


def _long() -> Steps:
    yield from say("".join(map(_SECTION.format, range(1, 25))))


def _failure() -> Steps:
    yield from say("I will now fail on purpose, in the middle of a")
    yield {"type": "RUN_ERROR", "message": "the demo agent failed on purpose"}


@dataclass(frozen=True, slots=True)
class Trick:
    word: str
    pattern: str
    """The words that ask for it."""
    suggestion: str
    steps: Callable[[], Steps]
    before: Callable[[], Steps] | None = None
    """Comes before the quotation, since some platforms show progress only until the first word."""


TRICKS = (
    Trick("markdown", "markdown|code|table|list", "Show Markdown", _markdown),
    Trick("tool", "tools?|weather", "Call a tool", _tool, before=_look_up),
    Trick("approval", "approval|deploy", "Ask for approval", _approval),
    Trick("form", "form", "Send a form", _form),
    Trick("file", "file", "Send a file", _file),
    Trick("long", "long", "Long answer", _long),
    Trick("fail", "fail|failure", "Fail", _failure),
)


def answer(run: Json) -> Steps:
    """The steps that answer one `RunAgentInput`."""
    for entry in run.get("resume", ()):
        yield from _resume(entry)
    # Every reply begins with text, so a user's message is last only while it is unanswered.
    if run["messages"][-1]["role"] == "user":
        yield from _reply(run["messages"][-1])


def _reply(message: Json) -> Steps:
    text = _ADDED.sub("", text_of(message)).strip()
    files = [f"- {_describe(part)}" for part in inline_media(message)]
    trick = None if files else _named_in(text)
    yield 0.5
    if trick and trick.before:
        yield from trick.before()
    if text:
        yield from say(f"You said: “{literal(text)}”")
    if files:
        yield from say("\n".join(["I got these attachments:", "", *files]))
    elif trick:
        yield from trick.steps()
    else:
        words = ", ".join(f"**{trick.word}**" for trick in TRICKS)
        yield from say(
            "I am a scripted demo agent, with no model behind me. "
            f"Send me an attachment, or one of these words: {words}."
        )


def _named_in(text: str) -> Trick | None:
    if len(text.split()) > _MOST_WORDS:
        return None
    return next((each for each in TRICKS if re.search(rf"(?i)\b({each.pattern})\b", text)), None)


def _describe(part: Json) -> str:
    source = part["source"]
    size = len(source["value"].rstrip("=")) * 3 // 4
    return literal(f"{file_name(part)} ({source['mimeType']}, {size:,} bytes)")


def _resume(entry: Json) -> Steps:
    kind, _, call_id = entry["interruptId"].partition("-")
    payload = entry.get("payload") or {}
    if kind == "approval" and payload.get("approved"):
        yield 1.0
        yield result(call_id, "deployed")
        yield from say("You approved, so I pretended to deploy **checkout 2.4.1**.")
    elif kind == "approval":
        yield result(call_id, "denied")
        yield from say("That was not approved, so I deployed nothing.")
    elif payload:
        values = [literal(f"{name}: {value}") for name, value in payload.items()]
        yield from say("\n- ".join(["I pretended to book this:\n", *values]))
    else:
        yield from say("The form was not filled in, so I booked nothing.")
