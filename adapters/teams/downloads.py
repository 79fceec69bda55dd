"""Fetch files and pasted images, and know which hosts are Teams' own."""

import aiohttp
from yarl import URL

from adapters.contract.errors import FileRefused, PlatformError, Unauthorized
from adapters.contract.inbound import Attachment
from adapters.downloads import Hosts, fetch, usual_refusal
from adapters.oauth import AccessTokens
from adapters.pool import Pool
from adapters.teams.settings import TeamsSettings
from runtime.files import File

# Anyone can get a name below trafficmanager.net, so that one is exact.
_MEDIA_DOMAINS = ("smba.trafficmanager.net", ".asm.skype.com", ".asyncgw.teams.microsoft.com")
_FILE_DOMAINS = (".sharepoint.com",)


def file_hosts(settings: TeamsSettings, service_url: str) -> Hosts:
    origins = (service_url, settings.openid_url, settings.token_endpoint)
    return Hosts((*_MEDIA_DOMAINS, *_FILE_DOMAINS), origins)


def is_among(url: str, hosts: Hosts) -> bool:
    try:
        return hosts.allow(URL(url, encoded=True))
    except ValueError:
        return False


async def download(
    settings: TeamsSettings,
    pool: Pool,
    tokens: AccessTokens,
    attachment: Attachment,
    max_bytes: int,
) -> File:
    url = attachment.source["url"]
    service_url = attachment.source["service_url"]
    hosts = file_hosts(settings, service_url)
    # A file's address carries its own credential; only pasted media need the bot's.
    is_media = is_among(url, Hosts(_MEDIA_DOMAINS, (service_url,)))
    if not (attachment.source.get("pasted") and is_media):
        return await fetch(pool, url, attachment, max_bytes, hosts)
    token = ""
    for _ in range(2):
        token = await tokens.get(refused=token)
        headers = {"Authorization": f"Bearer {token}"}
        try:
            return await fetch(pool, url, attachment, max_bytes, hosts, headers, _refusal)
        except Unauthorized:
            continue
    raise FileRefused("Teams does not let the bot read it")


def _refusal(response: aiohttp.ClientResponse) -> PlatformError | None:
    return Unauthorized("HTTP 401") if response.status == 401 else usual_refusal(response)
