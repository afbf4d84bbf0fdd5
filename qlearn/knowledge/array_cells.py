"""As cells.py, for whole arrays of numbers and their sums."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import FIRST_GAP
from .decimals import decimal_array, is_narrow, thresholds
from .relations import Sum

_FEW_POINTS = 40
"""Comparing with each of so many is quicker than a binary search."""


def number_cells(array: NDArray[Any], points: Sequence[float]) -> NDArray[Any]:
    numbers = array if is_narrow(array) else array.astype(float, copy=False)
    present, steps = ~np.isnan(numbers), thresholds(points, numbers.dtype)
    if len(points) > _FEW_POINTS:
        return np.where(present, FIRST_GAP + np.searchsorted(steps, numbers, "right"), 0)
    codes: NDArray[np.uint8] = present * np.uint8(FIRST_GAP)
    for step in steps:
        codes += (numbers >= step).view(np.uint8)
    return codes


def sum_cells(
    relation: Sum, arrays: Sequence[NDArray[Any]], points: Sequence[float]
) -> NDArray[Any]:
    """Narrow floats are added as they are, and as decimals only where that may change the cell."""
    total = _added(relation, arrays)
    if not any(map(is_narrow, arrays)):
        return number_cells(total, points)
    margin = 0.0
    for (_, coefficient), array in zip(relation.parts, arrays, strict=True):
        spacing = np.finfo(array.dtype if is_narrow(array) else float)
        error = largest_size(array) * float(spacing.eps) + float(spacing.smallest_subnormal)
        margin += abs(coefficient) * error * len(arrays)
    cells = number_cells(total - margin, points)
    near = np.flatnonzero(cells != number_cells(total + margin, points))
    cells[near] = number_cells(_added(relation, (decimal_array(a[near]) for a in arrays)), points)
    return cells


def largest_size(array: NDArray[Any]) -> float:
    """Gaps aside."""
    return max(0.0, float(np.fmax.reduce(array)), -float(np.fmin.reduce(array)))


def _added(relation: Sum, arrays: Iterable[NDArray[Any]]) -> NDArray[Any]:
    total: Any = 0
    for (_, coefficient), array in zip(relation.parts, arrays, strict=True):
        total += np.multiply(array, coefficient, dtype=float)
    return total  # type: ignore[no-any-return]
