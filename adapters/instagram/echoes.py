"""Trace an echo to its send. Instagram carries no tag, so the recipient and text stand for it."""

import hashlib
import time

from adapters.contract.adapter import Host
from adapters.contract.inbound import Event, Reference
from adapters.meta.adapter import arrival
from adapters.payload import Json, sent_at, text_at

_KEPT_SECONDS = 3600


def _key(person: str, text: str) -> str:
    return "sent:" + hashlib.sha256(f"{person}\n{text}".encode()).hexdigest()


async def expect(host: Host, person: str, text: str, tag: str) -> None:
    key = _key(person, text)
    earlier = await host.recall(key)
    if earlier and earlier["tag"] == tag:
        return
    # A late echo of the same words must not vouch for this send: a duplicate beats a hole.
    ambiguous = earlier and time.time() < earlier["at"] + 60
    await host.remember(key, {"tag": "" if ambiguous else tag, "at": time.time()}, _KEPT_SECONDS)


def reference(item: Json) -> Reference | None:
    message_id, text = text_at(item, "message", "mid"), text_at(item, "message", "text")
    if not (message_id and text):
        return None
    sent = _key(text_at(item, "recipient", "id"), text)
    data = {"sent": sent, "message_id": message_id, "at": sent_at(item, per_second=1000)}
    return Reference(key=f"echo:{message_id}", lane="echoes", data=data)


async def receipts(host: Host, echo: Reference) -> list[Event]:
    send = await host.recall(echo.data["sent"])
    # Some seconds are allowed for the difference between Meta's clock and ours.
    if send and send["tag"] and echo.data["at"] > send["at"] - 5:
        return [arrival(echo.data["message_id"], send["tag"])]
    return []
