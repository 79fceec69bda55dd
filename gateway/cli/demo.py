"""`threadline demo`."""


def demo() -> None:
    raise NotImplementedError
