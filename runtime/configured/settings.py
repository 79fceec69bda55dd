"""What a configured agent is made of."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from runtime.tables import Address, Ids, Name, Table, Text, nearest


class Folder(Table):
    folder: Path
    users: Ids | None = None

    @field_validator("folder")
    @classmethod
    def _exists(cls, folder: Path, info: ValidationInfo) -> Path:
        """The context's `folder` is where a relative path starts."""
        start: Path = (info.context or {}).get("folder", Path())
        if not (found := (start / folder.expanduser()).resolve()).is_dir():
            raise ValueError(f"there is no folder {found}")
        return found


def _folder_table(value: object) -> object:
    return {"folder": value} if isinstance(value, str) else value


class McpServer(Table):
    url: Address | None = None
    token: SecretStr | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    command: tuple[Text, ...] = ()
    environment: dict[str, SecretStr] = Field(default_factory=dict)
    tools: Ids = Field(description='the tools that the agent may call, or "*" for all')
    approval: Ids = ()
    users: Ids | None = None
    tool_users: dict[str, Ids] = Field(default_factory=dict)
    timeout_seconds: float = Field(120, gt=0, allow_inf_nan=False)

    @property
    def named_tools(self) -> list[str]:
        return [name for name in (*self.tools, *self.approval) if name != "*"] + [*self.tool_users]

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give either url or command")
        if (self.token or self.headers) if self.command else self.environment:
            raise ValueError("token and headers go with url, and environment with command")
        for name in self.named_tools if "*" not in self.tools else ():
            if name not in self.tools:
                raise ValueError(f"{name} is not among its tools. {nearest(name, self.tools)}")
        return self


class ConfiguredSettings(Table):
    model: Text
    base_url: Address | None = None
    api_key: SecretStr | None = None
    instructions: str = ""
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, gt=0)
    skills: Annotated[Folder | None, BeforeValidator(_folder_table)] = None
    knowledge: Annotated[Folder | None, BeforeValidator(_folder_table)] = None
    mcp: dict[Name, McpServer] = Field(default_factory=dict)
