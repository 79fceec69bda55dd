"""The hooks that ship with Threadline."""

import aiohttp

from runtime.builtin_hooks.multimodal import Multimodal
from runtime.builtin_hooks.settings import HookSettings
from runtime.builtin_hooks.transcription import Transcription
from runtime.files import FileStore
from runtime.hooks import PostHook, PreHook

__all__ = ["HookSettings", "build_hooks"]


def build_hooks(
    settings: HookSettings, *, session: aiohttp.ClientSession | None, files: FileStore
) -> tuple[list[PreHook], list[PostHook]]:
    """A voice note is screened as its words, and nothing refused is shown to another model."""
    before: list[PreHook] = []
    after: list[PostHook] = []
    inward, outward = settings.guardrails.input, settings.guardrails.output
    screen = None
    if settings.transcription:
        before.append(Transcription(settings.transcription, session))
    if inward or outward:
        from runtime.builtin_hooks.guardrails import InputGuardrail, OutputGuardrail

        if inward:
            before.append(guardrail := InputGuardrail(inward))
            screen = guardrail.guard.masked
        if outward:
            after.append(OutputGuardrail(outward))
    if settings.multimodal:
        before.append(Multimodal(settings.multimodal, session, files, screen))
    return before, after
