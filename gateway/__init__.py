"""Threadline's public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gateway.app import create_app as create_app

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "gateway.app": ("create_app",),
    "gateway.config": ("ConfigError",),
    "runtime.agent": ("Agent",),
    "runtime.agent_service": ("AgentService",),
    "runtime.chat_service": ("ChatService",),
    "runtime.hooks": ("PostHook", "PreHook"),
    "runtime.requests": (
        "AgentRequestAny",
        "AgentRequestFile",
        "AgentRequestImage",
        "AgentRequestText",
        "ChatRequest",
    ),
    "runtime.runners": ("remote_runner",),
    "runtime.runtime": ("Runtime",),
    "runtime.session": ("Session",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'gateway' has no attribute {name!r}")
