"""Float32 values that reach exported code as doubles, where nothing shows what they were.

qlearn takes a float32 for the decimal that it prints as. Once widened, 0.7 is 0.699999988079071,
which nobody would type, so exported code takes that for 0.7 too.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...knowledge.cells import Cells
from ...knowledge.lowered import Check
from ...knowledge.values import Value, is_number

_TYPED_DIGITS = 10
"""A number as short as 1048576.25 or 1700000128 is meant as it stands, though it is a float32."""


class Twin(NamedTuple):
    """The float32 that is nearest to ``point``: ``widened`` to a double, and as it is ``meant``."""

    point: float
    widened: float
    meant: float


def twins(cells: Cells, checks: Sequence[Check]) -> list[Twin]:
    """Those that some condition would answer otherwise when widened. No other float32 can be."""
    found = []
    for twin in filter(_is_long, map(_twin, cells.numbers)):
        one, other = cells.of(twin.widened), cells.of(twin.meant)
        if any(check.holds_in(one) != check.holds_in(other) for check in checks):
            found.append(twin)
    return found


def has_long_singles(values: Iterable[Value]) -> bool:
    """Whether a sensor's known values were widened already, so that its rules expect them so."""
    numbers = (float(value) for value in values if is_number(value))  # type: ignore[arg-type]
    return any(twin.point == twin.widened and _is_long(twin) for twin in map(_twin, numbers))


def _twin(point: float) -> Twin:
    with np.errstate(over="ignore"):
        single = np.float32(float(point))
    return Twin(point, float(single), float(str(single)))


def _is_long(twin: Twin) -> bool:
    digits = Decimal(repr(twin.widened)).normalize().as_tuple().digits
    return twin.widened != twin.meant and len(digits) > _TYPED_DIGITS
