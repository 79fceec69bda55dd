"""`threadline demo --say`: one message and its answer, in the terminal."""

import asyncio
from collections.abc import Mapping

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gateway.errors import OperatorError
from gateway.logs import configure_logging
from gateway.playground.stage import Stage, staged
from gateway.playground.transcript import transcript
from gateway.simulators.room import Room
from gateway.terminal.escapes import printable


async def say(platform: str, text: str, agent: Mapping[str, str]) -> None:
    """Print the finished chat. Raises `OperatorError` if it holds no proper answer."""
    console = Console()
    async with staged([platform], agent, paced=console.is_terminal) as stage:
        simulator = stage.simulators[platform]
        title = stage.gateway.accounts[platform].platform.title
        room = simulator.room(simulator.people[0])
        with Live(console=console, transient=True, auto_refresh=False) as live:
            # Only now does the log go above the live chat, and not through it.
            configure_logging("warning")
            delivery = await simulator.say(room, text)
            while not await stage.gateway.is_idle():
                if console.is_terminal:
                    live.update(_last_screen(transcript(title, room), console), refresh=True)
                await asyncio.sleep(0.05)
        console.print(transcript(title, room), soft_wrap=True)
        if delivery.status != 200:
            raise OperatorError(f"The gateway refused the message with HTTP {delivery.status}.")
        _require_answer(stage, platform, room)


def _last_screen(chat: Text, console: Console) -> Text:
    lines = chat.wrap(console, console.width)
    return Text("\n").join(list(lines)[1 - console.height :])


def _require_answer(stage: Stage, platform: str, room: Room) -> None:
    failed = {"account": platform, "outcome": "failed"}
    if stage.gateway.metrics.registry.get_sample_value("threadline_runs_total", failed):
        events = [each for each in stage.timeline.after(0) if each["kind"] == "event"]
        cause = events[-1]["problem"] if events else ""
        raise OperatorError(printable(f"The agent's run failed: {cause or 'see the log above'}"))
    if not room.answers:
        raise OperatorError("No answer arrived.")
