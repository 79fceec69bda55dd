import subprocess
import sys

import pytest

from runtime.local import LoadError, load_object, local_runner


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("my_bot", None)


def test_an_object_is_found_from_the_working_folder(project):
    (project / "my_bot.py").write_text("class bots:\n    first = 7")
    (project / "runtime").mkdir()
    (project / "runtime" / "notes.txt").touch()
    assert load_object("my_bot:bots.first") == 7


@pytest.mark.parametrize(
    ("reference", "source", "complaint"),
    [
        ("my_bot", "", "not of the form module:object"),
        ("my_bot.py:agent", "", "not of the form module:object"),
        ("my_bod:agent", "", "no module 'my_bod' in .* Did you mean 'my_bot'"),
        ("my_bot:agnet", "agent = 1", "my_bot.py has no 'agnet'. Did you mean 'agent'"),
        ("my_bot:agent", "import absent_thing", "'absent_thing' is not installed"),
        ("my_bot:agent", "import smolagents", r"pip install 'threadline\[smolagents\]'"),
        ("my_bot:agent", "\n1 / 0", "failed at .*my_bot.py:2. ZeroDivisionError"),
        ("my_bot:agent", "def (", r"SyntaxError.*my_bot.py, line 1"),
        ("my_bot:agent", "agent = 'text'", "type str is not an agent"),
        ("my_bot:agent", "class agent: ...", "Name an instance"),
        ("my_bot:agent", "def agent(): ...", "must take one argument"),
    ],
)
def test_a_mistake_is_named(project, monkeypatch, reference, source, complaint):
    monkeypatch.setitem(sys.modules, "smolagents", None)
    (project / "my_bot.py").write_text(source)
    with pytest.raises(LoadError, match=complaint):
        local_runner(load_object(reference))


async def test_annotations_need_not_exist_at_run_time(start, project):
    (project / "my_bot.py").write_text("async def agent(turn: Turn) -> Reply:\n    return 'Hi.'")
    world = await start("slack", THREADLINE_AGENT="my_bot:agent", THREADLINE_AGENT_URL=None)
    assert (await world.ask()).text == "Hi."


@pytest.mark.parametrize("own", ["runtime.py", "gateway/__init__.py", "adapters/sql.py"])
def test_a_module_named_like_ours_is_refused_with_the_way_out(project, own):
    (project / own).parent.mkdir(exist_ok=True)
    (project / own).touch()
    with pytest.raises(LoadError, match=f"its own module '{own[:7]}.*Rename.*THREADLINE_AGENT_URL"):
        load_object("my_bot:agent")


def test_a_function_imports_no_framework():
    script = (
        "import sys, runtime.local, runtime.builtin_hooks; runtime.local.local_runner(lambda t: t);"
        "print({'pydantic_ai', 'langgraph', 'agents', 'google.adk', 'regex'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
