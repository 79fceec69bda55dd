"""A professional Instagram account."""

from gateway.simulators.meta.graph import Endpoints, Request, node, require
from gateway.simulators.meta.messaging import MessagingSimulator, attachment_type
from gateway.simulators.room import Upload

_TYPES = (
    *("image/png", "image/jpeg", "image/gif", "application/pdf"),
    *("audio/aac", "audio/mp4", "audio/x-m4a", "audio/wav", "audio/x-wav"),
    *("video/mp4", "video/ogg", "video/x-msvideo", "video/quicktime", "video/webm"),
)


class InstagramSimulator(MessagingSimulator):
    name = "instagram"
    webhook_object = "instagram"
    account_id = "17841400000000001"
    page_id = "104820000000002"
    sends_per_second = 100
    window_subcode = 2534022

    def __init__(self) -> None:
        super().__init__()
        self.app.permissions = [
            "instagram_basic",
            "instagram_manage_messages",
            "pages_manage_metadata",
        ]
        self.facebook_login = False
        """The account is reached through its Page, and not with Instagram Login."""

    def environment(self) -> dict[str, str]:
        page = {"INSTAGRAM_PAGE_ID": self.page_id} if self.facebook_login else {}
        return super().environment() | page

    def endpoints(self) -> Endpoints:
        if self.facebook_login:
            page = node({"id": self.page_id, "instagram_business_account": {"id": self.account_id}})
            account = node({"id": self.account_id, "username": "threadline"})
            nodes = {"me": page, self.page_id: page, self.account_id: account}
            endpoints = self.app.endpoints() | self.messaging_endpoints(self.page_id)
        else:
            account = node({"id": "9920001", "user_id": self.account_id, "username": "threadline"})
            nodes = {"me": account, self.account_id: account}
            endpoints = self.messaging_endpoints(self.account_id)
        return endpoints | {("GET", path): get for path, get in nodes.items()}

    def text_fits(self, text: str) -> bool:
        return len(text.encode()) <= 1000

    def check_upload(self, request: Request, file: Upload) -> None:
        require(request.arguments.get("platform") == "instagram", "The platform is required")
        require(file.mime_type in _TYPES and file.name.isascii(), "Upload attachment failure")
        megabytes = 8 if attachment_type(file) == "image" else 25
        require(len(file.data) <= megabytes * 10**6, "Attachment size exceeds the limit")
