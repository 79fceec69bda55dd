"""The app's two icons: a speech bubble with lines of text."""

import math
import struct
import zlib
from collections.abc import Callable

ACCENT = bytes.fromhex("4f46e5")
# Rounded boxes in a unit square: centre, half width, half height and corner radius.
_BUBBLE = ((0.5, 0.46, 0.46, 0.36, 0.2), (0.2, 0.74, 0.16, 0.16, 0.04))
_LINES = ((0.5, 0.35, 0.27, 0.045, 0.045), (0.41, 0.57, 0.18, 0.045, 0.045))


def colour_icon() -> bytes:
    """Teams crops this one, so the mark keeps to the middle."""
    return _png(192, 112, lambda ink: bytes(round(c + (255 - c) * ink) for c in ACCENT) + b"\xff")


def outline_icon() -> bytes:
    """White on transparent."""
    return _png(32, 32, lambda ink: b"\xff\xff\xff" + bytes([round(255 * ink)]))


def _distance(x: float, y: float, box: tuple[float, ...]) -> float:
    """From a box's edge: negative inside it."""
    centre_x, centre_y, width, height, radius = box
    dx, dy = abs(x - centre_x) - width + radius, abs(y - centre_y) - height + radius
    return math.hypot(max(dx, 0), max(dy, 0)) + min(max(dx, dy), 0) - radius


def _png(size: int, mark_size: int, colour: Callable[[float], bytes]) -> bytes:
    def pixel(x: float, y: float) -> bytes:
        bubble, lines = (min(_distance(x, y, box) for box in part) for part in (_BUBBLE, _LINES))
        return colour(min(max(0.5 - max(bubble, -lines) * mark_size, 0), 1))

    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    axis = [(index + 0.5 - size / 2) / mark_size + 0.5 for index in range(size)]
    rows = b"".join(b"\0" + b"".join(pixel(x, y) for x in axis) for y in axis)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", size, size, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
