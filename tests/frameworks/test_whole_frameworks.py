"""The frameworks that answer whole, from a webhook to a finished chat message."""

import io
import json

import pytest

from gateway.simulators.room import Upload
from runtime.local import LoadError, load_object, local_runner

pytestmark = pytest.mark.realtime


def code(source):
    return f"Thought: on it.\n<code>\n{source}\n</code>"


async def test_smolagents_remembers_a_conversation_and_keeps_others_out(serve, model, capsys):
    world = await serve("examples.smolagents_agent:agent")
    model.replies = [code("found = weather('Oslo')\nfinal_answer(found)"), code("final_answer(7)")]
    room = await world.ask("How is Oslo?")
    await world.ask("And a number?", room)
    assert [each.text for each in room.answers] == ["sunny in Oslo", "7"]
    earlier = json.dumps(model.requests[1]["messages"][1:])
    assert "How is Oslo?" in earlier
    assert "sunny in Oslo" in earlier
    model.replies = [code("final_answer(found)"), code("final_answer('I do not know')")]
    assert (await world.ask("What did they find?")).text == "I do not know"
    assert "Oslo" not in json.dumps(model.requests[-1]["messages"][1:])
    assert "Oslo" not in capsys.readouterr().out
    assert not local_runner(load_object("examples.smolagents_agent:agent")).reports_tool_calls


async def test_smolagents_sees_and_returns_images(serve, model):
    from PIL import Image

    Image.new("RGB", (3, 2), "red").save(picture := io.BytesIO(), "PNG")
    agent = load_object("examples.smolagents_agent:agent")
    agent.state["drawing"] = Image.new("RGB", (5, 4))
    world = await serve(agent, "telegram")
    model.replies = [code("final_answer(drawing)")]
    room = await world.ask("Draw", files=[Upload("a.png", "image/png", picture.getvalue())])
    assert "data:image/png" in json.dumps(model.requests[0])
    (sent,) = [file for message in room.answers for file in message.files]
    assert Image.open(io.BytesIO(sent.data)).size == (5, 4)


@pytest.fixture
def crewai(model, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    return pytest.importorskip("crewai", reason="CrewAI needs an environment of its own")


@pytest.mark.parametrize("name", ["crew", "writer"])
async def test_crewai_remembers_a_conversation_and_keeps_others_out(crewai, serve, model, name):
    world = await serve(f"examples.crewai_agent:{name}")
    model.replies = ["Hello Ada", "You are Ada", "No idea"]
    room = await world.ask("I am Ada {braces}")
    await world.ask("Who am I?", room)
    assert [each.text for each in room.answers] == ["Hello Ada", "You are Ada"]
    assert "I am Ada {braces}" in json.dumps(model.requests[1])
    assert "Hello Ada" in json.dumps(model.requests[1])
    assert (await world.ask("Who am I?")).text == "No idea"
    assert "Ada" not in json.dumps(model.requests[2])
    assert not local_runner(load_object(f"examples.crewai_agent:{name}")).reports_tool_calls


async def test_a_crew_that_would_never_see_the_message_is_refused(crewai):
    writer = load_object("examples.crewai_agent:writer")
    task = crewai.Task(description="Write about {topic}", expected_output="Text", agent=writer)
    with pytest.raises(LoadError, match=r"must use \{message\}.*topic"):
        local_runner(crewai.Crew(agents=[writer], tasks=[task]))
