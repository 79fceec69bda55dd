"""A Facebook Page on Messenger."""

from gateway.simulators.meta.graph import Endpoints, Request, node, require
from gateway.simulators.meta.messaging import MessagingSimulator
from gateway.simulators.room import Upload


class MessengerSimulator(MessagingSimulator):
    name = "messenger"
    webhook_object = "page"
    account_id = "104820000000001"
    sends_per_second = 300
    window_subcode = 2018278

    def __init__(self) -> None:
        super().__init__()
        self.returns_metadata = True
        self.app.permissions = ["pages_messaging", "pages_manage_metadata"]
        self.page_is_readable = True
        """False for a token that may send but lacks pages_read_engagement."""

    def endpoints(self) -> Endpoints:
        endpoints = self.app.endpoints() | self.messaging_endpoints(self.account_id)
        if self.page_is_readable:
            page = node({"id": self.account_id, "name": "Threadline"})
            endpoints |= {("GET", "me"): page, ("GET", self.account_id): page}
        return endpoints

    def text_fits(self, text: str) -> bool:
        return self.length(text) <= 2000

    def check_upload(self, request: Request, file: Upload) -> None:
        require(len(file.data) <= 25 * 10**6, "Attachment size exceeds the limit", 100, 2018109)
