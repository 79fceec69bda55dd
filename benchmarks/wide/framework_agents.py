"""An agent of each framework, as `THREADLINE_AGENT` names it. Its model is at OPENAI_BASE_URL."""

import json
import os
from functools import cache

import aiohttp


async def _deltas():
    """For the frameworks whose OpenAI client is a further package."""
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    async with aiohttp.request("POST", url, json={"stream": True}) as response:
        async for line in response.content:
            if line.startswith(b"data: {"):
                yield json.loads(line[6:])["choices"][0]["delta"].get("content", "")


def _pydantic_ai():
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel

    return Agent(OpenAIChatModel("scripted"))


def _langgraph():
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessageChunk
    from langchain_core.outputs import ChatGenerationChunk

    class Model(BaseChatModel):
        _llm_type = "scripted"

        def _generate(self, *_, **__):
            raise AssertionError("the bridge always streams")

        async def _astream(self, *_, **__):
            async for delta in _deltas():
                yield ChatGenerationChunk(message=AIMessageChunk(delta))

    return create_agent(Model())


def _openai_agents():
    from agents import Agent, OpenAIChatCompletionsModel
    from openai import AsyncOpenAI

    return Agent("Assistant", model=OpenAIChatCompletionsModel("scripted", AsyncOpenAI()))


def _adk():
    from google.adk.agents import Agent
    from google.adk.models import BaseLlm, LlmResponse
    from google.genai import types

    def said(text, **more):
        content = types.Content(role="model", parts=[types.Part(text=text)])
        return LlmResponse(content=content, **more)

    class Model(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            deltas = []
            async for delta in _deltas():
                deltas.append(delta)
                yield said(delta, partial=True)
            yield said("".join(deltas))

    return Agent(name="assistant", model=Model(model="scripted"))


def _smolagents():
    from smolagents import CodeAgent, OpenAIModel

    return CodeAgent(tools=[], model=OpenAIModel("scripted"))


BUILDERS = {
    "pydantic_ai": _pydantic_ai,
    "langgraph": _langgraph,
    "openai_agents": _openai_agents,
    "adk": _adk,
    "smolagents": _smolagents,
}


@cache
def __getattr__(name):
    """A process imports only the framework that it measures."""
    if name not in BUILDERS:
        raise AttributeError(name)
    return BUILDERS[name]()
