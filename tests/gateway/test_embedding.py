import asyncio
import re
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.agent import ScriptedAgent


@pytest.mark.realtime
async def test_the_manuals_example_runs_against_the_configured_agent(tmp_path):
    manual = await asyncio.to_thread((Path(__file__).parents[2] / "docs/frameworks.md").read_text)
    example = re.search(r"```python\n(from gateway import AgentRequestText.*?)```", manual, re.S)[1]
    program = (
        f"import asyncio\nasync def main():\n{textwrap.indent(example, ' ')}asyncio.run(main())"
    )
    async with ScriptedAgent() as agent:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", program),
            cwd=tmp_path,
            env={"THREADLINE_AGENT_URL": agent.url},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        printed, errors = await process.communicate()
    assert (errors, printed.decode().splitlines()[-1]) == (b"", "You said: And again")
    assert len(agent.runs[1]["messages"]) == 3
