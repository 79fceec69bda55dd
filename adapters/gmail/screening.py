"""Who sent a mail, and whether it must go unanswered."""

import re
from email.utils import getaddresses

from adapters.contract.inbound import Sender
from adapters.gmail import authentication
from adapters.gmail.resources import Mail, Part
from adapters.gmail.settings import GmailSettings
from adapters.gmail.text import header_text

TAG_HEADER = "X-Threadline-Tag"
IGNORED_LABELS = frozenset(("SENT", "DRAFT", "SPAM", "TRASH"))
CONSUMER_DOMAINS = ("gmail.com", "googlemail.com")

_MAX_FROM = 1000
_ADDRESS = re.compile(r"[\w!#$%&'*+/=^`{|}~.-]{1,64}@[\w-]+(\.[\w-]+)+", re.ASCII)
_ROBOT = re.compile(r"(mailer-daemon|postmaster|no[-_.]?reply|do[-_.]?not[-_.]?reply)[@+._-]")


class Ignored(Exception):
    """The mail gets no answer. The text says why, for the log."""


def screen(mail: Mail, mailbox: str, settings: GmailSettings) -> Sender:
    """The authenticated person behind the mail. Raises `Ignored`."""
    top = mail.payload
    if labels := IGNORED_LABELS.intersection(mail.label_ids):
        raise Ignored(f"it is labelled {min(labels)}")
    name, address = _author(top)
    local, _, domain = address.partition("@")
    own = (mailbox, *settings.aliases)
    if address in own or f"{local.partition('+')[0]}@{domain}" in own:
        raise Ignored("it is from this mailbox")
    if reason := _sign_of_a_robot(top, address, settings.answer_lists):
        raise Ignored(reason)
    results = next(iter(top.every("authentication-results")), "")
    if authentication.is_googles(results):
        if not authentication.proves(results, domain):
            raise Ignored(f"it has no aligned DMARC or DKIM pass for {domain}")
    elif not (settings.trust_internal and _is_internal(domain, mailbox)):
        raise Ignored("its top Authentication-Results header is not Google's")
    return Sender(id=address, name=name, email=address, aliases=(f"@{domain}",))


def _is_internal(domain: str, mailbox: str) -> bool:
    return mailbox.endswith(f"@{domain}") and domain not in CONSUMER_DOMAINS


def _author(top: Part) -> tuple[str, str]:
    values = top.every("from")
    # The parser recurses into nested comments.
    if len(values) == 1 and len(values[0]) <= _MAX_FROM and values[0].count("(") < 20:
        match [each for each in getaddresses(values) if "@" in each[1]]:
            case [(name, address)] if _ADDRESS.fullmatch(address):
                return header_text(name), address.lower()
    raise Ignored("it does not have exactly one plain From address")


def _sign_of_a_robot(top: Part, address: str, answer_lists: bool) -> str:
    def says(name: str) -> set[str]:
        return {re.split(r"[;(]", value)[0].strip().lower() for value in top.every(name)}

    if says("auto-submitted") - {"no"} or says(TAG_HEADER.lower()):
        return "it is marked as automatic"
    if says("x-autoreply") or says("x-autorespond"):
        return "it is an automatic reply"
    if says("precedence") & {"bulk", "junk", "auto_reply"}:
        return "it is marked as bulk or automatic"
    if (
        says("return-path") & {"<>", ""}
        or says("x-failed-recipients")
        or top.mime_type.lower() == "multipart/report"
    ):
        return "it is a bounce or a receipt"
    if _ROBOT.match(address):
        return "its sender takes no replies"
    is_list = says("list-id") or says("list-unsubscribe") or "list" in says("precedence")
    if is_list and not answer_lists:
        return "it came through a list (GMAIL_ANSWER_LISTS=true answers such mail)"
    return ""
