"""Answer a prompt as a person would, by button where there is one."""

import re


def prompt_in(room):
    return next(message for message in reversed(room.answers) if message.buttons)


def labels(message):
    return [button.label for button in message.buttons]


async def type_answer(world, room, words, **options):
    """With the prompt's code, where it gives one."""
    code = re.search(r"\b[A-Z34679]{6}\b", room.answers[-1].text)
    await world.ask(f"{code[0]} {words}" if code else words, room, **options)


async def choose(world, room, label, message=None, **options):
    message = message or room.answers[-1]
    if label in labels(message):
        await world.sim.press(room, message, label, **options)
        await world.settle()
    else:
        await type_answer(world, room, label, **options)


def decisions(run):
    return [(each["status"], each.get("payload")) for each in run.get("resume", [])]


def approved(run):
    return [status == "resolved" and payload["approved"] for status, payload in decisions(run)]
