"""Read the settings from the environment and `.env`, and name whatever is wrong with them."""

import difflib
import io
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, get_args

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import BaseModel, SecretStr, ValidationError

from adapters.contract.platform import Platform
from adapters.contract.settings import AccountSettings
from gateway.errors import OperatorError
from gateway.platforms import platforms
from gateway.settings import PREFIX, Settings

log = logging.getLogger(__name__)
ModelT = TypeVar("ModelT", bound=BaseModel)


class ConfigError(OperatorError):
    """One line for each thing to fix. It quotes no value, since values can be secrets."""


@dataclass(frozen=True, slots=True)
class AccountConfig:
    name: str
    """Its webhook's path below /webhooks/, and the first part of all its stored keys."""
    platform: Platform
    settings: AccountSettings


@dataclass(frozen=True, slots=True)
class Config:
    settings: Settings
    accounts: Sequence[AccountConfig]

    def secrets(self) -> Iterator[str]:
        for model in (self.settings, *(account.settings for account in self.accounts)):
            for _, value in model:
                many = value.values() if isinstance(value, dict) else value
                for each in many if isinstance(value, dict | tuple) else [value]:
                    if isinstance(each, SecretStr):
                        yield each.get_secret_value()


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


def load_config(environment: Mapping[str, str]) -> Config:
    problems: list[str] = []
    accounts = []
    for platform in platforms().values():
        if is_on(platform, environment):
            try:
                accounts.append(load_account(platform, environment))
            except ConfigError as error:
                problems.append(str(error))
    try:
        settings = load_settings(environment)
    except ConfigError as error:
        problems.insert(0, str(error))
    if problems:
        raise ConfigError("\n".join(problems))
    return Config(settings, accounts)


def load_settings(environment: Mapping[str, str]) -> Settings:
    return _load(Settings, PREFIX, environment)


def load_account(platform: Platform, environment: Mapping[str, str]) -> AccountConfig:
    settings = _load(platform.settings, prefix_of(platform), environment)
    return AccountConfig(platform.name, platform, settings)


def prefix_of(platform: Platform) -> str:
    return f"{platform.name.upper()}_"


def is_on(platform: Platform, environment: Mapping[str, str]) -> bool:
    """Whether any of its credentials is set."""
    return any(
        f"{prefix_of(platform)}{name.upper()}" in environment
        for name, field in platform.settings.model_fields.items()
        if field.is_required() or SecretStr in (field.annotation, *get_args(field.annotation))
    )


def values_for(
    model: type[BaseModel], prefix: str, environment: Mapping[str, str]
) -> dict[str, str]:
    """The model's settings that are set, by field name."""
    variables = {name: f"{prefix}{name.upper()}" for name in model.model_fields}
    return {name: environment[each] for name, each in variables.items() if each in environment}


def _load(model: type[ModelT], prefix: str, environment: Mapping[str, str]) -> ModelT:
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
