"""The installed platforms, ours and others' alike, found by their entry points."""

from functools import cache
from importlib.metadata import entry_points

from adapters.contract.platform import Platform


@cache
def platforms() -> dict[str, Platform]:
    found: list[Platform] = [point.load() for point in entry_points(group="threadline.platforms")]
    return {platform.name: platform for platform in found}
