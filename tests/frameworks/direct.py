"""Run an in-process agent with no gateway around it."""

from runtime.agent import Agent
from runtime.chat_service import ChatService
from runtime.local import local_runner
from runtime.requests import ChatRequest
from runtime.runtime import Runtime


def service_of(agent, **options):
    return ChatService(Runtime([Agent("default", local_runner(agent))], **options))


async def say(service, prompt="hi", **fields):
    return await service.execute(ChatRequest(prompt=prompt, session_id="s", user_id="u", **fields))


async def answer(service, status, **options):
    (asked,) = await service.approvals.open("s")
    await service.approvals.decide(asked.id, status, by="u", **options)
    return await say(service, "", resume=True)
