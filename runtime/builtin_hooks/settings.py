"""The settings of the hooks that ship with Threadline. Each is off until its table is given."""

from pydantic import Field, SecretStr, field_validator

from runtime.tables import Address, Table, Text


class GuardSettings(Table):
    deny: list[str] = Field(default_factory=list)
    """Regular expressions, matched without regard to case. A match ends the run."""
    mask: list[str] = Field(default_factory=list)
    """Regular expressions whose matches are hidden."""
    mask_secrets: bool = False
    message: str = Field(default="", max_length=1000)
    """What the user is told when `deny` matches."""

    @field_validator("deny", "mask")
    @classmethod
    def _are_patterns(cls, patterns: list[str]) -> list[str]:
        from runtime.builtin_hooks.rules import user_rule

        for pattern in patterns:
            user_rule(pattern, denies=False)
        return patterns


class GuardrailSettings(Table):
    input: GuardSettings | None = None
    output: GuardSettings | None = None


class ModelSettings(Table):
    """A model at an OpenAI-compatible address."""

    base_url: Address
    model: Text
    api_key: SecretStr | None = None
    timeout_seconds: float = Field(default=60, gt=0, allow_inf_nan=False)


class MultimodalSettings(ModelSettings):
    max_attachments: int = Field(default=20, ge=1)
    """How many of a conversation's latest attachments the agent can look at."""


class TranscriptionSettings(ModelSettings):
    language: str = ""
    """An ISO 639-1 code. Without one, the model detects the language."""


class HookSettings(Table):
    guardrails: GuardrailSettings = GuardrailSettings()
    multimodal: MultimodalSettings | None = None
    transcription: TranscriptionSettings | None = None
