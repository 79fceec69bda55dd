"""The Python port of Chat SDK in front of an AG-UI agent. Every address is from the environment."""

import asyncio
import json
from os import environ
from uuid import uuid4

import aiohttp
from aiohttp import web
from chat_sdk import Chat, ChatConfig, MemoryStateAdapter

PLATFORM = "slack" if "SLACK_API_URL" in environ else "telegram"


def adapter():
    if PLATFORM == "slack":
        from chat_sdk.adapters.slack.adapter import SlackAdapter
        from chat_sdk.adapters.slack.types import SlackAdapterConfig

        return SlackAdapter(
            SlackAdapterConfig(
                api_url=environ["SLACK_API_URL"],
                bot_token=environ["SLACK_BOT_TOKEN"],
                signing_secret=environ["SLACK_SIGNING_SECRET"],
            )
        )
    from chat_sdk.adapters.telegram.adapter import TelegramAdapter
    from chat_sdk.adapters.telegram.types import TelegramAdapterConfig

    return TelegramAdapter(
        TelegramAdapterConfig(
            api_base_url=environ["TELEGRAM_API_URL"],
            bot_token=environ["TELEGRAM_BOT_TOKEN"],
            secret_token=environ["TELEGRAM_WEBHOOK_SECRET"],
            mode="webhook",
            native_streaming=True,
        )
    )


async def main():
    http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
    chat = Chat(
        ChatConfig(
            user_name="threadline",
            adapters={PLATFORM: adapter()},
            state=MemoryStateAdapter(),
            concurrency="queue",
            logger="warn",
        )
    )

    async def answer(thread_id, content):
        messages = [{"id": str(uuid4()), "role": "user", "content": content}]
        run = {"threadId": thread_id, "runId": str(uuid4()), "messages": messages}
        async with http.post(environ["THREADLINE_AGENT_URL"], json=run) as response:
            async for line in response.content:
                if line.startswith(b"data:"):
                    event = json.loads(line[5:])
                    if event["type"] == "TEXT_MESSAGE_CONTENT":
                        yield event["delta"]

    async def reply(thread, message, *_):
        await thread.post(answer(thread.id, message.text))

    async def webhook(request):
        if request.method == "GET":
            return web.Response()
        response = await chat.webhooks[PLATFORM](request)
        return web.Response(status=response["status"], text=response["body"])

    chat.on_mention(reply)
    chat.on_direct_message(reply)
    await chat.initialize()
    server = web.ServerRunner(web.Server(webhook, access_log=None))
    await server.setup()
    await web.TCPSite(server, "127.0.0.1", int(environ["PORT"]), backlog=2048).start()
    await asyncio.Event().wait()


asyncio.run(main())
