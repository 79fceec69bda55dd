"""Replies that are too large to encode, or to keep, in one piece."""

import base64
import random

from gateway.simulators.room import Upload
from tests.support.agent import text
from tests.support.api import frames
from tests.support.samples import file_event, numbered

FILE = Upload('a "large" map.pdf', "application/pdf", random.Random(1).randbytes(2_000_000))


async def test_a_large_file_arrives_whole_in_a_reply(api):
    api.agent.will(text("Here."), file_event(FILE))
    reply = (await api.chat()).json()
    assert reply["result"] == "Here."
    assert [(each["name"], base64.b64decode(each["file_data"])) for each in reply["files"]] == [
        (FILE.name, FILE.data)
    ]


async def test_a_large_file_is_one_frame_of_a_stream(api):
    api.agent.will(text("Here."), file_event(FILE))
    files = [each["value"] for each in frames(await api.agui("hi")) if each["type"] == "CUSTOM"]
    assert files == [file_event(FILE)["value"]]


async def test_a_thread_records_all_of_an_answer_that_took_many_batches(api):
    snapshot = {"type": "STATE_SNAPSHOT", "snapshot": {"step": 1}}
    api.agent.will(text(numbered(2500)), snapshot, text("The end.", pause=1))
    await api.chat(user_id="ann")
    thread = (await api.get("/api/v1/threads/s")).json()
    assert thread["messages"][-1]["content"] == f"{numbered(2500)}\n\nThe end."
