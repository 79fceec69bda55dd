"""What threadline.toml sets up, checked as a whole."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from adapters.contract.settings import AccountSettings
from gateway.platforms import platforms
from gateway.routing.reader import Key, Reader
from gateway.routing.schema import KINDS, AgentSpec, Document, Route, Workflow
from gateway.variables import variables_of
from runtime.tables import checked_name, nearest


class ConfigFile:
    """Mistakes go to the reader, and what they concern is left out."""

    def __init__(
        self,
        reader: Reader,
        tables: Mapping[str, Any],
        accounts: Collection[str],
        agents: Mapping[str, AgentSpec],
    ) -> None:
        """`accounts` and `agents` are those that the environment and the code have set up."""
        self._reader = reader
        document = self._document(tables)
        self.hooks = document.hooks
        self.routes = document.routes
        self.accounts: dict[str, AccountSettings] = {}
        self.agents = dict(agents)
        self._account_names = list(accounts)
        self._agent_names = list(dict.fromkeys([*agents, *document.agents]))
        for platform, named in document.accounts.items():
            self._read_accounts(platform, named)
        for name, values in document.agents.items():
            self._read_agent(name, values)
        self._check_workflows()
        for number, route in enumerate(self.routes):
            self._check_route(number, route)
        default = document.default_agent or "default"
        if document.default_agent:
            reader.refer(("default_agent",), "agent", [default], self._agent_names)
        self.agents = dict(sorted(self.agents.items(), key=lambda each: each[0] != default))

    def _document(self, tables: Mapping[str, Any]) -> Document:
        """Part by part, so that a mistake in one hides none in the others."""
        parts = {}
        for name, value in tables.items():
            if part := self._reader.table(Document, (), {name: value}):
                parts[name] = getattr(part, name)
        return Document.model_construct(**parts)

    def _is_name(self, key: Key) -> bool:
        try:
            return bool(checked_name(str(key[-1])))
        except ValueError as error:
            self._reader.report(key, str(error))
            return False

    def _read_accounts(self, platform: str, named: Mapping[str, Any]) -> None:
        reader = self._reader
        reader.refer(("accounts", platform), "platform", [platform], platforms())
        for name, values in named.items() if platform in platforms() else ():
            key = ("accounts", platform, name)
            if not isinstance(values, dict):
                reader.report(key[:2], f"each account needs a name: [accounts.{platform}.NAME]")
            elif self._is_name(key):
                self._account_names.append(f"{platform}/{name}")
                variables = variables_of(platforms()[platform])
                if settings := reader.table(variables.model, key, values, variables.prefix):
                    self.accounts[f"{platform}/{name}"] = settings

    def _read_agent(self, name: str, values: object) -> None:
        reader, key = self._reader, ("agents", name)
        if not isinstance(values, dict):
            reader.report(key, "each agent is a table with a name: [agents.NAME]")
            return
        if not self._is_name(key):
            return
        kinds = [kind for kind in KINDS if kind in values]
        if len(kinds) > 1:
            reader.report(key, f"an agent is of one kind, but it has {' and '.join(kinds)}")
        elif kinds and name in self.agents:
            reader.report(key, "the environment or create_app() already gives this agent")
        elif kinds:
            if spec := reader.table(KINDS[kinds[0]], key, values):
                self.agents[name] = spec
        elif name in self.agents:
            # It is defined elsewhere, and the file adds its users and hooks.
            if spec := reader.table(AgentSpec, key, values):
                added = {field: getattr(spec, field) for field in spec.model_fields_set}
                self.agents[name] = self.agents[name].model_copy(update=added)
        else:
            known = {field: None for kind in KINDS.values() for field in kind.model_fields}
            for unknown in (field for field in values if field not in known):
                reader.report((*key, unknown), f"unknown key. {nearest(unknown, known)}")
            reader.report(key, f"an agent needs one of these keys: {', '.join(KINDS)}")

    def _check_workflows(self) -> None:
        calls: dict[str, list[str]] = {}
        for name, spec in self.agents.items():
            for number, step in enumerate(spec.steps if isinstance(spec, Workflow) else ()):
                if step.agent:
                    key = ("agents", name, "steps", number, "agent")
                    self._reader.refer(key, "agent", [step.agent], self._agent_names)
                    calls.setdefault(name, []).append(step.agent)
        broken = {name for name in self._agent_names if name not in self.agents}
        try:
            for name in TopologicalSorter(calls).static_order():
                if name not in self.agents or broken.intersection(calls.get(name, ())):
                    broken.add(name)
        except CycleError as error:
            cycle = error.args[1][::-1]
            cause = f"the workflow would run itself: {' -> '.join(cycle)}"
            self._reader.report(("agents", cycle[0], "steps"), cause)
            broken.update(calls)
        self.agents = {name: spec for name, spec in self.agents.items() if name not in broken}

    def _check_route(self, number: int, route: Route) -> None:
        reader, key, agents = self._reader, ("routes", number), self._agent_names
        reader.refer((*key, "account"), "account", route.account, self._account_names)
        reader.refer((*key, "agent"), "agent", filter(None, [route.agent]), agents)
        reader.refer((*key, "choices"), "agent", sorted({*route.choices} - {"*"}), agents)
        for before, earlier in enumerate(self.routes[:number], 1):
            if earlier.hides(route):
                reader.report(key, f"routes[{before}] takes all its messages first. Move it above")
