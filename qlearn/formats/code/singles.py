"""Float32 values that reach exported code as doubles, where nothing shows what they were.

qlearn takes a float32 for the decimal that it prints as. Once widened, 0.7 is 0.699999988079071,
which nobody would type, so exported code takes that for 0.7 too.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...knowledge.cells import Cells
from ...knowledge.lowered import Check
from ...knowledge.values import is_widened


class Twin(NamedTuple):
    """The float32 that is nearest to ``point``: ``widened`` to a double, and as it is ``meant``."""

    point: float
    widened: float
    meant: float


def twins(cells: Cells, checks: Sequence[Check]) -> list[Twin]:
    """Those that some condition would answer otherwise when widened. No other float32 can be."""
    found = []
    for twin in map(_twin, cells.numbers):
        one, other = cells.of(twin.widened), cells.of(twin.meant)
        if is_widened(twin.widened) and any(c.holds_in(one) != c.holds_in(other) for c in checks):
            found.append(twin)
    return found


def _twin(point: float) -> Twin:
    with np.errstate(over="ignore"):
        single = np.float32(float(point))
    return Twin(point, float(single), float(str(single)))
