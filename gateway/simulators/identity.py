"""An identity provider: signs webhook tokens, publishes its keys, and rotates them."""

import time
from datetime import UTC, datetime
from functools import cache
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

_STRANGER = -1


@cache
def _private_key(number: int) -> jwt.PyJWK:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    return jwt.PyJWK(RSAAlgorithm.to_jwk(key, as_dict=True), "RS256")


class Issuer:
    def __init__(self, **key_fields: Any) -> None:
        """`key_fields` are published with each key, such as its endorsements."""
        self.key_fields = key_fields
        self._current = 0
        self._published = [0]

    def rotate(self, *, keep_old: bool = True) -> None:
        """Sign with a new key from now on."""
        self._current += 1
        self._published = [*(self._published if keep_old else ()), self._current]

    def jwks(self) -> dict[str, Any]:
        keys = [
            {
                **RSAAlgorithm.to_jwk(_private_key(number).key.public_key(), as_dict=True),
                "kid": f"key-{number}",
                "use": "sig",
                "alg": "RS256",
                **self.key_fields,
            }
            for number in self._published
        ]
        return {"keys": keys}

    def token(
        self,
        claims: dict[str, Any],
        *,
        expired: bool = False,
        forged: bool = False,
        kid: str | None = None,
    ) -> str:
        """A token for an hour. A claim of None is left out; `forged` signs with another's key."""
        # Verifiers read the system's clock, and a test's `time.time` can run ahead of it.
        system = int(datetime.now(UTC).timestamp())
        start = system - 7200 if expired else system
        end = 3600 + (start if expired else max(system, int(time.time())))
        whole = {"iat": start, "nbf": start, "exp": end, **claims}
        return jwt.encode(
            {name: value for name, value in whole.items() if value is not None},
            _private_key(_STRANGER if forged else self._current),
            "RS256",
            headers={"kid": kid or f"key-{self._current}"},
        )
