"""Through the platforms' webhooks."""

import re
from functools import partial

from benchmarks.wide import inputs
from benchmarks.wide.inputs import CHARACTERS, LAST_WORD, MEBIBYTES, PACES, SHAPES
from benchmarks.wide.rig import rigged, until
from tests.support.agent import approval, text
from tests.support.prompts import approved, labels
from tests.support.samples import file_event

_GUARDRAILS = r"""
[hooks.guardrails.input]
deny = ['ignore (all )?previous instructions']
mask_secrets = true
[hooks.guardrails.output]
deny = ['project\s+falcon']
mask = ['\b\d{4}(?:[ -]\d{4}){3}\b']
mask_secrets = true
"""


async def platform(name, table):
    async with rigged(name) as rig:
        await table.first(f"{name}: first message", partial(_answer, rig, "paragraph", text), 100)
        for how, pace in PACES.items():
            cases = {shape: partial(_answer, rig, shape, pace) for shape in SHAPES}
            await table.row(f"{name}: answer, {how}", CHARACTERS, cases)
        cases = {"in": partial(_file_in, rig, inputs.document), "out": partial(_file_out, rig)}
        await table.row(f"{name}: attachment, MiB", MEBIBYTES, cases)
        await table.row(f"{name}: approvals", (2, 20), {"": partial(_approvals, rig)})
        if name == "whatsapp":
            await table.row(
                "whatsapp: 3 MB of statuses", (1400, 14_000), {"": partial(_statuses, rig)}
            )
            await table.row("whatsapp: 3 MB of messages", (100, 1000), {"": partial(_crowd, rig)})
        if name == "gmail":
            cases = {kind: partial(_mail, rig, make) for kind, make in inputs.MAILS.items()}
            await table.row("gmail: pathological mail, bytes", (200_000, 2_000_000), cases)


async def agents(table):
    async with rigged() as rig:
        await rig.ask(rig.sim.room())
        await table.row("conversation, turns", (100, 1000), {"": partial(_conversation, rig)})
        await table.row("LangGraph stream, tokens", (1000, 10_000), {"": partial(_graph, rig)})
        cases = {"": partial(_answer, rig, "paragraph", inputs.in_a_burst)}
        await table.row("answer, in a burst of small events", CHARACTERS, cases)
    local = "benchmarks.wide.inputs:local_agent"
    async with rigged(THREADLINE_AGENT=local, THREADLINE_AGENT_URL=None) as rig:
        await _asked(rig, "code 100")
        cases = {
            shape: lambda size, shape=shape: _asked(rig, f"{shape} {size}") for shape in SHAPES
        }
        await table.row("in-process agent: answer", CHARACTERS, cases)
    async with rigged(config=_GUARDRAILS) as rig:
        await rig.ask(rig.sim.room())
        paces = {**PACES, "burst": inputs.in_a_burst}
        cases = {how: partial(_answer, rig, "paragraph", pace) for how, pace in paces.items()}
        await table.row("guardrails: answer", CHARACTERS, cases)
        cases = {"": partial(_file_in, rig, inputs.text_file)}
        await table.row("guardrails: text file, MiB", MEBIBYTES, cases)


async def _asked(rig, question="hello", **options):
    room = rig.sim.room()
    cost = await rig.cost_of(rig.answered(room, rig.sim.write(room, question, **options)))
    assert LAST_WORD in room.answers[-1].text, f"the answer ends {room.answers[-1].text[-200:]!r}"
    # The simulator keeps every version of every message.
    for record in (room.messages, rig.sim.calls):
        record.clear()
    return cost


async def _answer(rig, shape, pace, size):
    rig.agent.will(pace(SHAPES[shape](size)))
    return await _asked(rig)


async def _graph(rig, tokens):
    rig.agent.will(inputs.graph_stream(tokens))
    return await _asked(rig)


async def _mail(rig, make, size):
    rig.agent.will(text(LAST_WORD))
    return await _asked(rig, mime=make(size))


async def _file_in(rig, make, size):
    rig.agent.runs.clear()
    rig.agent.script = lambda run: text(LAST_WORD)
    cost = await _asked(rig, files=[make(size)])
    assert any(len(str(run.parts)) > size * 10**6 for run in rig.agent.runs), "no file arrived"
    return cost


async def _file_out(rig, size):
    room, file = rig.sim.room(), inputs.document(size)
    rig.agent.will(text("Here it is."), file_event(file))

    async def receive():
        await rig.ask(room)
        if (consent := room.answers[-1]).buttons:
            await rig.sim.press(room, consent, labels(consent)[0])

    cost = await rig.cost_of(receive())
    assert [each.data for shown in room.answers for each in shown.files] == [file.data], room.text
    return cost


async def _approvals(rig, count):
    async def approve_each():
        for _ in range(count):
            room = rig.sim.room()
            rig.agent.will(approval(arguments={"paths": ["/srv/old"] * 100}))
            rig.agent.will(text("Done."))
            await rig.ask(room)
            if (prompt := room.answers[-1]).buttons:
                await rig.sim.press(room, prompt, "Approve")
            else:
                code = re.search(r"\b[A-Z34679]{6}\b", prompt.text)
                await rig.sim.say(room, f"{code[0]} Approve" if code else "Approve")
            await until(lambda: approved(rig.agent.runs[-1]) == [True])
            await rig.get("/probe/idle")

    return await rig.cost_of(approve_each())


async def _conversation(rig, turns):
    room, answer = rig.sim.room(), SHAPES["paragraph"](500)
    rig.agent.script = lambda run: inputs.at_once(answer)

    async def talk():
        for _ in range(turns):
            await rig.ask(room)
            for record in (room.messages, rig.agent.runs):
                record.clear()

    return await rig.cost_of(talk())


async def _statuses(rig, count):
    sim = rig.sim
    statuses = [
        {
            "id": f"wamid.{number:060}",
            "status": "delivered",
            "timestamp": "1767225600",
            "recipient_id": "15550001111",
            "biz_opaque_callback_data": f"{next(sim.serial):032}",
        }
        for number in range(count)
    ]
    batch = sim.batch(sim.entry(statuses=statuses))
    cost = await rig.cost_of(sim.deliver(batch))
    assert batch.status == 200, batch.status
    return cost


async def _crowd(rig, count):
    """One batch with a long message from each of many people, who are all answered."""
    sim, question = rig.sim, "When does the ferry leave? " * 100
    rig.agent.script = lambda run: text(LAST_WORD)
    rooms = [sim.room() for _ in range(count)]
    messages = [sim.message(room, "text", {"body": question}) for room in rooms]
    batch = sim.batch(sim.entry(messages=messages, contacts=list(map(sim.contact, rooms))))
    cost = await rig.cost_of(sim.deliver(batch))
    assert all(room.text == LAST_WORD for room in rooms), "not everyone was answered"
    return cost
