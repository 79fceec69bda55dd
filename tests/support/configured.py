"""A gateway that is set up by a threadline.toml."""

from gateway.simulators import simulator_for
from tests.support.agent import ScriptedAgent, text
from tests.support.world import World


class FileWorld(World):
    """Each of `agents` is a scripted server at `{ env = "NAME" }`, which signs its answers.

    Each of `bots` is one more Telegram account, whose table is added to the file.
    """

    def __init__(self, folder, toml, platforms, agents, bots, settings):
        self.file = folder / "threadline.toml"
        own = {"THREADLINE_AGENT_URL": None, "THREADLINE_CONFIG": str(self.file)}
        super().__init__(folder / "data", platforms, own | settings)
        self.agents = {name: ScriptedAgent() for name in agents}
        for name, agent in self.agents.items():
            agent.script = lambda run, name=name: text(f"{name} heard: {run.text}")
        self.bots = {name: simulator_for(self.sim.name) for name in bots}
        self._toml = toml

    def environment(self):
        values = {name.upper(): agent.url for name, agent in self.agents.items()}
        for name, bot in self.bots.items():
            values |= {f"{name.upper()}_{key}": value for key, value in bot.environment().items()}
        return values | super().environment()

    async def start(self):
        await super().start()
        for name, bot in self.bots.items():
            bot.webhook_url = f"{self.url}/webhooks/{bot.name}/{name}"

    async def rewrite(self, toml):
        self._write(toml)
        await self.restart()

    def _write(self, toml):
        for name, bot in self.bots.items():
            toml += f"\n[accounts.{bot.name}.{name}]\n"
            for key in bot.environment():
                setting = key.removeprefix(f"{bot.name.upper()}_").lower()
                toml += f'{setting} = {{ env = "{name.upper()}_{key}" }}\n'
        self.file.write_text(toml)

    async def __aenter__(self):
        await super().__aenter__()
        for server in (*self.agents.values(), *self.bots.values()):
            await self._servers.enter_async_context(server)
        for name, bot in self.bots.items():
            bot.token += f"-{name}"
        self._write(self._toml)
        return self


def agent_tables(*names):
    return "".join(f'[agents.{name}]\nurl = {{ env = "{name.upper()}" }}\n' for name in names)
