"""`threadline chat`."""


def chat() -> None:
    raise NotImplementedError
