"""Real Pydantic AI and LangGraph agents with scripted models, behind their AG-UI integrations.

The models obey one script. A message with "weather" in it calls that tool, one with "delete" calls
the tool that needs approval ("delete both": twice), and any other is answered with what was seen.
"""

import asyncio
import json
import socket
import uuid
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import uvicorn


@dataclass
class Seen:
    """A model's input."""

    questions: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    images: list[bytes] = field(default_factory=list)
    calls: int = 0
    after_tool: bool = False


@dataclass
class Framework:
    url: str = ""
    deleted: list[str] = field(default_factory=list)
    """The side effect of the tool that needs approval."""
    seen: list[Seen] = field(default_factory=list)

    def respond(self, seen):
        """Words, or the names and arguments of tools to call."""
        assert seen.calls == len(seen.results), "model APIs refuse a call without its result"
        self.seen.append(seen)
        question = seen.questions[-1]
        if seen.after_tool:
            return f"The tool said: {seen.results[-1]}"
        if "weather" in question:
            return [("weather", {"city": "Oslo"})]
        if "delete" in question:
            folders = ["drafts", "notes"] if "both" in question else ["drafts"]
            return [("delete_files", {"folder": folder}) for folder in folders]
        return f"Questions: {len(seen.questions)}. Images: {len(seen.images)}. Last: {question}"

    def delete(self, folder):
        self.deleted.append(folder)
        return f"{folder} deleted"


def _pydantic_ai(framework):
    from pydantic_ai import Agent, BinaryContent, DeferredToolRequests
    from pydantic_ai.models.function import DeltaToolCall, FunctionModel
    from pydantic_ai.ui.ag_ui import AGUIAdapter
    from starlette.applications import Starlette
    from starlette.routing import Route

    async def model(messages, _info):
        seen = Seen()
        for part in (part for message in messages for part in message.parts):
            if part.part_kind == "user-prompt":
                content = [part.content] if isinstance(part.content, str) else part.content
                seen.questions.append("".join(c for c in content if isinstance(c, str)))
                seen.images += [c.data for c in content if isinstance(c, BinaryContent)]
            elif part.part_kind == "text":
                seen.answers.append(part.content)
            elif part.part_kind == "tool-return":
                seen.results.append(str(part.content))
            seen.calls += part.part_kind == "tool-call"
            seen.after_tool = part.part_kind == "tool-return"
        reply = framework.respond(seen)
        if isinstance(reply, str):
            yield reply[:5]
            yield reply[5:]
            return
        for index, (name, arguments) in enumerate(reply):
            yield {index: DeltaToolCall(name, json.dumps(arguments), tool_call_id=uuid.uuid4().hex)}

    agent = Agent(FunctionModel(stream_function=model), output_type=[str, DeferredToolRequests])

    @agent.tool_plain
    async def weather(city: str) -> str:
        return f"sunny in {city}"

    @agent.tool_plain(requires_approval=True)
    async def delete_files(folder: str) -> str:
        return framework.delete(folder)

    async def run(request):
        return await AGUIAdapter.dispatch_request(request, agent=agent)

    return Starlette(routes=[Route("/", run, methods=["POST"])])


def _langchain_model(framework):
    import base64

    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessageChunk
    from langchain_core.outputs import ChatGenerationChunk

    def read(messages):
        seen = Seen(after_tool=messages[-1].type == "tool")
        for message in messages:
            if message.type == "human":
                seen.questions.append(message.text)
                images = [block for block in message.content_blocks if block["type"] == "image"]
                seen.images += [base64.b64decode(image["base64"]) for image in images]
            elif message.type == "tool":
                seen.results.append(message.text)
            else:
                seen.answers += filter(None, [message.text])
                seen.calls += len(message.tool_calls)
        return seen

    class Model(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, *_, **__):
            return self

        def _generate(self, *_, **__):
            raise AssertionError("the server always streams")

        async def _astream(self, messages, *_, **__):
            reply = framework.respond(read(messages))
            if isinstance(reply, str):
                for piece in (reply[:5], reply[5:]):
                    yield ChatGenerationChunk(message=AIMessageChunk(piece))
                return
            for index, (name, arguments) in enumerate(reply):
                start = {"name": name, "args": "", "id": uuid.uuid4().hex, "index": index}
                for call in (start, {"args": json.dumps(arguments), "index": index}):
                    yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=[call]))

    return Model()


def _langgraph(framework, *, middleware, **options):
    from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
    from fastapi import FastAPI
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import interrupt

    def weather(city: str) -> str:
        """Tell the weather."""
        return f"sunny in {city}"

    def delete_files(folder: str) -> str:
        """Delete a folder."""
        if not middleware:
            # Careless on purpose: any resume at all lets it go on.
            interrupt(f"Delete {folder}?")
        return framework.delete(folder)

    graph = create_agent(
        _langchain_model(framework),
        [weather, delete_files],
        middleware=[HumanInTheLoopMiddleware({"delete_files": True})] if middleware else [],
        checkpointer=InMemorySaver(),
    )
    app = FastAPI()
    add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="agent", graph=graph, **options), "/")
    return app


APPS = {
    "pydantic-ai": _pydantic_ai,
    "langgraph": lambda framework: _langgraph(framework, middleware=False),
    "langgraph-outcome": lambda f: _langgraph(f, middleware=False, emit_interrupt_outcome=True),
    "langchain-middleware": lambda framework: _langgraph(framework, middleware=True),
}


@asynccontextmanager
async def serving(name):
    framework = Framework()
    config = uvicorn.Config(APPS[name](framework), log_config=None, lifespan="off", ws="none")
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        framework.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        await server.startup([listener])
        try:
            yield framework
        finally:
            await asyncio.wait_for(server.shutdown(), 5)
