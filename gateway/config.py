"""Read the environment, `.env` and threadline.toml, and name whatever is wrong with them."""

import difflib
import io
import json
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import BaseModel, SecretStr, ValidationError

from adapters.contract.platform import Platform
from adapters.contract.settings import AccountSettings
from gateway.errors import OperatorError
from gateway.platforms import platforms
from gateway.routing.file import ConfigFile
from gateway.routing.reader import Reader, secrets_in
from gateway.routing.router import Router
from gateway.routing.schema import AgentSpec, Hooks, ImportedAgent, RemoteAgent
from gateway.settings import PREFIX, Settings
from runtime.agent import Agent
from runtime.hooks import PostHook, PreHook
from runtime.tables import checked_name

log = logging.getLogger(__name__)
ModelT = TypeVar("ModelT", bound=BaseModel)
DEFAULT_FILE = Path("threadline.toml")


class ConfigError(OperatorError):
    """One line for each thing to fix. It quotes no value, since values can be secrets."""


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

    def secrets(self) -> Iterator[str]:
        accounts = [account.settings for account in self.accounts]
        for _, secret in secrets_in([self.settings, accounts, dict(self.agents), self.hooks]):
            yield secret


def read_environment(env_file: Path = Path(".env")) -> dict[str, str]:
    """The process's variables over those of the file. An empty value counts as unset."""
    values = [*read_env_file(env_file).items(), *os.environ.items()]
    return {name: value.strip() for name, value in values if value.strip()}


def read_env_file(path: Path) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and line.value is None):
            blank = len(line.original.string) - len(line.original.string.lstrip())
            number = line.original.line + line.original.string.count("\n", 0, blank)
            raise ConfigError(f"{path}, line {number}: write NAME=value, and close any quotes.")
    # No interpolation: a `$` in a secret is just a character.
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value or "" for name, value in values.items()}


def load_config(environment: Mapping[str, str], code: Code | None = None) -> Config:
    config, problems = examine_config(environment, code)
    if problems:
        raise ConfigError("\n".join(problems))
    return config


def examine_config(
    environment: Mapping[str, str], code: Code | None = None
) -> tuple[Config, list[str]]:
    """All that is valid, and a line for each problem. A bad setting is left at its default."""
    code, named = code or Code(), environment.get(f"{PREFIX}CONFIG")
    reader = Reader(Path(named or DEFAULT_FILE), environment)
    path = reader.path if named or os.path.lexists(reader.path) else None
    tables = reader.parse() if path else {}
    problems: list[str] = []
    settings = _usable_settings(environment, problems)
    turned_on = [platform for platform in platforms().values() if is_on(platform, environment)]
    accounts: dict[str, AccountSettings] = {}
    for platform in turned_on:
        prefix = prefix_of(platform)
        # The file's own variables are no misspellings, however like a setting they look.
        own = {f"{prefix}{name.upper()}" for name in platform.settings.model_fields}
        values = {k: v for k, v in environment.items() if k in own or k not in reader.variables}
        try:
            accounts[platform.name] = load_model(platform.settings, prefix, values)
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
    return Config(settings, listed, file.agents, file.hooks, path, code), problems


def _usable_settings(environment: Mapping[str, str], problems: list[str]) -> Settings:
    try:
        return load_settings(environment)
    except ConfigError as error:
        problems += (lines := str(error).splitlines())
    bad = {line.partition(" ")[0] for line in lines}
    rest = {name: value for name, value in environment.items() if name not in bad}
    return Settings.model_validate(values_for(Settings, PREFIX, rest))


def _agents_outside_the_file(
    settings: Settings, code: Code, problems: list[str]
) -> dict[str, AgentSpec]:
    agents: dict[str, AgentSpec] = {}
    if settings.agent_url and settings.agent:
        problems.append(f"{PREFIX}AGENT_URL and {PREFIX}AGENT are both set. Remove one.")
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


def load_settings(environment: Mapping[str, str]) -> Settings:
    return load_model(Settings, PREFIX, environment)


def load_account(platform: Platform, environment: Mapping[str, str]) -> AccountConfig:
    settings = load_model(platform.settings, prefix_of(platform), environment)
    return AccountConfig(platform.name, platform, settings)


def prefix_of(platform: Platform) -> str:
    return f"{platform.name.upper()}_"


def allow_setting(account: str, platform: Platform, ids: Sequence[str]) -> str:
    """The line that admits these ids, as it is written where the account is set up."""
    if account == platform.name:
        return f"{prefix_of(platform)}ALLOW={','.join(ids)}"
    return f"[accounts.{account.replace('/', '.')}] allow = {json.dumps(ids)}"


def is_on(platform: Platform, environment: Mapping[str, str]) -> bool:
    """Whether any of its credentials is set."""
    return any(
        f"{prefix_of(platform)}{name.upper()}" in environment
        for name, each in platform.settings.model_fields.items()
        if each.is_required() or SecretStr in (each.annotation, *get_args(each.annotation))
    )


def values_for(
    model: type[BaseModel], prefix: str, environment: Mapping[str, str]
) -> dict[str, str]:
    """The model's settings that are set, by field name."""
    variables = {name: f"{prefix}{name.upper()}" for name in model.model_fields}
    return {name: environment[each] for name, each in variables.items() if each in environment}


def load_model(model: type[ModelT], prefix: str, environment: Mapping[str, str]) -> ModelT:
    known = [name.upper() for name in model.model_fields]
    for variable in environment:
        name = variable.removeprefix(prefix)
        if name != variable and name not in known:
            for near in difflib.get_close_matches(name, known, 1, cutoff=0.8):
                log.warning("%s is not a setting. Did you mean %s%s?", variable, prefix, near)
    try:
        return model.model_validate(values_for(model, prefix, environment))
    except ValidationError as error:
        raise ConfigError("\n".join(_explain(model, prefix, error))) from None


def _explain(model: type[BaseModel], prefix: str, error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        cause = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            yield cause
            continue
        name = str(problem["loc"][0])
        state = "is not set" if problem["type"] == "missing" else f"is not valid ({cause})"
        yield f"{prefix}{name.upper()} {state}. It is {model.model_fields[name].description}."
