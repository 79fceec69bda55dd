"""The URLs of the database and the broker. They hold passwords, so no error quotes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import SecretStr

from gateway.errors import OperatorError


@dataclass(frozen=True, slots=True, repr=False)
class Address:
    scheme: str
    user: str
    password: str
    hosts: list[str]
    """Each with its port, where one is given."""
    name: str
    options: dict[str, str]


def parse_address(variable: str, url: SecretStr, forms: dict[str, str]) -> Address:
    """`forms` gives an example for each scheme that the variable may have."""
    text = url.get_secret_value()
    scheme, separator, _ = text.partition("://")
    if not separator or scheme not in forms:
        examples = " or ".join(dict.fromkeys(forms.values()))
        raise OperatorError(f"{variable} is not valid. Write it like {examples}")
    try:
        parts = urlsplit(text)
        login, at, places = parts.netloc.rpartition("@")
        hosts = places.split(",") if places else []
        # Past a stray mark, the rest of a password would be taken for a host and be shown as one.
        sound = text.count("@") == len(at) and "#" not in text
        sound = sound and all(urlsplit(f"//{host}").port != 0 for host in hosts)
        options = dict(parse_qsl(parts.query.replace("+", "%2B"), strict_parsing=True))
    except ValueError:
        sound = False
    if not sound:
        raise OperatorError(
            f"{variable} is not valid. Write it like {forms[scheme]}, with a number for the port, "
            "and with any @ / ? # [ ] or % in the password percent-encoded (@ is %40)."
        )
    user, _, password = login.partition(":")
    name = unquote(parts.path.strip("/"))
    return Address(scheme, unquote(user), unquote(password), hosts, name, options)


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise OperatorError(
            f"{purpose} needs a package that is not installed ({error.name or error}). "
            f"Run: pip install 'threadline[{extra}]'"
        ) from None
