"""Fetch an attachment: capped, and only from the platform's own hosts."""

import io
import mimetypes
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import aiohttp
from yarl import URL

from adapters.contract.errors import FileRefused, PlatformError, Wait
from adapters.contract.inbound import Attachment
from adapters.network import connection_failure, is_transient, retry_after
from adapters.pool import Pool
from runtime.files import File

_MAX_REDIRECTS = 5
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream")
_SIGNATURES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"%PDF": "application/pdf",
}


@dataclass(frozen=True, slots=True)
class Hosts:
    domains: Sequence[str] = ()
    """Over HTTPS: `files.example.com` alone, or `.example.com` for every host below it."""
    origins: Sequence[str] = ()
    """Addresses whose scheme, host and port are allowed, such as the configured API's."""

    def allow(self, url: URL) -> bool:
        host = url.host or ""
        if not host or url.user:
            return False
        if any(url.origin() == URL(origin).origin() for origin in self.origins):
            return True
        return (url.scheme, url.port) == ("https", 443) and any(
            host.endswith(domain) if domain.startswith(".") else host == domain
            for domain in self.domains
        )


def too_large(max_bytes: int) -> FileRefused:
    return FileRefused(f"it is over the limit of {max_bytes / 2**20:.3g} MiB")


def usual_refusal(response: aiohttp.ClientResponse) -> PlatformError | None:
    if is_transient(response.status):
        return Wait(f"HTTP {response.status}", retry_after(response.headers))
    if response.status != 200:
        return FileRefused(f"it is no longer available (HTTP {response.status})")
    return None


async def fetch(
    pool: Pool,
    url: str,
    attachment: Attachment,
    max_bytes: int,
    hosts: Hosts,
    headers: Mapping[str, str] | None = None,
    refusal: Callable[[aiohttp.ClientResponse], PlatformError | None] = usual_refusal,
) -> File:
    """Download once. `headers` carry credentials, so they follow no redirect to another origin."""
    try:
        target = URL(url, encoded=True)
        for _ in range(_MAX_REDIRECTS):
            if not hosts.allow(target):
                raise FileRefused("it is kept outside the platform")
            async with pool.session.get(target, headers=headers, allow_redirects=False) as response:
                if response.status not in (301, 302, 303, 307, 308):
                    if error := refusal(response):
                        raise error
                    return await _read(response, attachment, max_bytes)
                following = target.join(URL(response.headers.get("Location", ""), encoded=True))
            if following.origin() != target.origin():
                headers = None
            target = following
    except ValueError:
        raise FileRefused("its address is not valid") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise connection_failure(error) from None
    raise FileRefused("its address redirects too often")


async def _read(response: aiohttp.ClientResponse, attachment: Attachment, max_bytes: int) -> File:
    if (response.content_length or 0) > max_bytes:
        raise too_large(max_bytes)
    data = io.BytesIO()  # It hands over its bytes without copying them.
    async for chunk in response.content.iter_any():
        data.write(chunk)
        if data.tell() > max_bytes:
            raise too_large(max_bytes)
    disposition = response.content_disposition
    name = attachment.name or (disposition and disposition.filename) or ""
    declared = attachment.mime_type
    mime_type = response.content_type if declared in _UNTYPED or "*" in declared else declared
    return named_file(name, mime_type, data.getvalue())


def named_file(name: str, mime_type: str, data: bytes) -> File:
    """A file with a harmless name and a bare MIME type, whatever its sender called it."""
    name = re.sub(r"[\x00-\x1f\x7f]", "", re.split(r"[/\\]", name)[-1]).strip()[-200:]
    mime_type = mime_type.partition(";")[0].strip().lower()
    if mime_type in _UNTYPED or "*" in mime_type:
        signed = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
        mime_type = signed or mimetypes.guess_type(name)[0] or "application/octet-stream"
    return File(name or f"file{mimetypes.guess_extension(mime_type) or ''}", mime_type, data)
