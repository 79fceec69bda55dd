"""`threadline manifest`."""


def manifest() -> None:
    raise NotImplementedError
