"""One chat on the page: what a person can do in it, through the simulator's signed webhooks."""

from collections.abc import Mapping, Sequence

from gateway.playground.timeline import Timeline
from gateway.simulators.room import Person, Shown, Upload
from gateway.simulators.simulator import Delivery, Simulator


class Chat:
    """Its methods raise LookupError for what is not there, and ValueError for what is refused."""

    def __init__(self, simulator: Simulator, timeline: Timeline, *, group: bool) -> None:
        self.platform = simulator.name
        self.key = f"{self.platform}-{'group' if group else 'direct'}"
        self._simulator = simulator
        self._timeline = timeline
        self.room = simulator.room(simulator.people[0], group=group)

    def start_again(self) -> None:
        """Some platforms give a person only one direct chat, so a namesake takes their place."""
        person, group = self.room.person, self.room.group
        self.room = self._simulator.room(
            person if group else self._simulator.person(person.name), group=group
        )

    @property
    def can_stop(self) -> bool:
        """Whether the platform's own stop button is showing."""
        return self._simulator.shows_stop(self.room)

    def message(self, message_id: str) -> Shown:
        for message in self.room.messages:
            if message.id == message_id:
                return message
        raise LookupError("that message is no longer in the chat")

    async def say(self, speaker: int, text: str, files: Sequence[Upload], *, mention: bool) -> None:
        person = self._person(speaker)
        self._note("message", person, text=text, files=[file.name for file in files])
        _require_taken(
            await self._simulator.say(self.room, text, person=person, files=files, mention=mention)
        )

    async def press(
        self, speaker: int, message_id: str, label: str, values: Mapping[str, str | list[str]]
    ) -> None:
        message = self.message(message_id)
        person = message.only_for or self._person(speaker)
        self._note("click", person, button=label, values=values)
        filled = values if message.inputs else None
        _require_taken(
            await self._simulator.press(self.room, message, label, person=person, values=filled)
        )

    async def stop(self, speaker: int) -> None:
        person = self._person(speaker)
        self._note("stop", person)
        await self._simulator.press_stop(self.room, person)

    def _person(self, speaker: int) -> Person:
        return self._simulator.people[speaker] if self.room.group else self.room.person

    def _note(self, action: str, person: Person, **detail: object) -> None:
        self._timeline.add_webhook(self.platform, action, {**detail, "from": person.name})


def _require_taken(delivery: Delivery) -> None:
    if delivery.status >= 400:
        raise ValueError(f"the gateway answered the webhook with HTTP {delivery.status}")
