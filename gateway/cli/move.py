"""`threadline move`."""


def move() -> None:
    raise NotImplementedError
