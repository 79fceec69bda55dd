"""A configured agent's tools, each behind a check of the caller."""

import asyncio
import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import ApprovalRequired, FunctionToolset, ModelRetry, RunContext
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from runtime.access import permits
from runtime.configured.knowledge import Knowledge
from runtime.configured.skills import Skill
from runtime.errors import RunFailure
from runtime.masking import mask_secrets
from runtime.messages import Json
from runtime.requests import Caller
from runtime.tables import nearest

log = logging.getLogger(__name__)

_ERROR_CHARACTERS = 2000


@dataclass
class Guarded(WrapperToolset[Caller]):
    """The one way to every tool. An approved call comes through it again when it is resumed."""

    users: Sequence[str] | None = None
    tool_users: Mapping[str, Sequence[str]] = field(default_factory=dict)
    allowed: Sequence[str] = ("*",)
    approval: Sequence[str] = ()
    prefix: str = ""

    async def get_tools(self, ctx: RunContext[Caller]) -> dict[str, ToolsetTool[Caller]]:
        return {
            self.prefix + name: replace(
                tool, toolset=self, tool_def=replace(tool.tool_def, name=self.prefix + name)
            )
            for name, tool in (await super().get_tools(ctx)).items()
            if _includes(self.allowed, name)
        }

    async def call_tool(
        self,
        name: str,
        tool_args: dict[str, Any],
        ctx: RunContext[Caller],
        tool: ToolsetTool[Caller],
    ) -> Any:
        own = name.removeprefix(self.prefix)
        # Before the approval, so that nobody is asked about a call that cannot be made.
        if not (permits(self.users, ctx.deps) and permits(self.tool_users.get(own), ctx.deps)):
            log.warning("Refused the tool %s to %r", name, ctx.deps.user_id)
            raise _failure("access_denied", name, "This user may not use this tool.")
        if _includes(self.approval, own) and not ctx.tool_call_approved:
            raise ApprovalRequired
        inner = replace(tool, tool_def=replace(tool.tool_def, name=own))
        try:
            return await super().call_tool(own, tool_args, replace(ctx, tool_name=own), inner)
        except (ToolFailed, ModelRetry) as error:
            raise _failure("tool_failed", name, error.message) from None
        except Exception as error:
            log.warning("The tool %s failed: %s", name, RunFailure.of(error))
            raise _failure("tool_failed", name, "No result came. It may have acted.") from None


def _includes(listed: Sequence[str], name: str) -> bool:
    return "*" in listed or name in listed


def _failure(code: str, tool: str, message: str) -> ToolFailed:
    said = mask_secrets(message[:_ERROR_CHARACTERS])
    return ToolFailed(json.dumps({"code": code, "tool": tool, "message": said}, ensure_ascii=False))


def skill_tools(skills: Mapping[str, Skill]) -> AbstractToolset[Caller]:
    async def load_skill(name: str) -> str:
        if name not in skills:
            raise ToolFailed(f"There is no such skill. {nearest(name, skills)}")
        return skills[name].text

    lines = "\n".join(f"- {name}: {skill.summary}" for name, skill in skills.items())
    tools = FunctionToolset[Caller]()
    tools.add_function(
        load_skill,
        description=f"Load a skill's instructions before a task that it covers. Skills:\n{lines}",
    )
    return tools


def knowledge_tools(knowledge: Knowledge) -> AbstractToolset[Caller]:
    async def search_knowledge(query: str) -> list[Json]:
        """Search the reference documents by keywords, and return the best passages."""
        return await asyncio.to_thread(knowledge.search, query)

    async def read_knowledge(file: str, passage: int = 1) -> list[Json]:
        """Read on in a document that a search has named, from one of its passages."""
        if not (passages := await asyncio.to_thread(knowledge.read, file, passage)):
            raise ToolFailed("There is no such document or passage.")
        return passages

    return FunctionToolset([search_knowledge, read_knowledge])
