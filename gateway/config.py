"""Join the variables, threadline.toml and a program's own agents, and name whatever is wrong."""

import json
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adapters.contract.platform import Platform
from adapters.contract.settings import AccountSettings
from gateway.errors import ConfigError
from gateway.platforms import platforms
from gateway.routing.file import ConfigFile
from gateway.routing.reader import Reader, secrets_in
from gateway.routing.router import Router
from gateway.routing.schema import AgentSpec, Hooks, ImportedAgent, RemoteAgent
from gateway.settings import Settings
from gateway.variables import GATEWAY, is_on, variables_of
from runtime.agent import Agent
from runtime.hooks import PostHook, PreHook
from runtime.tables import checked_name

log = logging.getLogger(__name__)
_DEFAULT_FILE = Path("threadline.toml")


@dataclass(frozen=True, slots=True)
class AccountConfig:
    name: str
    """Its webhook's path below /webhooks/, and the first part of all its stored keys."""
    platform: Platform
    settings: AccountSettings
    router: Router = field(default_factory=Router)


@dataclass(frozen=True, slots=True)
class Code:
    """What a program hands to `create_app`."""

    agents: Mapping[str, object] = field(default_factory=dict)
    pre_hooks: Sequence[PreHook] = ()
    post_hooks: Sequence[PostHook] = ()


@dataclass(frozen=True, slots=True)
class Config:
    settings: Settings
    accounts: Sequence[AccountConfig]
    agents: Mapping[str, AgentSpec]
    """The default comes first."""
    hooks: Hooks
    file: Path | None
    code: Code
    warnings: Sequence[str]

    def secrets(self) -> Iterator[str]:
        accounts = [account.settings for account in self.accounts]
        for _, secret in secrets_in([self.settings, accounts, dict(self.agents), self.hooks]):
            yield secret


def load_config(environment: Mapping[str, str], code: Code | None = None) -> Config:
    return require_sound(*examine_config(environment, code))


def require_sound(config: Config, problems: Sequence[str]) -> Config:
    for warning in config.warnings:
        log.warning("%s", warning)
    if problems:
        raise ConfigError("\n".join(problems))
    return config


def examine_config(
    environment: Mapping[str, str], code: Code | None = None
) -> tuple[Config, list[str]]:
    """All that is valid, and a line for each problem. A bad setting is left at its default."""
    code = code or Code()
    problems: list[str] = []
    settings = _usable_settings(environment, problems)
    reader = Reader(settings.config or _DEFAULT_FILE, environment)
    path = reader.path if settings.config or os.path.lexists(reader.path) else None
    tables = reader.parse() if path else {}
    turned_on = [platform for platform in platforms().values() if is_on(platform, environment)]
    accounts: dict[str, AccountSettings] = {}
    for platform in turned_on:
        try:
            accounts[platform.name] = variables_of(platform).load(environment)
        except ConfigError as error:
            problems += str(error).splitlines()
    agents = _agents_outside_the_file(settings, code, problems)
    file = ConfigFile(reader, tables, [platform.name for platform in turned_on], agents)
    accounts |= file.accounts
    problems += [*reader.problems, *_bots_used_twice(accounts)]
    listed = []
    for name, each in accounts.items():
        platform = platforms()[name.partition("/")[0]]
        router = Router(platform.name, name, file.agents, file.routes)
        listed.append(AccountConfig(name, platform, each, router))
    # The file's own variables are no misspellings, however like a setting they look.
    given = sorted(environment.keys() - reader.variables)
    groups = (GATEWAY, *map(variables_of, platforms().values()))
    warnings = [warning for variables in groups for warning in variables.misspellings(given)]
    return Config(settings, listed, file.agents, file.hooks, path, code, warnings), problems


def _usable_settings(environment: Mapping[str, str], problems: list[str]) -> Settings:
    try:
        return GATEWAY.load(environment)
    except ConfigError as error:
        problems += str(error).splitlines()
    faulty = GATEWAY.faults(environment)
    return GATEWAY.load({name: value for name, value in environment.items() if name not in faulty})


def _agents_outside_the_file(
    settings: Settings, code: Code, problems: list[str]
) -> dict[str, AgentSpec]:
    agents: dict[str, AgentSpec] = {}
    if settings.agent_url and settings.agent:
        problems.append("THREADLINE_AGENT_URL and THREADLINE_AGENT are both set. Remove one.")
    if settings.agent_url:
        values: dict[str, Any] = {
            name: getattr(settings, f"agent_{name}")
            for name in RemoteAgent.model_fields.keys() - AgentSpec.model_fields.keys()
        }
        agents["default"] = RemoteAgent.model_construct(**values)
    elif settings.agent:
        agents["default"] = ImportedAgent(object=settings.agent)
    for name, agent in code.agents.items():
        try:
            description = agent.description if isinstance(agent, Agent) else ""
            agents[checked_name(name)] = AgentSpec(description=description)
        except ValueError as error:
            problems.append(f"create_app() is given the agent {name!r}, but {error}.")
    return agents


def _bots_used_twice(accounts: Mapping[str, AccountSettings]) -> Iterator[str]:
    """They would take each other's webhook, and spend one rate limit twice."""
    seen: dict[object, str] = {}
    for name, settings in accounts.items():
        fields = type(settings).model_fields.items()
        credentials = [getattr(settings, key) for key, each in fields if each.is_required()]
        if credentials and (first := seen.setdefault((type(settings), *credentials), name)) != name:
            yield f"The accounts {first} and {name} have the same credentials. Keep one."


def load_account(platform: Platform, environment: Mapping[str, str]) -> AccountConfig:
    return AccountConfig(platform.name, platform, variables_of(platform).load(environment))


def allow_setting(account: str, platform: Platform, ids: Sequence[str]) -> str:
    """The line that admits these ids, as it is written where the account is set up."""
    if account == platform.name:
        return f"{variables_of(platform).name('allow')}={','.join(ids)}"
    return f"[accounts.{account.replace('/', '.')}] allow = {json.dumps(ids)}"
