"""The API's reading methods."""

import bisect
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from aiohttp import web

from gateway.simulators.gmail.errors import invalid, not_found
from gateway.simulators.gmail.mailbox import Mail, Mailbox, encode

Query = Mapping[str, str]


class Reads:
    def __init__(self, mailbox: Mailbox, address: str) -> None:
        self._mailbox = mailbox
        self._address = address
        self.page_size = 500
        self.repeats_across_pages = False
        """The last entry of a page is also the first of the next."""
        self.lag = 0.0
        """For how many seconds new mail is missing from the history."""

    def profile(self, query: Query) -> web.Response:
        position = str(self._mailbox.history_id)
        return web.json_response({"emailAddress": self._address, "historyId": position})

    def history(self, query: Query) -> web.Response:
        if not query.get("startHistoryId", "").isdecimal():
            raise invalid("Invalid startHistoryId")
        mailbox, start = self._mailbox, int(query["startHistoryId"])
        if not mailbox.oldest_cursor <= start <= mailbox.history_id:
            return not_found()
        first = bisect.bisect_right(mailbox.history, start, key=lambda mail: mail.history_id)
        label, listed_until = query.get("labelId"), time.time() - self.lag
        mails = [
            mail
            for mail in mailbox.history[first:]
            if mail.at <= listed_until and (not label or label in mail.labels)
        ]
        page, body = self._page(mails, query)
        if page:
            body["history"] = [
                {
                    "id": str(mail.history_id),
                    "messages": [mail.ids],
                    "messagesAdded": [{"message": mail.ids}],
                }
                for mail in page
            ]
        return web.json_response({**body, "historyId": str(mailbox.history_id)})

    def messages(self, query: Query) -> web.Response:
        after = re.fullmatch(r"(?:after:(\d+))?", query.get("q", ""))
        if not after:
            raise invalid("Only after:SECONDS is simulated")
        label = query.get("labelIds")
        mails = [
            mail
            for mail in reversed(self._mailbox.mails.values())
            if int(mail.at) > int(after[1] or 0) and (not label or label in mail.labels)
        ]
        page, body = self._page(mails, query)
        if page:
            body["messages"] = [mail.ids for mail in page]
        return web.json_response({**body, "resultSizeEstimate": len(mails)})

    def _page(self, mails: Sequence[Mail], query: Query) -> tuple[Sequence[Mail], dict[str, Any]]:
        start = int(query.get("pageToken", 0))
        end = start + min(int(query.get("maxResults", 100)), self.page_size)
        following = str(end - self.repeats_across_pages)
        return mails[start:end], {"nextPageToken": following} if end < len(mails) else {}

    def message(self, query: Query) -> web.Response:
        if not (mail := self._mailbox.mails.get(query["id"])):
            return not_found()
        return web.json_response(self._mailbox.resource(mail, query.get("format", "full")))

    def thread(self, query: Query) -> web.Response:
        if not (thread := self._mailbox.threads.get(query["id"])):
            return not_found()
        mails = [self._mailbox.resource(mail, query.get("format", "full")) for mail in thread.mails]
        return web.json_response({"id": thread.id, "messages": mails})

    def attachment(self, query: Query) -> web.Response:
        part = self._mailbox.attachments.get(query["attachment"])
        if part is None or query["id"] not in self._mailbox.mails:
            return not_found()
        data = self._mailbox.data(part)
        return web.json_response({"size": len(data), "data": encode(data)})
