"""Everything behind the page: its chats, its timeline, and what it is told about the stage."""

import time
from functools import partial
from urllib.parse import urlsplit

from gateway.playground.chat import Chat
from gateway.playground.stage import Stage
from gateway.playground.tricks import TRICKS
from gateway.simulators.teams import TeamsSimulator
from runtime.messages import Json

# Longer than any platform's ordinary pause between two calls for one reply.
_HELD_SECONDS = 6


class Playground:
    def __init__(self, stage: Stage, *, scripted: bool) -> None:
        self.timeline = stage.timeline
        self.chats: dict[str, Chat] = {}
        self.closing = False
        self._stage = stage
        self._scripted = scripted
        for name, simulator in stage.simulators.items():
            simulator.on_call = partial(self.timeline.add_call, name)
            if isinstance(simulator, TeamsSimulator):
                simulator.accepts_files = False
            for group in (False, True) if simulator.has_groups else (False,):
                chat = Chat(simulator, self.timeline, group=group)
                self.chats[chat.key] = chat

    def describe(self) -> Json:
        gateway = self._stage.gateway
        # The rest of the address may hold a credential.
        agent = urlsplit(gateway.settings.agent_url or "").netloc.rpartition("@")[2]
        platforms = [
            {
                "name": name,
                "title": (platform := gateway.accounts[name].platform).title,
                "hasGroups": simulator.has_groups,
                "stopCommand": "stop" if platform.bare_commands else "/stop",
                "people": [person.name for person in simulator.people[:2]],
            }
            for name, simulator in self._stage.simulators.items()
        ]
        return {
            "agent": None if self._scripted else agent,
            "suggestions": [trick.suggestion for trick in TRICKS if self._scripted],
            "platforms": platforms,
        }

    async def is_held(self) -> bool:
        """Whether the agent has finished, and a reply still waits for its platform's allowance."""
        timeline = self.timeline
        if timeline.running.total() or time.monotonic() - timeline.last_write < _HELD_SECONDS:
            return False
        return not await self._stage.gateway.is_idle()
