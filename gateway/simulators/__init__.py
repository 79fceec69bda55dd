"""Strict stand-ins for the platforms: real HTTP servers on loopback, written from their docs."""

from pkgutil import resolve_name

from gateway.simulators.simulator import Simulator

PLATFORMS = ("slack", "teams", "telegram", "whatsapp", "webex", "gmail", "messenger", "instagram")


def simulator_for(platform: str) -> Simulator:
    kind: type[Simulator] = resolve_name(f"{__name__}.{platform}:{platform.title()}Simulator")
    return kind()
