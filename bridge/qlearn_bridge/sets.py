"""Sets of states as Prolog's big integers (see core/bitsets.pl), the highest byte first."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_set(members: NDArray[Any]) -> bytes:
    """The rows in which ``members`` is not zero, as the bytes of a big integer."""
    return np.packbits(members, bitorder="little").tobytes()[::-1]


def from_set(data: bytes, size: int) -> NDArray[np.bool_]:
    return np.unpackbits(np.frombuffer(data[::-1], np.uint8), count=size, bitorder="little").view(
        np.bool_
    )


def planes(codes: NDArray[Any], largest: int) -> list[bytes]:
    """A set per bit of the codes, the lowest first."""
    codes = codes.astype(np.min_scalar_type(largest), copy=False)
    bits = (codes & (1 << bit) for bit in range(largest.bit_length()))
    return [to_set(plane if plane.itemsize == 1 else plane != 0) for plane in bits]
