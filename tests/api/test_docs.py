"""Each example in docs/api.md prints what the block after it shows, where … stands for anything."""

import asyncio
import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.agent import approval, text
from tests.support.api import TOKEN

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text()
EXAMPLES = re.findall(r"(?s)```(sh|python)\n(.*?)```\n```text\n(.*?)```", PAGE)


def script(run):
    if run.get("resume"):
        return text("Deleted.")
    return approval() if run.text == "Delete my files" else text(f"You said: {run.text}")


@pytest.mark.realtime
async def test_the_examples_run_in_order(open_api, tmp_path):
    assert len(EXAMPLES) == len(re.findall(r"```(?:sh|python)", PAGE)) > 0
    api = await open_api("telegram")
    api.agent.script = script
    room = await api.world.ask("hi")
    told = api.agent.runs[0]["forwardedProps"]["threadline"]
    environment = {
        "PATH": os.environ["PATH"],
        "URL": api.world.url,
        "TOKEN": TOKEN,
        "ACCOUNT": told["account"],
        "CONVERSATION": told["conversationId"],
    }
    for language, code, shown in EXAMPLES:
        program = ("sh", "-ec") if language == "sh" else (sys.executable, "-c")
        process = await asyncio.create_subprocess_exec(
            *program, code, env=environment, cwd=tmp_path, stdout=asyncio.subprocess.PIPE
        )
        printed = (await process.communicate())[0].decode().replace("\n", "")
        pattern = ".*".join(map(re.escape, shown.replace("\n", "").split("…")))
        assert re.fullmatch(pattern, printed) and not process.returncode, (code, printed)
    await api.world.settle()
    assert room.answers[-1].text == "Build 42 passed."
