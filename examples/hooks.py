"""Hooks of your own. In threadline.toml:

[hooks]
pre = ["examples.hooks:no_shouting"]
post = ["examples.hooks:signature"]
"""

from dataclasses import replace

from gateway import AgentReply, AgentRequestText, PostHook, PreHook


class NoShouting(PreHook):
    async def on_run(self, session, agent, requests):
        if any(isinstance(each, AgentRequestText) and each.prompt.isupper() for each in requests):
            return AgentReply("Please ask again, more quietly.")
        return requests


class Signature(PostHook):
    async def on_run(self, session, requests, agent, reply):
        return replace(reply, text=f"{reply.text}\n\nWritten by an AI.")


no_shouting, signature = NoShouting(), Signature()
