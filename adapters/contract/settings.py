"""What every platform's settings have in common.

The field `bot_token` of Slack's settings is the variable `SLACK_BOT_TOKEN`. A field without a
default is required. Its description says where to find the value, and is shown when it is wrong.
"""

import ipaddress
import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

# Marks for `init`, given as a field's `json_schema_extra`.
GENERATED: dict[str, Any] = {"generated": True}
"""A secret that is ours to choose."""
ASKED: dict[str, Any] = {"asked": True}
"""Optional, but most accounts need it."""
FOR_WEBHOOK: dict[str, Any] = {"for_webhook": True}
"""Required with a webhook, and of no use without one."""


def instead_of_webhook(way: str) -> dict[str, Any]:
    """Marks the switch or credential that turns on a way of receiving with no public address."""
    return {"instead_of_webhook": way}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _secure_url(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or parts.scheme not in ("http", "https"):
        raise ValueError("must be a whole address that starts with https://")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise ValueError("must start with https://, as plain HTTP is for loopback only")
    return url


def _split_list(value: object) -> object:
    if not isinstance(value, str):
        return value
    if re.search(r'[][";]', value):
        raise ValueError("must be the entries alone, with commas between them")
    return value.replace(",", " ").split()


def _one_word(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise ValueError('must be the token alone, with no "Bearer", spaces or curly quotes')
    return token


SecureUrl = Annotated[str, AfterValidator(_secure_url)]
Token = Annotated[SecretStr, AfterValidator(_one_word)]
"""A secret that goes into a header."""
Words = Annotated[tuple[str, ...], BeforeValidator(_split_list)]
"""A list written with commas or spaces."""


class AccountSettings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True
    )

    allow: Words = Field((), description="who may talk to the bot: ids, or * for everyone")
    approvers: Words = Field((), description="who answers approvals, in place of the requester")
    allow_bots: bool = Field(False, description="whether other bots may mention this one")
    rate_scale: float = Field(1, gt=0, description="multiplies the account-wide rate budgets")

    @property
    def uses_webhook(self) -> bool:
        """Whether events arrive only if the gateway has a public address."""
        return True


def allow_list(entries: str) -> Any:
    """The field `allow`, with what this platform's entries look like."""
    return Field((), description=f"who may talk to the bot: {entries}, or * for everyone")
