"""A Pydantic AI agent that is built from settings."""

from contextlib import AsyncExitStack, aclosing
from typing import Any, cast

import openai
from pydantic_ai import Agent, ModelSettings, UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.providers.openai import OpenAIProvider

from runtime.access import caller_of
from runtime.configured.knowledge import Knowledge
from runtime.configured.servers import connected
from runtime.configured.settings import ConfiguredSettings
from runtime.configured.skills import read_skills
from runtime.configured.tools import Guarded, knowledge_tools, skill_tools
from runtime.errors import Failure, RunFailure
from runtime.local import LoadError
from runtime.local.base import Events, LocalRunner
from runtime.local.pydantic_ai import PydanticAiRunner
from runtime.requests import Caller
from runtime.runner import RunInput

_CHECK_SECONDS = 10
_MALFORMED_CALLS = 3


class ConfiguredRunner(LocalRunner):
    reports_tool_calls = True

    def __init__(self, name: str, settings: ConfiguredSettings) -> None:
        """Raises `LoadError`, whose text starts with the key at fault."""
        self._settings = settings
        self._model = _model(settings)
        self._agent = Agent(
            self._model,
            name=name,
            deps_type=Caller,
            instructions=settings.instructions or None,
            toolsets=_own_tools(settings),
            retries=_MALFORMED_CALLS,
            model_settings=cast(
                ModelSettings,
                settings.model_dump(include={"temperature", "max_tokens"}, exclude_none=True),
            ),
        )

    async def events(self, run: RunInput) -> Events:
        async with AsyncExitStack() as stack:
            servers = self._settings.mcp.items()
            toolsets = [await stack.enter_async_context(connected(*each)) for each in servers]
            options = {"deps": caller_of(run.request), "toolsets": toolsets}
            bridge = PydanticAiRunner(self._agent, lambda _: options)
            async for event in await stack.enter_async_context(aclosing(bridge.events(run))):
                yield event

    async def check(self) -> None:
        if self._settings.base_url and isinstance(self._model, OpenAIChatModel):
            await _check_address(self._model.client)
        for name, server in self._settings.mcp.items():
            async with connected(name, server):
                pass


async def _check_address(client: openai.AsyncOpenAI) -> None:
    try:
        await client.with_options(max_retries=0, timeout=_CHECK_SECONDS).get("/models", cast_to=str)
    except openai.APIConnectionError:
        raise RunFailure(Failure.UNREACHABLE, "the model's base_url cannot be reached") from None
    except openai.APIStatusError as error:
        # Not every server lists its models.
        if error.status_code in (401, 403):
            raise RunFailure(Failure.REFUSED, "the model's server refuses the api_key") from None


def _model(settings: ConfiguredSettings) -> Model:
    key = settings.api_key.get_secret_value() if settings.api_key else None
    if settings.base_url:
        # With no key at all, the client would send OPENAI_API_KEY to this other server.
        provider = OpenAIProvider(base_url=settings.base_url, api_key=key or "none")
        return OpenAIChatModel(settings.model, provider=provider)
    if ":" not in settings.model:
        raise LoadError("model: give base_url too, or write it as provider:name.")

    def provider_for(name: str) -> Provider[Any]:
        kind: Any = infer_provider_class(name)
        try:
            return cast(Provider[Any], kind(api_key=key) if key else kind())
        except UserError as error:
            if key or "API_KEY" not in str(error):
                raise
            raise LoadError('api_key: it is missing. Write { env = "VARIABLE" }.') from None

    try:
        return infer_model(settings.model, provider_for)
    except (UserError, ImportError, ValueError, TypeError) as error:
        raise LoadError(f"model: {error}") from None


def _own_tools(settings: ConfiguredSettings) -> list[Guarded]:
    toolsets = []
    if skills := settings.skills:
        try:
            toolsets.append(Guarded(skill_tools(read_skills(skills.folder)), skills.users))
        except ValueError as error:
            raise LoadError(f"skills: {error}.") from None
    if knowledge := settings.knowledge:
        toolsets.append(Guarded(knowledge_tools(Knowledge(knowledge.folder)), knowledge.users))
    return toolsets
