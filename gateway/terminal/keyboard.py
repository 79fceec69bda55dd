"""Read what the person types, or what is piped in."""

import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager


def is_interactive() -> bool:
    return sys.stdin.isatty()


def prepare() -> None:
    if is_interactive() and sys.stdout.isatty():
        import readline

        # A paste of several lines is then one message.
        readline.parse_and_bind("set enable-bracketed-paste on")


def read_line(prompt: str) -> str:
    """Raises `EOFError` at the end of the input."""
    if is_interactive() and sys.stdout.isatty():
        return input(prompt)
    if is_interactive():
        print(prompt, end="", file=sys.stderr, flush=True)
    return input()


def read_message() -> str:
    """A line that ends in a backslash goes on in the next."""
    lines = [read_line("> ")]
    while is_interactive() and lines[-1].endswith("\\"):
        lines[-1:] = lines[-1][:-1], read_line("  ")
    return "\n".join(lines).strip()


def discard_typed() -> None:
    """A "y" that was typed before a question appeared is no answer to it."""
    if is_interactive():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


@contextmanager
def unechoed() -> Iterator[None]:
    """Keys that are pressed during an answer wait unseen, instead of breaking its drawing."""
    if not is_interactive():
        yield
        return
    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
