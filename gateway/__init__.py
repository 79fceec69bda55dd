"""Threadline's public API."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Checked before anything is imported, since the import itself would fail obscurely.
for _name in ("adapters", "runtime"):
    _origin = getattr(find_spec(_name), "origin", None)
    if _origin and Path(_origin).resolve().parents[1] != Path(__file__).resolve().parents[1]:
        raise SystemExit(
            f"{_origin} hides Threadline's own {_name!r} package. Rename it, move it into a "
            f"package such as myapp.{_name}, or serve the agent over AG-UI in its own process."
        )

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "gateway.app": ("create_app",),
    "gateway.embedding": ("AgentService", "ChatService"),
    "gateway.errors": ("ConfigError",),
    "runtime.agent": ("Agent",),
    "runtime.builtin_hooks.multimodal": ("analyze_attachments",),
    "runtime.errors": ("Halt", "RunFailure"),
    "runtime.files": ("File",),
    "runtime.hooks": ("PostHook", "PreHook"),
    "runtime.local": ("local_runner",),
    "runtime.local.turn": ("Turn",),
    "runtime.questions": ("Question",),
    "runtime.requests": (
        "AgentReply",
        "AgentRequestAny",
        "AgentRequestFile",
        "AgentRequestImage",
        "AgentRequestText",
        "ChatRequest",
    ),
    "runtime.runner": ("Runner",),
    "runtime.runners": ("remote_runner",),
    "runtime.runtime": ("Runtime",),
    "runtime.session": ("Session",),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'gateway' has no attribute {name!r}")
