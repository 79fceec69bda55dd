import aiohttp
import pytest

from gateway.settings import Settings
from gateway.store.files import SqlFiles
from gateway.store.opening import open_database
from gateway.store.prompts import SqlPrompts
from gateway.store.sessions import SqlSessions
from runtime.agent import Agent
from runtime.approvals import Approvals
from runtime.chat_service import ChatService
from runtime.limits import Limits
from runtime.requests import ChatRequest
from runtime.runners import remote_runner
from runtime.runtime import Runtime
from tests.support import frameworks
from tests.support.agent import ScriptedAgent


class Events(list):
    @property
    def types(self):
        return [event.type.value for event in self]

    def of(self, kind):
        return [event for event in self if event.type == kind]

    @property
    def text(self):
        return "".join(e.delta for e in self.of("TEXT_MESSAGE_CONTENT") if not e.subagent_run_id)

    @property
    def failure(self):
        return self[-1].code if self[-1].type == "RUN_ERROR" else None


class Chat:
    """One session of a ChatService."""

    def __init__(self, service):
        self.service = service
        self.approvals = service.approvals
        self.runner = service.agent(None).runner

    def stream(self, prompt="", requests=None, **fields):
        request = ChatRequest(**{"prompt": prompt, "session_id": "s1", "user_id": "u1"} | fields)
        return self.service.execute_stream(request, requests)

    async def say(self, *arguments, **fields):
        events = Events([event async for event in self.stream(*arguments, **fields)])
        assert events.types[0] == "RUN_STARTED"
        assert [e for e in events if e.type in ("RUN_FINISHED", "RUN_ERROR")] == [events[-1]]
        return events

    async def asked(self):
        return await self.approvals.open("s1")

    async def decide(self, *statuses, values=None):
        for asked, status in zip(await self.asked(), statuses, strict=False):
            assert await self.approvals.decide(asked.id, status, by="u1", values=values)

    async def answer(self, *statuses, values=None):
        await self.decide(*statuses, values=values)
        return await self.say(resume=True)


@pytest.fixture
async def agent():
    async with ScriptedAgent() as agent:
        yield agent


@pytest.fixture
async def database(tmp_path):
    database = open_database(Settings(data_dir=tmp_path / "store"))
    yield database
    await database.close()


@pytest.fixture
async def connect(database, tmp_path):
    """Each call is a new runtime on the same store, as after a restart."""
    async with aiohttp.ClientSession() as http:

        def connect(url, protocol="agui", *, limits=None, own=None, system=None, sql=True, **more):
            limits = limits or Limits()
            runner = remote_runner(protocol, url, http, limits=limits, **more)
            stores = {
                "sessions": SqlSessions(database, SqlFiles(database, tmp_path / "files")),
                "approvals": Approvals(SqlPrompts(database)),
            }
            options = (stores if sql else {}) | (system or {})
            agents = [Agent("default", runner, **own or {})]
            return Chat(ChatService(Runtime(agents, limits=limits, **options)))

        yield connect


@pytest.fixture
def chat(connect, agent):
    return connect(agent.url)


@pytest.fixture
async def framework(request):
    async with frameworks.serving(request.param) as framework:
        yield framework
