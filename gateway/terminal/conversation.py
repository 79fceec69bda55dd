"""The loop of a chat: read a line, then obey it or send it.

The event loop runs only while the agent does, which leaves the prompt its line editing and Ctrl-C.
"""

import asyncio
import getpass
import re
from collections.abc import Sequence
from pathlib import Path

from ag_ui.core import RunErrorEvent, RunFinishedEvent

from gateway import wording
from gateway.errors import OperatorError
from gateway.settings import MIB, Settings
from gateway.terminal import files, keyboard, questions
from gateway.terminal.run import RunView
from gateway.terminal.screen import open_screen
from gateway.turns.requests import file_request
from runtime.agent_service import AgentService
from runtime.approvals import Asked
from runtime.errors import UnknownAgent
from runtime.files import File
from runtime.messages import valid_unicode
from runtime.requests import AgentRequest, AgentRequestText, Caller, ChatRequest
from runtime.wire.decisions import settle

# A path such as /etc/hosts is not a command.
_COMMAND = re.compile(r"/([a-z]+)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_HELP = """\
/attach PATH  send this file with the next message
/new          start a new conversation
/agents       list the agents
/use NAME     talk to another agent
/quit         leave, as Ctrl-D does
Ctrl-C stops an answer. End a line with \\ to go on in the next. Write // for a first slash."""


class Conversation:
    def __init__(
        self, loop: asyncio.Runner, service: AgentService, settings: Settings, downloads: Path
    ) -> None:
        self.has_failed = False
        self._loop = loop
        self._service = service
        self._settings = settings
        self._downloads = downloads
        self._screen = open_screen()
        self._user = getpass.getuser()
        self._attached: list[File] = []
        self._sessions: dict[str, str] = {}

    def hold(self) -> None:
        """Until the person leaves, or the input ends."""
        if keyboard.is_interactive():
            self._screen.note(f"Talking to {self._service.agent.name}. /help lists the commands.")
        was_interrupted = False
        while True:
            is_reading = True
            try:
                line = keyboard.read_message()
                was_interrupted = is_reading = False
                if not self._take(line):
                    return
            except EOFError:
                self._end_line()
                return
            except KeyboardInterrupt:
                if was_interrupted or not keyboard.is_interactive():
                    raise
                was_interrupted = True
                if is_reading:
                    self._end_line()
                stopped = "" if is_reading else f"{wording.STOPPED} "
                self._screen.note(f"{stopped}Ctrl-C again, or Ctrl-D, leaves.")
            except OperatorError as error:
                self._screen.note(str(error), "red")
                if not keyboard.is_interactive():
                    # The next lines count on this one: on its file, or on its agent.
                    self.has_failed = True
                    return

    def _take(self, line: str) -> bool:
        """False to leave."""
        if not (command := _COMMAND.fullmatch(line)):
            if line or self._attached:
                self._send(line[1:] if line.startswith("//") else line)
                self._end_line()
            return True
        match command[1].lower(), command[2]:
            case "quit" | "exit", None:
                return False
            case "help", _:
                self._screen.note(_HELP, "")
            case "new", None:
                self._service.new()
                self._attached.clear()
                self._screen.note(wording.NEW_CONVERSATION)
            case "agents", None:
                for agent in self._service.agents():
                    mark = "*" if agent is self._service.agent else " "
                    self._screen.note(f"{mark} {agent.name}  {agent.description}".rstrip(), "")
            case "use", str(name):
                self._use(name.lower())
            case "attach", str(path):
                self._attach(path)
            case "stop", None:
                self._screen.note(f"{wording.NOTHING_TO_STOP} Ctrl-C stops an answer.")
            case _:
                raise OperatorError("That is not a whole command. /help lists them.")
        return True

    def _use(self, name: str) -> None:
        service = self._service
        self._sessions[service.agent.name] = service.session_id
        try:
            service.select(self._sessions.get(name), name)
        except UnknownAgent as error:
            raise OperatorError(f"/use: {error}") from None
        self._screen.note(f"Talking to {name}.")

    def _attach(self, path: str) -> None:
        file = files.read_attachment(path, self._settings.max_attachment_mib)
        together = self._settings.max_turn_attachments_mib
        if sum(len(each.data) for each in (*self._attached, file)) > together * MIB:
            raise OperatorError(f"Together the files would be over the limit of {together:g} MiB.")
        self._attached.append(file)
        self._screen.note(f"{file.name} ({len(file.data):,} bytes) goes with your next message.")

    def _send(self, text: str) -> None:
        requests: list[AgentRequest] = (
            [AgentRequestText(prompt=valid_unicode(text))] if text else []
        )
        requests += map(file_request, self._attached)
        self._attached.clear()
        pause = self._run(requests, ())
        while pause and self._answer(pause):
            pause = self._run([], pause)

    def _run(self, requests: Sequence[AgentRequest], answered: Sequence[Asked]) -> list[Asked]:
        """Returns the questions that it paused with."""
        service = self._service
        request = ChatRequest(
            session_id=service.session_id,
            resume=bool(answered),
            caller=Caller(platform="terminal", user_id=self._user, name=self._user),
        )
        view = RunView(self._screen, self._downloads, self._settings.max_turn_attachments_mib * MIB)
        for asked in answered:
            view.expect(asked.question.tool_call_id, asked.question.tool_name)
        ending = self._loop.run(view.show(service.stream_multi(requests, request)))
        self.has_failed |= isinstance(ending, RunErrorEvent)
        if isinstance(ending, RunFinishedEvent) and ending.outcome:
            return self._loop.run(service.approvals.open(service.session_id))
        return []

    def _answer(self, pause: Sequence[Asked]) -> bool:
        """Nothing is stored until all are answered, so that Ctrl-C takes back the earlier ones."""
        try:
            decisions = [questions.ask(self._screen, asked) for asked in pause]
        except EOFError, KeyboardInterrupt:
            self._end_line()
            self._screen.note("Not answered, so nothing was approved.")
            self.has_failed = True
            raise
        approvals, session_id = self._service.approvals, self._service.session_id
        if not self._loop.run(settle(approvals, session_id, decisions, self._user, "")):
            raise OperatorError("The question has expired, so nothing was approved.")
        return True

    def _end_line(self) -> None:
        if keyboard.is_interactive():
            self._screen.note("")
