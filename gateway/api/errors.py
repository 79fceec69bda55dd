"""Why a request is not taken."""


class Refusal(Exception):
    """Its text is a sentence for the caller, and `status` is HTTP's word for it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
