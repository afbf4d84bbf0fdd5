"""A float32 or float16 means the decimal that it prints as: 0.7, and not 0.699999988079071.

That is the shortest decimal that rounds to it, and so the number that its table most likely had.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW = 64
"""Fewer numbers are quicker to print than to round as an array."""

_POWERS = np.array([float(10**exponent) for exponent in range(13)])
"""A float32 times one of these is exact as a float64."""


def is_narrow(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "f" and array.dtype.itemsize < 8


def decimal_list(row: NDArray[Any]) -> list[Any]:
    """``row.tolist()`` for one observation, with each narrow float as its decimal."""
    if not is_narrow(row):
        return row.tolist()  # type: ignore[no-any-return]
    if len(row) >= _FEW:
        return decimal_array(row).tolist()  # type: ignore[no-any-return]
    return [float(str(number)) for number in row]


def decimal_array(array: NDArray[Any]) -> NDArray[Any]:
    """Narrow floats, in any shape, as float64 decimals. Any other array is returned as it is."""
    if not is_narrow(array):
        return array
    flat = array.ravel()
    if len(flat) < _FEW:
        return np.array(decimal_list(flat), float).reshape(array.shape)
    found, undone = flat.astype(float), np.isfinite(flat) & (flat != 0)
    if array.dtype.itemsize == 4:
        size = np.abs(flat)
        middling = np.flatnonzero((size >= 1e-4) & (size < 1e6))
        found[middling] = _rounded(flat[middling])
        undone[middling] = False
    distinct, places = np.unique(flat[undone], return_inverse=True)
    found[undone] = np.array([float(str(number)) for number in distinct])[places]
    return found.reshape(array.shape)


def _rounded(singles: NDArray[np.float32]) -> NDArray[np.float64]:
    """Each rounded to the fewest digits that keep it. Six lose nothing, and nine always do."""
    exact = singles.astype(float)
    places = 5 - np.floor(np.log10(np.abs(exact))).astype(np.intp)
    found, rows = np.empty_like(exact), np.arange(len(exact))
    for _ in range(6, 10):
        scale = _POWERS.take(places, mode="clip")
        found[rows] = rounded = np.rint(exact * scale) / scale
        longer = np.flatnonzero(rounded.astype(np.float32) != exact)
        rows, exact, places = rows[longer], exact[longer], places[longer] + 1
    return found


def thresholds(points: Sequence[float], dtype: Any) -> NDArray[Any]:
    """For each point, the least float of ``dtype`` that reaches it and the least that passes it.

    So narrow floats are compared as they are, and no decimal need be worked out for any row.
    """
    if np.dtype(dtype) == float:
        return np.array([end for p in points for end in (p, math.nextafter(p, math.inf))], float)
    exact = np.array(points, float)
    with np.errstate(over="ignore"):
        nearest = exact.astype(dtype)
        following = np.nextafter(nearest, nearest.dtype.type(np.inf))
    meant = decimal_array(nearest)
    reaching = np.where(meant >= exact, nearest, following)
    passing = np.where(meant > exact, nearest, following)
    return np.sort(np.concatenate([reaching, passing]))
