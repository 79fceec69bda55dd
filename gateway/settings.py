"""The gateway's own settings. The field `agent_url` is the variable `THREADLINE_AGENT_URL`."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from adapters.contract.settings import SecureUrl, Token

MIB = 2**20


def _http_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise ValueError("must be a whole address that starts with http:// or https://")


def _json_object(value: object) -> object:
    with suppress(ValueError):
        value = json.loads(value) if isinstance(value, str) else value
    if not isinstance(value, dict):
        raise ValueError("must be a JSON object")
    return value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


HttpUrl = Annotated[str, AfterValidator(_http_url)]
AnyCase = BeforeValidator(_lower)
AgentProtocol = Annotated[Literal["agui", "caipe", "agent-kernel"], AnyCase]
AgentHistory = Annotated[Literal["all", "new"], AnyCase]
# No shell has expanded a `~` that is written in .env.
HomePath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]
Count = Annotated[int, Field(gt=0)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Size = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    agent_url: HttpUrl | None = Field(
        None, description="the agent's AG-UI endpoint, such as http://localhost:9000/"
    )
    agent_token: Token | None = Field(None, description="a bearer token for the agent")
    agent_headers: Annotated[dict[str, SecretStr], BeforeValidator(_json_object)] = Field(
        {}, description='other headers for the agent, such as {"X-Api-Key": "..."}'
    )
    agent_protocol: AgentProtocol = Field(
        "agui", description="the agent's protocol: agui, caipe or agent-kernel"
    )
    agent_id: str | None = Field(
        None, description="the agent's name on a CAIPE or Agent Kernel server"
    )
    agent_history: AgentHistory = Field(
        "all", description="what the agent is sent: the transcript (all) or the new message (new)"
    )
    agent: str | None = Field(None, description="an agent in this process, as module:object")
    config: HomePath | None = Field(
        None, description="the file of accounts, agents and routes, if not ./threadline.toml"
    )
    agent_patience_seconds: Seconds = Field(
        15, description="how long an agent that cannot be reached is tried again"
    )

    data_dir: HomePath = Field(
        Path(".threadline"), description="the folder for the store and files"
    )
    database_url: SecretStr | None = Field(
        None, description="a postgresql:// address, for a store that several nodes share"
    )
    queue_url: SecretStr | None = Field(
        None, description="a nats://, sqs:// or kafka:// address, for handing out work"
    )
    role: Annotated[Literal["all", "ingress", "worker"], AnyCase] = Field(
        "all", description="what this node does: all, ingress or worker"
    )
    retention_days: Size | None = Field(
        None, description="the idle days after which a conversation is erased"
    )
    public_url: SecureUrl | None = Field(
        None, description="the address at which the platforms reach this server"
    )
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = Field(
        "info", description="the log's level: debug, info, warning or error"
    )
    log_format: Annotated[Literal["text", "json"], AnyCase] = Field(
        "text", description="the log's format: text or json"
    )
    api_token: Token | None = Field(
        None, description="the bearer token of the HTTP API, which is off without one"
    )
    metrics_token: Token | None = Field(
        None, description="the bearer token of /metrics, which is off without one"
    )
    execution_mode: Annotated[Literal["rest_sync", "rest_async", "async", "stream"], AnyCase] = (
        Field(
            "rest_sync",
            description="the API's default reply: rest_sync, rest_async, async or stream",
        )
    )

    rerun: Annotated[Literal["safe", "always", "never"], AnyCase] = Field(
        "safe", description="whether a run cut short by a crash runs again: safe, always or never"
    )
    grace_seconds: Seconds = Field(25, description="how long replies may go on after SIGTERM")
    tool_progress: Annotated[Literal["off", "names", "details"], AnyCase] = Field(
        "names", description="what is shown of tool calls: off, names or details"
    )
    prompt_seconds: Seconds = Field(86_400, description="how long a prompt can be answered")
    prompt_waited_seconds: Seconds = Field(
        900, description="how much longer a prompt lasts once a message waits behind it"
    )

    max_body_mib: Size = Field(4, description="the largest webhook body")
    max_api_body_mib: Size = Field(72, description="the largest body of an API request")
    max_attachment_mib: Size = Field(20, description="the largest attachment")
    max_turn_attachments_mib: Size = Field(
        50, description="the size of a turn's files, in each direction"
    )
    max_waiting: Count = Field(100, description="the most messages waiting in one conversation")
    max_per_minute: Count = Field(60, description="the most messages from one sender in a minute")
    max_bot_turns: Count = Field(
        3, description="the most answers to other bots until a person speaks"
    )
    max_runs: Count = Field(500, description="the most runs at once")
    max_run_seconds: Size = Field(1800, description="the longest run")
    max_silence_seconds: Size = Field(300, description="the longest silence within a run")
    max_event_mib: Size = Field(64, description="the largest event from an agent")
    max_answer_characters: Count = Field(500_000, description="the longest answer")
    max_history_turns: Count = Field(50, description="the turns of history sent to the agent")
    max_history_mib: Size = Field(50, description="the size of the history sent to the agent")
