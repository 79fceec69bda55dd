"""Settings as variables: the field `bot_token` of Slack's settings is `SLACK_BOT_TOKEN`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import get_args

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from adapters.contract.platform import Platform
from adapters.contract.settings import AccountSettings
from gateway.errors import ConfigError
from gateway.settings import Settings
from gateway.validation import cause_of, with_full_stop


@dataclass(frozen=True, slots=True)
class Variables[ModelT: BaseModel]:
    model: type[ModelT]
    prefix: str

    def name(self, field: str) -> str:
        return f"{self.prefix}{field.upper()}"

    def names(self) -> list[str]:
        return [self.name(field) for field in self.model.model_fields]

    def is_secret(self, field: str) -> bool:
        return _holds_secret(self.model.model_fields[field].annotation)

    def values(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Those that are set, by field."""
        fields = (field for field in self.model.model_fields if self.name(field) in environment)
        return {field: environment[self.name(field)] for field in fields}

    def load(self, environment: Mapping[str, str]) -> ModelT:
        try:
            return self.model.model_validate(self.values(environment))
        except ValidationError as error:
            raise ConfigError("\n".join(map(self._explain, error.errors()))) from None

    def faults(self, environment: Mapping[str, str]) -> dict[str, str]:
        """What is wrong with each variable by itself, by name."""
        try:
            self.model.model_validate(self.values(environment))
        except ValidationError as error:
            problems = (each for each in error.errors() if each["loc"])
            return {self.name(str(each["loc"][0])): cause_of(each) for each in problems}
        return {}

    def misspellings(self, given: Iterable[str]) -> Iterator[str]:
        """Only near misses, since other programs have variables with the same prefixes."""
        fields, names = list(self.model.model_fields), self.names()
        for name in given:
            if name.upper().startswith(self.prefix) and name not in names:
                field = name[len(self.prefix) :].lower()
                near = get_close_matches(field, fields, 1, cutoff=0.8)
                near += [each for each in fields if each.endswith(f"_{field}")]
                if near:
                    yield f"{name} is not a setting. Did you mean {self.name(near[0])}?"

    def _explain(self, problem: ErrorDetails) -> str:
        if not problem["loc"]:
            return with_full_stop(cause_of(problem))
        field = str(problem["loc"][0])
        state = " is not set" if problem["type"] == "missing" else f": {cause_of(problem)}"
        description = self.model.model_fields[field].description
        return f"{self.name(field)}{with_full_stop(state)} It is {description}."


def _holds_secret(annotation: object) -> bool:
    return annotation is SecretStr or any(map(_holds_secret, get_args(annotation)))


GATEWAY = Variables(Settings, "THREADLINE_")


def variables_of(platform: Platform) -> Variables[AccountSettings]:
    return Variables(platform.settings, f"{platform.name.upper()}_")


def is_on(platform: Platform, environment: Mapping[str, str]) -> bool:
    """Whether any of its credentials is set."""
    variables, fields = variables_of(platform), platform.settings.model_fields
    return any(
        fields[field].is_required() or variables.is_secret(field)
        for field in variables.values(environment)
    )
