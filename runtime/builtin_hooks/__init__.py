"""The hooks that ship with Threadline."""

import aiohttp

from runtime.builtin_hooks.settings import HookSettings
from runtime.files import FileStore
from runtime.hooks import PostHook, PreHook

__all__ = ["HookSettings", "build_hooks"]


def build_hooks(
    settings: HookSettings, *, session: aiohttp.ClientSession, files: FileStore
) -> tuple[list[PreHook], list[PostHook]]:
    return [], []
