"""Threadline's public API: the names in `gateway.public`."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

# Checked before anything is imported, since the import itself would fail obscurely.
for _name in ("adapters", "runtime"):
    _origin = getattr(find_spec(_name), "origin", None)
    if _origin and Path(_origin).resolve().parents[1] != Path(__file__).resolve().parents[1]:
        raise SystemExit(
            f"{_origin} hides Threadline's own {_name!r} package. Rename it, move it into a "
            f"package such as myapp.{_name}, or serve the agent over AG-UI in its own process."
        )

if TYPE_CHECKING:
    from gateway.public import *  # noqa: F403
else:

    def __getattr__(name):
        """Imported on first use, so that the command line starts quickly."""
        # `from gateway import wording` asks here first, and must load only that module.
        if name == "__all__" or not (name.startswith("_") or find_spec(f"gateway.{name}")):
            return getattr(import_module("gateway.public"), name)
        raise AttributeError(f"module 'gateway' has no attribute {name!r}")
