"""Build the runtime that the settings describe, on the gateway's store."""

import aiohttp

from gateway.config import Config, ConfigError
from gateway.settings import MIB, Settings
from gateway.store.database import Database
from gateway.store.prompts import SqlPrompts
from gateway.store.sessions import SqlSessions
from runtime.agent import Agent
from runtime.approvals import Approvals
from runtime.chat_service import ChatService
from runtime.files import FileStore
from runtime.limits import Limits
from runtime.runners import remote_runner
from runtime.runtime import Runtime


def limits_of(settings: Settings) -> Limits:
    return Limits(
        run_seconds=settings.max_run_seconds,
        silence_seconds=settings.max_silence_seconds,
        event_bytes=int(settings.max_event_mib * MIB),
        answer_characters=settings.max_answer_characters,
        history_turns=settings.max_history_turns,
        history_bytes=int(settings.max_history_mib * MIB),
    )


def require_agent(config: Config) -> str:
    if not config.settings.agent_url:
        description = Settings.model_fields["agent_url"].description
        raise ConfigError(f"THREADLINE_AGENT_URL is not set. It is {description}.")
    return config.settings.agent_url


def configured_agents(config: Config, session: aiohttp.ClientSession) -> list[Agent]:
    settings = config.settings
    runner = remote_runner(
        settings.agent_protocol,
        require_agent(config),
        session,
        token=settings.agent_token.get_secret_value() if settings.agent_token else None,
        headers={name: value.get_secret_value() for name, value in settings.agent_headers.items()},
        agent_id=settings.agent_id,
        history=settings.agent_history,
        limits=limits_of(settings),
    )
    return [Agent("default", runner)]


def chat_service(
    config: Config, session: aiohttp.ClientSession, database: Database, files: FileStore
) -> ChatService:
    runtime = Runtime(
        configured_agents(config, session),
        sessions=SqlSessions(database, files),
        approvals=Approvals(SqlPrompts(database), lifetime=config.settings.prompt_seconds),
        limits=limits_of(config.settings),
    )
    return ChatService(runtime)
