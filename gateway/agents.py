"""Build the agents and the runtime that the settings describe."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import aiohttp

from gateway.config import Config
from gateway.errors import ConfigError
from gateway.routing import schema
from gateway.settings import MIB, Settings
from gateway.store.database import Database
from gateway.store.prompts import SqlPrompts
from gateway.store.sessions import SqlSessions
from runtime.access import OnlyFor
from runtime.agent import Agent
from runtime.approvals import Approvals
from runtime.builtin_hooks import build_hooks
from runtime.chat_service import ChatService
from runtime.files import FileStore, MemoryFiles
from runtime.hooks import PostHook, PreHook
from runtime.limits import Limits
from runtime.local import LoadError, load_object, local_runner
from runtime.runner import Runner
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


def require_agent(config: Config) -> None:
    """Also imports the user's code, which may not expect a running event loop."""
    if not config.agents:
        description = Settings.model_fields["agent_url"].description
        raise ConfigError(
            f"THREADLINE_AGENT_URL is not set. It is {description}. "
            "Run `threadline init`, or give an agent by THREADLINE_AGENT or in threadline.toml."
        )
    _own_hooks(config, "hooks", config.hooks)
    for name, spec in config.agents.items():
        _own_hooks(config, f"agents.{name}.hooks", spec.hooks)
        _in_process(config, name)


def runtime_for(config: Config, session: aiohttp.ClientSession | None = None) -> Runtime:
    """With everything in memory."""
    return _Builder(config, session, MemoryFiles(), None).runtime()


def chat_service(
    config: Config, session: aiohttp.ClientSession | None, database: Database, files: FileStore
) -> ChatService:
    return ChatService(_Builder(config, session, files, database).runtime())


class _Builder:
    def __init__(
        self,
        config: Config,
        session: aiohttp.ClientSession | None,
        files: FileStore,
        database: Database | None,
    ) -> None:
        self._config = config
        self._session = session
        self._files = files
        self._database = database
        self._limits = limits_of(config.settings)
        self._built: dict[str, Agent] = {}

    def runtime(self) -> Runtime:
        config, database = self._config, self._database
        require_agent(config)
        pre_hooks, post_hooks = self._hooks("hooks", config.hooks)
        prompts = SqlPrompts(database) if database else None
        return Runtime(
            [self._agent(name) for name in config.agents],
            sessions=SqlSessions(database, self._files) if database else None,
            approvals=Approvals(prompts, lifetime=config.settings.prompt_seconds),
            pre_hooks=[*pre_hooks, *config.code.pre_hooks],
            post_hooks=[*config.code.post_hooks, *post_hooks],
            limits=self._limits,
        )

    def _agent(self, name: str) -> Agent:
        if name not in self._built:
            spec = self._config.agents[name]
            agent = _in_process(self._config, name) or Agent(name, self._runner(name, spec))
            pre_hooks, post_hooks = self._hooks(f"agents.{name}.hooks", spec.hooks)
            access = [] if spec.users is None else [OnlyFor(spec.users)]
            self._built[name] = replace(
                agent,
                description=spec.description or agent.description,
                pre_hooks=[*access, *pre_hooks, *agent.pre_hooks],
                post_hooks=[*agent.post_hooks, *post_hooks],
            )
        return self._built[name]

    def _hooks(self, key: str, hooks: schema.Hooks) -> tuple[list[PreHook], list[PostHook]]:
        """The guardrails are nearest to the chat, so that they screen what other hooks add."""
        pre_hooks, post_hooks = build_hooks(hooks, session=self._session, files=self._files)
        own_pre_hooks, own_post_hooks = _own_hooks(self._config, key, hooks)
        return [*pre_hooks, *own_pre_hooks], [*own_post_hooks, *post_hooks]

    def _runner(self, name: str, spec: schema.AgentSpec) -> Runner:
        if isinstance(spec, schema.Workflow):
            return self._workflow(name, spec)
        if isinstance(spec, schema.ConfiguredAgent):
            return _configured(self._config, name, spec)
        assert isinstance(spec, schema.RemoteAgent)
        return remote_runner(
            spec.protocol,
            spec.url,
            self._session,
            token=spec.token.get_secret_value() if spec.token else None,
            headers={key: value.get_secret_value() for key, value in spec.headers.items()},
            agent_id=spec.id,
            history=spec.history,
            limits=self._limits,
        )

    def _workflow(self, name: str, spec: schema.Workflow) -> Runner:
        from gateway.routing.journal import SqlJournal
        from runtime.workflows.progress import NoJournal
        from runtime.workflows.runner import WorkflowRunner
        from runtime.workflows.workflow import Workflow

        settings = self._config.settings
        workflow = Workflow(
            name,
            spec.steps,
            {step.agent: self._agent(step.agent) for step in spec.steps if step.agent},
            SqlJournal(self._database) if self._database else NoJournal(),
            self._limits,
            settings.rerun,
            settings.agent_patience_seconds,
        )
        return WorkflowRunner(workflow)


def _configured(config: Config, name: str, spec: schema.ConfiguredAgent) -> Runner:
    try:
        from runtime.configured.runner import ConfiguredRunner
    except ImportError:
        cause = "a configured agent needs an extra. Run: pip install 'threadline[agents]'"
        raise ConfigError(f"{config.file}: agents.{name}: {cause}") from None
    with _blaming(f"{config.file}: agents.{name}."):
        return ConfiguredRunner(name, spec)


def _in_process(config: Config, name: str) -> Agent | None:
    spec = config.agents[name]
    if name in config.code.agents:
        origin = f"The agent {name}, given to create_app(): "
    elif not isinstance(spec, schema.ImportedAgent):
        return None
    elif name == "default" and config.settings.agent:
        origin = "THREADLINE_AGENT: "
    else:
        origin = f"{config.file}: agents.{name}.object: "
    with _blaming(origin):
        if isinstance(spec, schema.ImportedAgent):
            target = load_object(spec.object)
        else:
            target = config.code.agents[name]
        if isinstance(target, Agent):
            return replace(target, name=name)
        return Agent(name, local_runner(target))


def _own_hooks(
    config: Config, key: str, hooks: schema.Hooks
) -> tuple[list[PreHook], list[PostHook]]:
    with _blaming(f"{config.file}: {key}.pre: "):
        pre_hooks = _load_hooks(hooks.pre, PreHook)
    with _blaming(f"{config.file}: {key}.post: "):
        return pre_hooks, _load_hooks(hooks.post, PostHook)


def _load_hooks[HookT: (PreHook, PostHook)](
    references: Sequence[str], kind: type[HookT]
) -> list[HookT]:
    hooks = []
    for reference in references:
        if not isinstance(hook := load_object(reference), kind):
            raise LoadError(f"{reference} must be an instance of a gateway.{kind.__name__} class.")
        hooks.append(hook)
    return hooks


@contextmanager
def _blaming(origin: str) -> Iterator[None]:
    try:
        yield
    except LoadError as error:
        raise ConfigError(f"{origin}{error}") from None
