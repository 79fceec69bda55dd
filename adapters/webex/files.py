"""Download a file, which Webex may still be scanning for malware."""

import aiohttp

from adapters import downloads
from adapters.contract.errors import FileRefused, PlatformError, Wait
from adapters.contract.inbound import Attachment
from adapters.network import retry_after
from adapters.pool import Pool
from adapters.webex.api import Api
from adapters.webex.settings import WebexSettings
from runtime.files import File

SCAN_SECONDS = 60


async def download(
    api: Api, pool: Pool, settings: WebexSettings, attachment: Attachment, max_bytes: int
) -> File:
    url: str = attachment.source["url"]
    if settings.allow_unscannable:
        url += ("&" if "?" in url else "?") + "allow=unscannable"
    hosts = downloads.Hosts(settings.file_hosts, [settings.api_url])
    return await downloads.fetch(pool, url, attachment, max_bytes, hosts, api.headers, _refusal)


def _refusal(response: aiohttp.ClientResponse) -> PlatformError | None:
    match response.status:
        case 423:
            return Wait("Webex is still scanning it", retry_after(response.headers), "scan")
        case 410:
            return FileRefused("Webex found malware in it")
        case 428:
            return FileRefused("Webex could not scan it for malware")
    return downloads.usual_refusal(response)
