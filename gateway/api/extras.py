"""The surfaces whose SDKs are optional."""

import asyncio
import gc
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# Each is the name of an extra, of its SDK's package, of our module and of its path.
NAMES = ("mcp", "a2a")
_loaded: set[str] = set()


async def load(module: str) -> ModuleType:
    """An SDK takes a second and tens of megabytes to import, so it waits for its first request."""
    if module not in _loaded:
        await asyncio.to_thread(import_module, module)
        _loaded.add(module)
        if gc.get_freeze_count():  # As `serve` does for the imports of its start.
            gc.freeze()
    return sys.modules[module]


def installed() -> dict[str, ModuleType]:
    return {name: import_module(f"gateway.api.{name}") for name in NAMES if find_spec(name)}
