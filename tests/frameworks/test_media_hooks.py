import json
import re

import pytest
from aiohttp import web

from gateway import analyze_attachments
from gateway.simulators.room import Upload

PICTURE = Upload("cat.png", "image/png", b"\x89PNG not really")
VOICE = Upload("voice", "audio/ogg", b"OggS\xff")


def table(name, model, more=""):
    return f"[hooks.{name}]\nbase_url = '{model.url}'\nmodel = 'small'\n{more}\n"


async def test_a_voice_note_reaches_the_agent_as_words(serve, model):
    toml = table("transcription", model, "language = 'en'\napi_key = { env = 'KEY' }")
    world = await serve(platform="whatsapp", toml=toml, KEY="the-key")
    model.replies = ["Call me back"]
    await world.ask("", files=[VOICE])
    assert (world.agent.runs[0].text, world.agent.runs[0].media) == (
        "[Voice note]\nCall me back",
        [],
    )
    sent = {"name": "voice.ogg", "data": VOICE.data, "key": "Bearer the-key"}
    assert model.voice_notes == [sent | {"model": "small", "language": "en"}]


@pytest.mark.parametrize(
    ("response", "logged"),
    [
        ({"status": 401}, "answered 401"),
        ({"status": 307, "headers": {"Location": "/v1/audio/transcriptions"}}, "answered 307"),
        ({"text": "<html>"}, "not in OpenAI's form"),
        ({"text": '{"text": null}'}, "not in OpenAI's form"),
    ],
)
async def test_a_failed_transcription_becomes_a_note(serve, model, caplog, response, logged):
    world = await serve(toml=table("transcription", model))
    model.replies = [web.Response(**response)]
    room = await world.ask("Listen", files=[VOICE])
    assert room.text.startswith("You said: Listen")
    assert "could not be transcribed" in world.agent.runs[0].text
    assert logged in caplog.text


async def test_spoken_words_pass_the_input_guardrail_and_descriptions_are_masked(serve, model):
    hooks = table("transcription", model) + table("multimodal", model)
    world = await serve(toml=f"{hooks}[hooks.guardrails.input]\ndeny = ['falcon']")
    model.replies = ["Tell me of falcon", "A falcon in flight"]
    await world.ask("", files=[VOICE, PICTURE])
    assert (world.agent.runs, model.requests) == ([], [])
    await world.ask("What is it?", files=[PICTURE])
    assert world.agent.runs[0].text.endswith("A •••• in flight")


async def test_a_remote_agent_is_sent_descriptions_and_never_bytes(serve, model):
    world = await serve(toml=table("multimodal", model))
    model.replies = ["A grey\ncat."]
    room = await world.ask("Whose?", files=[PICTURE, Upload("a.zip", "application/zip", b"\xff")])
    await world.ask("Thanks", room)
    assert re.fullmatch(
        r"Whose\?\n\n\[Attached]\n- \w+: cat.png \(image/png\). A grey cat.\n"
        r"- \w+: a.zip \(application/zip\). It could not be read.",
        world.agent.runs[0].text,
    )
    assert "Whose?" in json.dumps(model.requests)
    assert '"source"' not in json.dumps(world.agent.runs[1]["messages"])


async def test_only_its_own_conversations_attachments_can_be_analyzed(serve, model):
    async def agent(turn):
        if "[Attached]" in turn.text:
            return re.search(r"- (\w+):", turn.text)[1]
        return await analyze_attachments([turn.text], "What colour?")

    world = await serve(agent, toml=table("multimodal", model))
    room = await world.ask("Look", files=[PICTURE])
    attachment_id = room.text
    await world.restart()
    await world.ask(attachment_id, room)
    assert room.answers[-1].text == "Questions: 1. Images: 1. Last: What colour?"
    assert model.seen[-1].images == [PICTURE.data]
    other = await world.ask(attachment_id)
    await world.ask("Look", other, files=[PICTURE])
    await world.ask(attachment_id, other)
    assert [each.text[:6] for each in other.answers[::2]] == ["Error:", "Error:"]
