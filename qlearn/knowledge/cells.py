"""Values as the numbers of their cells. Prolog cuts the cells, in core/cells.pl."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from .values import Value, is_number, key

MISSING, OTHER_LABEL, FIRST_GAP = 0, 1, 2


class Cells:
    """One sensor's cells: after the first two, the gap below each point and that point."""

    def __init__(self, points: Sequence[Value]) -> None:
        self.points = points
        self.count = 2 * len(points) + 3
        self.numbers: list[Any] = [point for point in points if is_number(point)]
        self._keys = list(map(key, points))

    def of(self, value: Value | None) -> int:
        """``value`` must be of the sensor's type."""
        if value is None:
            return MISSING
        below = bisect_left(self._keys, wanted := key(value))
        if self._keys[below : below + 1] == [wanted]:
            return FIRST_GAP + 2 * below + 1
        return OTHER_LABEL if isinstance(value, str | bool) else FIRST_GAP + 2 * below

    def of_float(self, value: float) -> int:
        """As :meth:`of`, but quicker, and NaN is missing."""
        if value != value:
            return MISSING
        below = bisect_left(numbers := self.numbers, value)
        return FIRST_GAP + 2 * below + (below < len(numbers) and numbers[below] == value)
