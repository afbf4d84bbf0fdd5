"""Colours, from Okabe and Ito's palette for colour-blind readers. None carries meaning alone."""

from __future__ import annotations

import colorsys

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#c9b800", "#777777")


def colour(number: int) -> str:
    if number < len(COLOURS):
        return COLOURS[number]
    return _hex(colorsys.hls_to_rgb(number * 0.618 % 1, 0.42, 0.65))


def tint(strong: str) -> str:
    """A pale shade, on which black text is easily read."""
    return _hex(tuple(0.7 + 0.3 * part / 255 for part in bytes.fromhex(strong[1:])))


def _hex(parts: tuple[float, ...]) -> str:
    return "#" + bytes(round(255 * part) for part in parts).hex()
