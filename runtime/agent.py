"""A runner under a name, with the hooks that are its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from runtime.runner import Runner

if TYPE_CHECKING:
    from runtime.hooks import PostHook, PreHook


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    runner: Runner
    description: str = ""
    pre_hooks: Sequence[PreHook] = ()
    post_hooks: Sequence[PostHook] = ()
