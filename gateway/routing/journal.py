"""The progress of running workflows, in the store."""

from gateway.store import memory
from gateway.store.checkpoint import write_now, write_with_answer
from gateway.store.database import Database
from gateway.turns.agent_run import tool_use_key
from runtime.messages import Json

# Only a crash leaves an entry behind, and this is for one that nobody comes back to.
_KEPT_SECONDS = 8 * 86_400


class SqlJournal:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._tool_users: set[str] = set()

    async def read(self, key: str) -> Json | None:
        progress: Json | None = await write_now(
            self._database, lambda sql: memory.recall(sql, "", f"workflow {key}")
        )
        return progress

    async def write(self, key: str, progress: Json) -> None:
        await self._remember(f"workflow {key}", progress, _KEPT_SECONDS)

    async def clear(self, key: str) -> None:
        query = "DELETE FROM memory WHERE account = '' AND key = :key"
        await write_with_answer(
            self._database, lambda sql: sql(query, key=f"workflow {key}").rowcount
        )

    async def uses_tools(self, agent: str) -> bool:
        key = tool_use_key(agent)
        return bool(await write_now(self._database, lambda sql: memory.recall(sql, "", key)))

    async def note_tool_use(self, agent: str) -> None:
        if agent not in self._tool_users:
            await self._remember(tool_use_key(agent), True)
            self._tool_users.add(agent)

    async def _remember(self, key: str, value: object, seconds: float | None = None) -> None:
        await write_now(self._database, lambda sql: memory.remember(sql, "", key, value, seconds))
