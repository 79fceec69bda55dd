"""Ctrl-C as one line."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer


@contextmanager
def interruptible(farewell: Callable[[], str] = lambda: "Stopped.") -> Iterator[None]:
    try:
        yield
    # A prompt turns both Ctrl-C and the end of its input into `Abort`.
    except KeyboardInterrupt, typer.Abort:
        typer.echo(f"\n{farewell()}", err=True)
        raise typer.Exit(130) from None
