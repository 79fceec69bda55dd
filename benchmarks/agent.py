"""An AG-UI agent that writes numbered words of Markdown at a steady pace, at little cost."""

import asyncio
import json
import re
import time
from contextlib import asynccontextmanager
from functools import cache

from aiohttp import web

WORD = re.compile(r"[a-z]+(\d+)")
_STEMS = ("a", "the", "of", "word", "in", "and", "reply", "to", "is")
_STYLES = {12: "**{}", 14: "{}**", 24: "{}.", 31: "`{}`", 49: "{}."}
_BREAKS = {0: "\n\n", 50: "\n\n- ", 60: "\n- ", 70: "\n- "}


def _delta(number):
    """Every 80 words are a paragraph of 50, with bold text and code, and a list of three items."""
    word = _STYLES.get(number % 80, "{}").format(f"{_STEMS[number % len(_STEMS)]}{number}")
    return _BREAKS.get(number % 80, " ") + word if number else word


def _frame(kind, **fields):
    return f"data: {json.dumps({'type': kind, **fields}, separators=(',', ':'))}\n\n".encode()


@cache
def _word_frame(number):
    return _frame("TEXT_MESSAGE_CONTENT", messageId="answer", delta=_delta(number))


class Agent:
    def __init__(self):
        self.url = ""
        self.written = {}
        """For each question's number, when each word of its answer was sent."""

    def question(self, words, pace):
        number = len(self.written)
        self.written[number] = []
        return number, f"question {number} wants {words} words at {pace}"

    async def _run(self, request):
        run = await request.json()
        asked = re.search(r"question (\d+) wants (\d+) words at (\d+)", str(run["messages"][-1]))
        number, words, pace = map(int, asked.groups())
        ids = {"threadId": run["threadId"], "runId": run["runId"]}
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        try:
            await response.write(_frame("RUN_STARTED", **ids))
            await response.write(_frame("TEXT_MESSAGE_START", messageId="answer", role="assistant"))
            started, written = time.time(), self.written[number]
            for word in range(words):
                await asyncio.sleep(started + word / pace - time.time())
                written.append(time.time())
                await response.write(_word_frame(word))
            await response.write(_frame("TEXT_MESSAGE_END", messageId="answer"))
            await response.write(_frame("RUN_FINISHED", **ids))
        except ConnectionError:
            pass  # The gateway gave up, which shows as an answer that is not whole.
        return response

    @asynccontextmanager
    async def serving(self):
        server = web.ServerRunner(web.Server(self._run, access_log=None), shutdown_timeout=0.1)
        await server.setup()
        await web.TCPSite(server, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{server.addresses[0][1]}/"
        try:
            yield self
        finally:
            await server.cleanup()
