"""How much one run may take."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Limits:
    run_seconds: float = 1800
    silence_seconds: float = 300
    event_bytes: int = 64 * 2**20
    answer_characters: int = 500_000
    history_turns: int = 50
    history_bytes: int = 50 * 2**20
