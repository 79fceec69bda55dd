"""The services and names that a user's own code imports."""

import subprocess
import sys

from gateway import Agent, AgentService, ChatRequest, ChatService, Runtime, local_runner


async def recall(turn):
    return " ".join(said.text for said in turn.history if said.role == "user") or "nothing"


async def careful(turn):
    return "done" if turn.confirm("Sure?") else "left"


def runtime_of(**agents):
    return Runtime([Agent(name, local_runner(agent)) for name, agent in agents.items()])


async def test_one_session_id_has_a_history_for_each_agent():
    runtime = runtime_of(first=recall, second=recall)
    chat = ChatService(runtime)
    await chat.execute(ChatRequest(session_id="s", prompt="one"))
    request = ChatRequest(session_id="s", agent="second", prompt="two")
    events = [event async for event in chat.execute_stream(request)]
    assert "".join(getattr(event, "delta", "") for event in events) == "nothing"
    assert (events[0].thread_id, events[-1].thread_id) == ("s", "s")
    service = AgentService(runtime)
    service.select("s", "first")
    assert (await service.run("three")).text == "one"


async def test_a_pause_is_answered_by_its_interrupt_and_outlasts_another_agents_turn():
    chat = ChatService(runtime_of(careful=careful, other=recall))
    reply = await chat.execute(ChatRequest(session_id="s", prompt="go"))
    await chat.execute(ChatRequest(session_id="s", agent="other", prompt="meanwhile"))
    await chat.approvals.decide(reply.interrupts[0].metadata["askedId"], "approved", by="ann")
    assert (await chat.execute(ChatRequest(session_id="s", resume=True))).text == "done"


def test_the_public_names_are_loaded_by_their_first_use():
    script = (
        "import sys; from gateway import errors; print('gateway.public' in sys.modules);"
        "from gateway import *; print(create_app.__module__, hasattr(sys.modules['gateway'], 'x'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "False\ngateway.app False\n"
