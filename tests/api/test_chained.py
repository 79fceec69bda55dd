"""One Threadline, on a chat platform, has another as its agent."""

import pytest

from gateway import Agent, AgentService, Runtime, remote_runner
from runtime.files import FILE_EVENT
from tests.support.agent import approval, form, text
from tests.support.api import LATER, TOKEN
from tests.support.clock import until
from tests.support.prompts import approved, choose, decisions, prompt_in

PATHS = {"agui": "/api/v1/agui", "caipe": "", "agent-kernel": ""}


@pytest.fixture(params=PATHS)
async def chain(request, api, start):
    outer = await start(
        "telegram",
        THREADLINE_AGENT_URL=api.world.url + PATHS[request.param],
        THREADLINE_AGENT_PROTOCOL=request.param,
        THREADLINE_AGENT_TOKEN=TOKEN,
    )
    await outer.gateway.services.chat.agent().runner.check()
    return outer, api.agent


async def test_a_conversation_with_approvals_passes_through(chain):
    outer, agent = chain
    room = await outer.ask("one")
    assert room.text == "You said: one"
    for label in ("Approve", "Deny"):
        agent.will(approval("delete_files", {"path": "/tmp/x"}))
        await outer.ask("clean up", room)
        prompt = prompt_in(room)
        assert "delete_files" in prompt.text and "/tmp/x" in prompt.text
        agent.will(text(f"Heard {label}."))
        await choose(outer, room, label, prompt)
        assert room.answers[-1].text == f"Heard {label}."
    assert [approved(run) for run in agent.runs] == [[], [], [True], [], [False]]
    said = [each["content"] for each in agent.runs[-1]["messages"] if each["role"] == "user"]
    assert said == ["one", "clean up", "clean up"]


async def test_a_new_message_cancels_the_approval_and_is_answered(chain):
    outer, agent = chain
    agent.will(approval())
    room = await outer.ask("clean up")
    await outer.ask("something else", room)
    assert room.answers[-1].text.endswith("You said: something else")
    assert not any(any(approved(run)) for run in agent.runs)


async def test_a_form_passes_through(chain):
    outer, agent = chain
    agent.will(form({"size": {"type": "integer", "enum": [10, 20]}}, ["size"]))
    room = await outer.ask("order")
    await choose(outer, room, "20")
    assert [decisions(run) for run in agent.runs] == [[], [("resolved", {"size": 20})]]


async def test_the_agents_file_passes_through(chain):
    outer, agent = chain
    file = {"name": "a.txt", "mimeType": "text/plain", "data": "aGk="}
    agent.will({"type": "CUSTOM", "name": FILE_EVENT, "value": file})
    room = await outer.ask("a file, please")
    assert [file.data for each in room.answers for file in each.files] == [b"hi"]


async def test_files_and_output_come_back_from_a_polled_reply(api):
    file = {"name": "a.txt", "mimeType": "text/plain", "data": "aGk="}
    api.agent.will(
        text("Here."),
        {"type": "CUSTOM", "name": FILE_EVENT, "value": file},
        {"type": "RUN_FINISHED", "result": {"pages": 1}},
    )
    # Asked for a stream, Threadline gives one, so this client asks to poll.
    runner = remote_runner("agent-kernel", api.world.url, token=TOKEN, headers=LATER)
    reply = await AgentService(Runtime([Agent("far", runner)])).run("a file, please")
    assert (reply.text, reply.result) == ("Here.", {"pages": 1})
    assert [each.file_data for each in reply.files] == ["aGk="]


@pytest.mark.parametrize("chain", ["caipe"], indirect=True)
async def test_a_stop_passes_through(chain):
    outer, agent = chain
    agent.will(text("a b", pause=200))
    await outer.sim.say(room := outer.sim.room(), "go")
    await until(lambda: agent.runs)
    await outer.ask("/stop", room)
    await until(lambda: agent.runs[0].ended, 5)
