"""A platform's app manifest, for the public address in the settings or for none."""

from collections.abc import Mapping
from pkgutil import resolve_name

from adapters.contract.platform import Platform
from adapters.contract.setup import Manifest, ManifestOptions
from gateway.accounts import webhook_url
from gateway.config import examine_config
from gateway.errors import OperatorError
from gateway.onboarding.fields import way_without_webhook
from gateway.platforms import platforms
from gateway.variables import GATEWAY, variables_of

_PUBLIC_URL = "THREADLINE_PUBLIC_URL"


def build_manifest(
    environment: Mapping[str, str], account: str, name: str, socket_mode: bool
) -> Manifest:
    """It reads only the settings that it uses, since the app comes before its credentials."""
    kinds = {each.name: each for each in platforms().values() if each.manifest}
    kind, slash, rest = account.partition("/")
    if not (platform := kinds.get(kind.lower())):
        raise OperatorError(f"There is no manifest for {kind!r}. Choose {' or '.join(kinds)}.")
    if socket_mode and not way_without_webhook(platform.settings):
        raise OperatorError(f"{platform.title} has no Socket Mode: it needs a public address.")
    account = f"{platform.name}{slash}{rest}"
    public_url = None
    if _PUBLIC_URL in environment and not socket_mode:
        public_url = GATEWAY.load({_PUBLIC_URL: environment[_PUBLIC_URL]}).public_url
    address = public_url and webhook_url(public_url, account)
    options = ManifestOptions(name, address, _values(environment, platform, account))
    try:
        manifest: Manifest = resolve_name(str(platform.manifest))(options)
    except ValueError as error:
        place = f" (for {account}, in threadline.toml)" if slash and not options.values else ""
        raise OperatorError(f"No manifest was made: {error}{place}.") from None
    return manifest


def _values(environment: Mapping[str, str], platform: Platform, account: str) -> dict[str, str]:
    if account == platform.name:
        return variables_of(platform).values(environment)
    for each in examine_config(environment)[0].accounts:
        if each.name == account:
            return {name: value for name, value in each.settings if isinstance(value, str)}
    return {}
