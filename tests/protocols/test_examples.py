import ast
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/mcp-and-a2a.md").read_text()
EXAMPLES = dict(zip(("mcp", "a2a"), re.findall(r"```python\n(.*?)```", PAGE, re.S), strict=True))


@pytest.mark.realtime
@pytest.mark.parametrize("name", EXAMPLES)
async def test_the_example_prints_the_answer(start, name, capsys, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    world = await start(THREADLINE_API_TOKEN="change-me")
    source = EXAMPLES[name].replace("http://localhost:8000", world.url)
    source = source.replace("asyncio.run(main())", "await main()")
    await eval(compile(source, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    assert capsys.readouterr().out.strip() == "You said: Hello"
