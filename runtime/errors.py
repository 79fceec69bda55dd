"""The ways in which a run can fail."""

from enum import StrEnum


class Failure(StrEnum):
    """The `code` of a RUN_ERROR. Only the message of HALTED is meant for the user."""

    UNREACHABLE = "unreachable"
    """No connection was made. Nothing was saved or consumed, so the run may simply be repeated."""
    REFUSED = "refused"
    FAILED = "failed"
    CUT_OFF = "cut_off"
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    HALTED = "halted"


class RunFailure(Exception):
    """Its text is ours, and fit for a log. What the agent `said` of it may quote a message."""

    def __init__(self, code: Failure, message: str, said: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.said = said

    @property
    def in_full(self) -> str:
        """For the screen of whoever owns the agent."""
        return f"{self}: {self.said}" if self.said else str(self)

    @classmethod
    def of(cls, error: Exception) -> RunFailure:
        if isinstance(error, RunFailure):
            return error
        # Its own text may quote a message, so only its kind and place are kept.
        place = error.__traceback__
        while place and place.tb_next:
            place = place.tb_next
        where = f" at {place.tb_frame.f_code.co_filename}:{place.tb_lineno}" if place else ""
        return cls(Failure.FAILED, f"{type(error).__name__}{where}")


class Halt(RunFailure):
    """Raised by a hook to end the run. The user is shown `message`."""

    def __init__(self, message: str) -> None:
        super().__init__(Failure.HALTED, message)


class UnknownAgent(ValueError):
    pass


class InvalidAnswer(ValueError):
    """Its text is a sentence for the person who answered."""
