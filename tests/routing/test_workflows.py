import asyncio

import pytest

from gateway.simulators.room import Upload
from tests.support.agent import approval, form, text, tool
from tests.support.configured import agent_tables
from tests.support.prompts import approved, choose, decisions, labels

AGENTS = ["finder", "writer", "sender"]
BROKEN = {"type": "RUN_ERROR", "message": "MARK"}


def flow(find="", write="", send="", rest=""):
    return f"""
        [[agents.flow.steps]]
        name = "find"
        title = "Finding facts"
        agent = "finder"
        {find}
        [[agents.flow.steps]]
        name = "write"
        agent = "writer"
        prompt = "<{{{{ previous }}}}>"
        {write}
        [[agents.flow.steps]]
        name = "send"
        agent = "sender"
        prompt = "{{{{steps.write}}}} ({{{{steps.write.status}}}}) on {{{{input}}}}"
        {send}
        {agent_tables(*AGENTS)}{rest}
    """


def counts(world):
    return [len(world.agents[name].runs) for name in AGENTS]


async def crash_during(world, name, count=1):
    while len(world.agents[name].runs) < count:
        await asyncio.sleep(0.1)
    await asyncio.sleep(2)
    await world.restart()
    await world.settle()


async def test_steps_pass_context_on_as_text_and_only_the_last_is_shown(serve):
    world = await serve(flow(), "slack", agents=AGENTS)
    world.agents["finder"].will(1, text(r"{{input}} \1"))
    room = await world.ask("{{user}}")
    sent = world.agents["sender"].runs[0].text
    assert sent == r"writer heard: <{{input}} \1> (done) on {{user}}"
    assert room.text == f"sender heard: {sent}"
    steps = [(task.title, task.status) for task in room.answers[0].tasks.values()]
    assert steps == [("Finding facts", "done"), ("write", "done"), ("send", "done")]
    assert await world.count("memory WHERE key LIKE 'workflow %'") == 0

    await world.ask("{{user}}", room)
    assert counts(world) == [2, 2, 2]


async def test_attachments_go_to_the_steps_that_read_the_input(serve):
    world = await serve(flow(send='approval = "Send?"'), agents=AGENTS)
    room = await world.ask("see", files=[Upload("a.pdf", "application/pdf", b"%PDF-1")])
    await choose(world, room, "Approve")
    assert [len(world.agents[name].runs[0].media) for name in AGENTS] == [1, 0, 1]


async def test_a_failed_step_aborts_and_retry_goes_on_from_it(serve):
    world = await serve(flow(write='approval = "Write?"'), agents=AGENTS)
    world.agents["writer"].will(BROKEN)
    room = await world.ask("go")
    await choose(world, room, "Approve")
    assert "stopped at “write”" in room.text and "MARK" not in room.text
    assert counts(world) == [1, 1, 0]
    await world.ask("/retry", room)
    assert counts(world) == [1, 2, 1]
    assert "sender heard" in room.answers[-1].text


async def test_a_failed_step_can_be_skipped(serve):
    world = await serve(flow(write='on_error = "skip"'), agents=AGENTS)
    world.agents["writer"].will(text("half"), BROKEN)
    room = await world.ask("go")
    assert world.agents["sender"].runs[0].text == " (skipped) on go"
    assert "“write” was skipped" in room.text


async def test_a_silent_step_fails_by_itself_without_ending_the_workflow(serve):
    world = await serve(flow(write='on_error = "skip"'), agents=AGENTS)
    world.agents["writer"].will(1000)
    assert "sender heard" in (await world.ask("go")).text


@pytest.mark.parametrize(("failures", "answered"), [(2, True), (3, False)])
async def test_a_step_is_retried_and_its_false_starts_are_not_shown(serve, failures, answered):
    world = await serve(flow(send='on_error = "retry"'), agents=AGENTS)
    for _ in range(failures):
        world.agents["sender"].will(text("false start"), BROKEN)
    room = await world.ask("go")
    assert counts(world) == [1, 1, 3]
    assert ("sender heard" in room.text) == answered
    assert "false start" not in room.text


@pytest.mark.parametrize("platform", ["telegram", "gmail"])
@pytest.mark.parametrize(("verdict", "sent"), [("Approve", 1), ("Deny", 0)])
async def test_a_step_waits_for_its_approval_across_a_restart(serve, platform, verdict, sent):
    world = await serve(flow(send='approval = "Send {{previous}}?"'), platform, agents=AGENTS)
    room = await world.ask("go")
    assert "Send writer heard" in room.text
    await world.restart()
    await choose(world, room, verdict)
    assert counts(world) == [1, 1, sent]
    assert ("not approved" in room.answers[-1].text) == (not sent)


async def test_a_new_message_in_place_of_an_approval_starts_afresh(serve):
    world = await serve(flow(send='approval = "Send?"'), agents=AGENTS)
    room = await world.ask("first")
    await world.ask("second", room)
    assert counts(world) == [2, 2, 0]
    await choose(world, room, "Approve")
    assert [run.text[-9:] for run in world.agents["sender"].runs] == ["on second"]


async def test_an_approval_does_not_pass_to_a_step_that_was_edited_meanwhile(serve):
    toml = flow(send='approval = "Send?"')
    world = await serve(toml, agents=AGENTS)
    room = await world.ask("go")
    await world.rewrite(toml.replace('agent = "sender"', 'agent = "finder"'))
    await choose(world, room, "Approve")
    assert counts(world) == [1, 1, 0] and "Approve" in labels(room.answers[-1])


async def test_a_step_can_ask_the_user(serve):
    toml = """
        [agents.flow]
        steps = [
            { name = "city", ask = "Which city?" },
            { name = "class", ask = "Which class?", choices = ["First", "Second"] },
            { name = "book", agent = "sender", prompt = "{{steps.city}}, {{steps.class}}" },
        ]
    """
    world = await serve(toml + agent_tables("sender"), agents=["sender"])
    room = await world.ask("book")
    assert "Which city?" in room.text
    await world.ask("Tromsø", room)
    await choose(world, room, "Second")
    assert room.answers[-1].text == "sender heard: Tromsø, Second"


async def test_a_step_agents_own_pauses_reach_the_user_and_resume_its_thread(serve):
    world = await serve(flow(), agents=AGENTS)
    writer = world.agents["writer"]
    writer.will(approval("delete_drafts"))
    writer.will(form({"tone": {"type": "string"}}, ["tone"]))
    writer.will(text("written"))
    room = await world.ask("go")
    assert "delete_drafts" in room.text
    await world.restart()
    await choose(world, room, "Deny")
    await world.ask("warm", room)
    assert approved(writer.runs[1]) == [False]
    assert decisions(writer.runs[2]) == [("resolved", {"tone": "warm"})]
    assert len({run["threadId"] for run in writer.runs}) == 1
    assert counts(world) == [1, 3, 1]
    assert room.answers[-1].text == "sender heard: written (done) on go"


async def test_a_step_is_refused_to_someone_who_may_not_use_its_agent(serve):
    world = await serve(flow(send='on_error = "retry"', rest="users = [1]"), agents=AGENTS)
    room = await world.ask("go")
    assert counts(world) == [1, 1, 0]
    assert "You may not use the agent sender." in room.text


@pytest.mark.parametrize("gate", ["", 'approval = "Write?"'])
async def test_death_in_a_later_step_repeats_no_finished_one(serve, gate):
    toml = flow(write=f"show = true\n{gate}")
    world = await serve(toml, agents=AGENTS, THREADLINE_GRACE_SECONDS="0")
    world.agents["sender"].will(text("half"), 100)
    room = world.sim.room()
    if gate:
        await world.ask("go", room)
        await world.sim.press(room, room.answers[-1], "Approve")
    else:
        await world.sim.say(room, "go")
    await crash_during(world, "sender")
    assert counts(world) == [1, 1, 2]
    written = "writer heard: <finder heard: go>"
    assert (
        room.answers[-1].text.split() == f"{written} sender heard: {written} (done) on go".split()
    )


@pytest.mark.parametrize(("choice", "runs"), [("Run it again", 2), ("Skip it", 1)])
async def test_a_step_that_may_have_acted_is_repeated_only_on_request(serve, choice, runs):
    world = await serve(flow(), agents=AGENTS, THREADLINE_GRACE_SECONDS="0")
    world.agents["writer"].will(tool("pay", seconds=100))
    await world.sim.say(room := world.sim.room(), "go")
    await crash_during(world, "writer")
    assert counts(world) == [1, 1, 0]
    await choose(world, room, choice)
    assert counts(world) == [1, runs, 1]


async def test_an_approval_is_not_given_twice_to_a_step_that_died_using_it(serve):
    world = await serve(flow(), agents=AGENTS, THREADLINE_GRACE_SECONDS="0")
    world.agents["writer"].will(approval())
    world.agents["writer"].will(100)
    room = await world.ask("go")
    await world.sim.press(room, room.answers[-1], "Approve")
    await crash_during(world, "writer", 2)
    assert "Run it again" in labels(room.answers[-1])
    await choose(world, room, "Run it again")
    assert [approved(run) for run in world.agents["writer"].runs] == [[], [True], []]


async def test_stop_ends_the_running_step_and_the_workflow(serve):
    world = await serve(flow(), agents=AGENTS)
    world.agents["writer"].will(100)
    await world.sim.say(room := world.sim.room(), "go")
    await asyncio.sleep(5)
    await world.ask("/stop", room)
    assert counts(world) == [1, 1, 0] and world.agents["writer"].runs[0].ended
    await world.ask("/retry", room)
    assert counts(world) == [1, 2, 1]


async def test_a_workflow_can_be_a_step_of_another(serve):
    outer = '[agents.outer]\nsteps = [{name = "a", agent = "flow"}, {name = "b", agent = "flow"}]\n'
    toml = outer + flow(write='approval = "Write?"')
    world = await serve(toml, agents=AGENTS, THREADLINE_GRACE_SECONDS="0")
    world.agents["sender"].will(100)
    room = await world.ask("go")
    await world.sim.press(room, room.answers[-1], "Approve")
    await crash_during(world, "sender")
    assert counts(world) == [2, 1, 2]
    await choose(world, room, "Approve")
    assert counts(world) == [2, 2, 3]


async def test_the_output_guardrail_screens_what_an_approval_quotes(serve):
    hooks = '[hooks.guardrails.output]\nmask = ["4417"]'
    world = await serve(flow(send='approval = "{{previous}}?"', rest=hooks), agents=AGENTS)
    room = await world.ask("code 4417")
    assert "writer heard" in room.text and "4417" not in room.text
