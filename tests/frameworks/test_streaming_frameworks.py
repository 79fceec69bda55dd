"""Each streaming framework's example, from a webhook to a finished chat message."""

import asyncio
import importlib
import operator
import re
import uuid
from typing import Annotated

import pytest
from pydantic import BaseModel

from gateway import analyze_attachments
from gateway.simulators.room import Upload
from runtime.local import local_runner
from runtime.local.turn import Turn
from tests.frameworks.direct import answer, say, service_of
from tests.support.frameworks import Seen, _langchain_model
from tests.support.prompts import choose

pytestmark = pytest.mark.realtime

PICTURE = Upload("cat.png", "image/png", b"\x89PNG not really")


def _adk_model(script):
    from google.adk.models import BaseLlm, LlmResponse
    from google.genai import types

    def read(contents):
        seen = Seen()
        for content in contents:
            text = "".join(part.text or "" for part in content.parts)
            if text:
                (seen.questions if content.role == "user" else seen.answers).append(text)
            for part in content.parts:
                seen.images += [part.inline_data.data] if part.inline_data else []
                seen.calls += bool(part.function_call)
                seen.after_tool = bool(part.function_response)
                if seen.after_tool:
                    values = part.function_response.response.values()
                    seen.results.append(" ".join(map(str, values)))
        return seen

    def said(*parts, **more):
        return LlmResponse(content=types.Content(role="model", parts=list(parts)), **more)

    class Model(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            replies = script.replies
            reply = replies.pop(0) if replies else script.respond(read(llm_request.contents))
            if isinstance(reply, str):
                for piece in (reply[:5], reply[5:]):
                    yield said(types.Part(text=piece), partial=True)
                yield said(types.Part(text=reply))
            else:
                calls = [types.FunctionCall(id=uuid.uuid4().hex, name=n, args=a) for n, a in reply]
                yield said(*(types.Part(function_call=call) for call in calls))

    return Model(model="scripted")


@pytest.fixture(params=["pydantic_ai", "langgraph", "openai", "adk"])
def example(request, model, monkeypatch):
    if request.param == "langgraph":
        scripted = _langchain_model(model)
        monkeypatch.setattr("langchain.agents.factory.init_chat_model", lambda *_, **__: scripted)
    module = importlib.import_module(f"examples.{request.param}_agent")
    if request.param == "pydantic_ai":
        from pydantic_ai.models.openai import OpenAIChatModel

        module.agent.model = OpenAIChatModel("scripted")
    if request.param == "adk":
        module.agent.model = _adk_model(model)
    if request.param == "openai":
        from agents import OpenAIChatCompletionsModel, set_tracing_disabled
        from openai import AsyncOpenAI

        set_tracing_disabled(True)
        module.agent.model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=model.url))
    return module


@pytest.fixture
async def world(example, serve):
    return await serve(f"{example.__name__}:agent")


async def test_it_shows_tools_sees_images_and_remembers_across_a_restart(world, model):
    room = await world.ask("What is the weather?")
    assert room.text == "The tool said: sunny in Oslo"
    tasks = room.answers[0].tasks.values()
    assert [(task.title, task.status) for task in tasks] == [("weather", "done")]
    await world.ask("Look", room, files=[PICTURE])
    await world.stop()
    await world.start()
    await world.ask("And now?", room)
    assert room.answers[-1].text == "Questions: 3. Images: 1. Last: And now?"
    seen = model.seen[-1]
    assert (seen.images, seen.results) == ([PICTURE.data], ["sunny in Oslo"])
    assert seen.answers == [each.text for each in room.answers[:2]]
    assert (await world.ask("Hi")).text == "Questions: 1. Images: 0. Last: Hi"


async def test_an_approval_outlasts_a_restart_and_a_denial_runs_nothing(world, example, model):
    room = await world.ask("delete it")
    assert "delete_files" in room.answers[-1].text
    assert "drafts" in room.answers[-1].text
    assert "adk_" not in repr(room.answers)
    await choose(world, room, "Deny")
    assert room.answers[-1].text.startswith("The tool said")
    await world.ask("delete it", room)
    await world.ask("never mind", room)
    assert room.answers[-1].text.endswith("Last: never mind")
    await world.ask("delete it", room)
    await world.stop()
    await world.start()
    assert example.folders == {"drafts", "notes"}
    await choose(world, room, "Approve")
    assert example.folders == {"notes"}
    assert room.answers[-1].text == "The tool said: drafts deleted"
    await world.ask("Thanks", room)
    assert room.answers[-1].text == "Questions: 5. Images: 0. Last: Thanks"
    assert model.seen[-1].results[-1] == "drafts deleted"


async def test_two_calls_are_decided_apart(world, example):
    room = await world.ask("delete both")
    for folder, label in (("drafts", "Deny"), ("notes", "Approve")):
        prompt = next(each for each in room.answers if each.buttons and folder in each.text)
        await choose(world, room, label, prompt)
    assert example.folders == {"drafts"}
    assert room.answers[-1].text.startswith("The tool said")


async def test_a_tool_knows_the_caller_and_is_cancelled_by_a_stop(example, serve, model):
    started, cancelled, callers = asyncio.Event(), asyncio.Event(), []

    async def weather(city: str) -> str:
        """Tell the weather."""
        callers.append(Turn.current().caller.user_id)
        started.set()
        try:
            await asyncio.sleep(100)
        finally:
            cancelled.set()

    world = await serve(_with_tool(example, weather, model), "telegram")
    room = world.sim.room()
    await world.sim.say(room, "weather?")
    await asyncio.wait_for(started.wait(), 30)
    await world.ask("/stop", room)
    await asyncio.wait_for(cancelled.wait(), 30)
    await world.ask("Hi", room)
    assert room.answers[-1].text.endswith("Last: Hi")
    assert callers == [room.person.id]


def _with_tool(example, tool, model):
    match example.__name__.removeprefix("examples."):
        case "pydantic_ai_agent":
            return example.Agent(example.agent.model, tools=[tool])
        case "langgraph_agent":
            return example.create_agent(_langchain_model(model), [tool])
        case "openai_agent":
            return example.agent.clone(tools=[example.function_tool(tool)])
        case "adk_agent":
            return example.agent.clone({"tools": [tool]})


async def test_only_a_runner_that_sees_every_action_says_so(example):
    reports = local_runner(example.agent).reports_tool_calls
    assert reports == ("langgraph" not in example.__name__)


@pytest.mark.parametrize("example", ["pydantic_ai", "openai", "adk"], indirect=True)
async def test_the_model_is_offered_analyze_attachments(example, serve, model):
    toml = f"[hooks.multimodal]\nbase_url = '{model.url}'\nmodel = 'small'"
    world = await serve(example.agent, toml=toml)
    room = await world.ask("Look", files=[PICTURE])
    assert "Questions: 1. Images: 0." in room.answers[0].text
    ids = re.findall(r"- (\w+): cat.png", model.seen[-1].questions[-1])
    model.replies = [[("analyze_attachments", {"attachment_ids": ids, "prompt": "Colour?"})]]
    await world.ask("Which colour?", room)
    assert room.answers[-1].text == "The tool said: Questions: 1. Images: 1. Last: Colour?"


@pytest.mark.parametrize("example", ["langgraph"], indirect=True)
async def test_a_graph_may_list_analyze_attachments(example, serve, model):
    from langchain_core.tools import tool

    async def weather(city: str) -> str:
        """Tell the weather in the picture."""
        ids = re.findall(r"- (\w+): cat.png", Turn.current().text)
        return await tool(analyze_attachments).ainvoke({"attachment_ids": ids, "prompt": city})

    toml = f"[hooks.multimodal]\nbase_url = '{model.url}'\nmodel = 'small'"
    world = await serve(_with_tool(example, weather, model), toml=toml)
    model.replies = ["A cat"]
    room = await world.ask("weather?", files=[PICTURE])
    assert room.text == "The tool said: Questions: 1. Images: 1. Last: Oslo"


@pytest.mark.parametrize("example", ["pydantic_ai", "openai"], indirect=True)
async def test_structured_output_is_shown_and_returned(example, model):
    class Order(BaseModel):
        number: int

    if "openai" in example.__name__:
        agent, model.replies = example.agent.clone(output_type=Order), ['{"number": 7}']
    else:
        agent = example.Agent(example.agent.model, output_type=Order)
        model.replies = [[("final_result", {"number": 7})]]
    service = service_of(agent)
    reply = await say(service)
    assert (reply.text, reply.result) == ('```json\n{\n  "number": 7\n}\n```', {"number": 7})


@pytest.mark.parametrize("example", ["pydantic_ai"], indirect=True)
async def test_pydantic_ai_state_lasts_and_a_private_tool_is_not_vouched_for(example):
    from pydantic_ai import RunContext
    from pydantic_ai.ui import StateDeps

    class Counter(BaseModel):
        count: int = 0

    agent = example.Agent(example.agent.model, deps_type=StateDeps[Counter])

    @agent.tool(ui_visibility="private")
    async def weather(context: RunContext[StateDeps[Counter]], city: str) -> int:
        context.deps.state.count += 1
        return context.deps.state.count

    service = service_of(agent)
    await say(service, "weather")
    assert (await say(service, "weather")).text == "The tool said: 2"
    assert not service.agent().runner.reports_tool_calls


@pytest.mark.parametrize("own_checkpointer", [False, True])
async def test_a_graph_of_plain_nodes_keeps_its_state_once(model, own_checkpointer):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import interrupt

    class State(MessagesState):
        total: Annotated[int, operator.add]

    def count(state):
        interrupt("Count?")
        return {"total": 1, "messages": [("ai", f"{state['total']}, {len(state['messages'])}")]}

    graph = StateGraph(State).add_node(count).add_edge(START, "count")
    service = service_of(graph.compile(InMemorySaver()) if own_checkpointer else graph)
    for expected in ("0, 1", "1, 3", "2, 5"):
        await say(service)
        assert (await answer(service, "approved")).text == expected
