"""Resumes that do not arrive, and what hooks and limits must not let past."""

import sys
import types

import pytest

import gateway
from tests.support.agent import approval, form, text
from tests.support.api import LATER, STREAM, frames, words
from tests.support.prompts import approved, choose

ONLY_ANN = '[agents.default]\nusers = ["ann"]\n'
GUARD = r"""
[hooks.guardrails.output]
deny = ['project\s+falcon']
mask = ['\b\d{4}(?:[ -]\d{4}){3}\b']
"""
FLOW = """
[[agents.w.steps]]
name = "a"
agent = "default"
show = true
[[agents.w.steps]]
name = "b"
agent = "default"
"""


@pytest.fixture
def configured(open_api, tmp_path):
    def open_with(toml):
        (tmp_path / "t.toml").write_text(toml)
        return open_api(THREADLINE_CONFIG=str(tmp_path / "t.toml"))

    return open_with


async def pause(api, status="approved", **fields):
    api.agent.will(approval())
    (asked,) = (await api.chat(**fields)).json()["interruptions"]
    return {"decisions": [{"id": asked["id"], "status": status}]}


async def test_a_resume_that_names_nobody_runs_for_the_requester(configured):
    api = await configured(ONLY_ANN)
    resume = await pause(api, user_id="ann")
    reply = await api.chat(resume=resume)
    await api.chat("No, do not delete", user_id="ann")
    assert "may not use" not in reply.text
    assert [approved(run) for run in api.agent.runs] == [[], [True], []]


async def test_a_refused_user_cannot_settle_the_pause(configured):
    api = await configured(ONLY_ANN)
    await api.chat(resume=await pause(api, "denied", user_id="ann"), user_id="eve")
    assert (await api.get("/api/v1/conversations/s/interrupt-state")).json()[
        "has_pending_interrupt"
    ]


async def test_a_resume_that_did_not_reach_the_agent_can_be_sent_again(api):
    resume = await pause(api)
    await api.agent.go_down()
    assert "try again" in (await api.chat(resume=resume)).text
    await api.agent.come_up()
    assert (await api.chat(resume=resume)).status_code == 200


async def test_a_new_message_cancels_an_approval_that_never_arrived(api):
    resume = await pause(api)
    await api.agent.go_down()
    await api.chat(resume=resume)
    await api.agent.come_up()
    await api.chat("No, do not delete")
    assert approved(api.agent.runs[-1]) != [True]


class NoResumes(gateway.PreHook):
    async def on_run(self, session, agent, requests):
        return gateway.AgentReply("Frozen.") if session.volatile["request"].resume else requests


async def test_in_a_chat_a_halted_resume_approves_nothing(start, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "own", types.SimpleNamespace(hook=NoResumes()))
    (tmp_path / "t.toml").write_text('[hooks]\npre = ["own:hook"]\n')
    world = await start("telegram", THREADLINE_CONFIG=str(tmp_path / "t.toml"))
    world.agent.will(approval())
    room = await world.ask("clean up")
    await choose(world, room, "Approve")
    assert "Frozen" in room.text
    await world.ask("What is the time?", room)
    assert approved(world.agent.runs[-1]) != [True]


async def test_a_resume_without_a_user_is_recorded_in_the_thread(api):
    resume = await pause(api, user_id="ann")
    api.agent.will(text("Deleted."))
    await api.chat(resume=resume)
    assert "Deleted." in (await api.get("/api/v1/threads/s")).text


async def test_a_forms_values_are_screened(configured):
    api = await configured(GUARD)
    api.agent.will(form({"card": {"type": "string", "enum": ["4111 1111 1111 1111", "new"]}}))
    assert "4111" not in (await api.chat()).text


async def test_a_prompts_arguments_are_screened_without_their_escapes(configured):
    api = await configured(GUARD)
    api.agent.will(approval(arguments={"note": "Card:\n4111 1111 1111 1111"}))
    assert "4111" not in (await api.chat()).text


async def test_a_guarded_workflow_keeps_its_words_in_order(configured):
    api = await configured(FLOW + GUARD)
    api.agent.will(text("The total is 1250"))
    api.agent.will(text(" Sent."))
    assert words(frames(await api.chat(agent="w", headers=STREAM))) == "The total is 1250 Sent."


async def test_context_too_deep_to_read_back_is_refused(api):
    body = '{"prompt":"hi","session_id":"s","x":' + "[" * 199 + "1" + "]" * 199 + "}"
    assert (await api.post("/api/v1/chat", content=body, headers=LATER)).status_code == 422


async def test_an_in_process_agents_broken_character_is_mended(open_api, monkeypatch):
    async def agent(turn):
        yield "Found " + b"caf\xe9.txt".decode(errors="surrogateescape")

    monkeypatch.setitem(sys.modules, "own", types.SimpleNamespace(agent=agent))
    api = await open_api(THREADLINE_AGENT="own:agent", THREADLINE_AGENT_URL=None)
    assert (await api.chat()).status_code == 200


async def test_a_caipe_override_is_not_ignored(api):
    override = {"allowed_tools": {"files": False}}
    assert (await api.caipe("start", message="hi", config_override=override)).status_code == 400
