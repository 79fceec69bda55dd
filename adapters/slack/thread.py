"""The bot's identity, and the thread in which it answers."""

from dataclasses import dataclass
from typing import Any

from adapters.contract.errors import ServerFault
from adapters.contract.inbound import Conversation, Opaque
from adapters.slack.api import Api


@dataclass(frozen=True, slots=True)
class Identity:
    user: str
    bot: str
    team: str

    @classmethod
    async def fetch(cls, api: Api) -> Identity:
        me = await api.call("auth.test")
        if not me.get("user_id") or not me.get("team_id"):
            raise ServerFault("auth.test: the response names no bot user or workspace")
        return cls(me["user_id"], me.get("bot_id") or "", me["team_id"])

    def wrote(self, user: object, bot_id: object) -> bool:
        return user == self.user or (bool(bot_id) and bot_id == self.bot)


def conversation(channel: str, thread_ts: str, direct: bool, **address: str) -> Conversation:
    """`address` adds the `user` and `team` that a stream is for, and a message's own `ts`."""
    return Conversation(
        id=f"{channel}:{thread_ts}",
        kind="direct" if direct else "thread",
        address={"channel": channel, "thread_ts": thread_ts, **address},
        aliases=(channel,),
    )


class Thread:
    def __init__(self, api: Api, me: Identity, address: Opaque) -> None:
        self.api = api
        self.me = me
        self.channel: str = address["channel"]
        self.ts: str = address["thread_ts"]

    async def post(self, tag: str, **content: Any) -> str:
        return await self.api.create(
            "chat.postMessage",
            channel=self.channel,
            thread_ts=self.ts,
            metadata=metadata(tag),
            unfurl_links=False,
            unfurl_media=False,
            **content,
        )

    async def update(self, ts: str, **content: Any) -> None:
        await self.api.call("chat.update", channel=self.channel, ts=ts, **content)

    async def replies(self, since: float, **options: Any) -> list[dict[str, Any]]:
        """Oldest first. Slack puts the thread's root in front, however old it is."""
        page = await self.api.call(
            "conversations.replies",
            channel=self.channel,
            ts=self.ts,
            oldest=f"{max(since, 0):.6f}",
            limit=999,
            **options,
        )
        messages = page.get("messages")
        if not isinstance(messages, list):
            raise ServerFault("conversations.replies: the response lists no messages")
        return [each for each in messages if isinstance(each, dict) and "ts" in each]

    async def own_replies(self, since: float) -> list[dict[str, Any]]:
        """With a minute to spare, as Slack's clock is not ours."""
        replies = await self.replies(since - 60, include_all_metadata="true")
        return [each for each in replies if self.me.wrote(each.get("user"), each.get("bot_id"))]


def metadata(tag: str) -> dict[str, Any]:
    return {"event_type": "threadline_message", "event_payload": {"id": tag}}
