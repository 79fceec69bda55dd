"""The bearer tokens that guard the API and the metrics."""

from collections.abc import Mapping

from pydantic import SecretStr

from adapters.contract.adapter import same_secret


def bears(token: SecretStr | None, headers: Mapping[str, str], in_query: str = "") -> bool:
    """`in_query` stands in for the header, which a browser cannot put on a WebSocket."""
    scheme, _, in_header = headers.get("authorization", "").partition(" ")
    given = in_header if scheme.lower() == "bearer" else in_query
    return token is not None and same_secret(given.strip(), token.get_secret_value())
