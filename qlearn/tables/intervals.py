"""What a cell of a decision table means: some intervals or labels, or all but those."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..knowledge.conditions import Range
from ..knowledge.values import is_number


@dataclass(frozen=True)
class Interval:
    """None leaves a side unbounded. A single value is both ends."""

    low: Any = None
    high: Any = None
    includes_low: bool = True
    includes_high: bool = True

    @property
    def is_step(self) -> bool:
        """Whether it only lies between two neighbours, such as 4 and 5, or 9.99 and 10."""
        if self.includes_low or self.includes_high or not is_number(self.low) or self.high is None:
            return False
        low, high = Decimal(str(self.low)), Decimal(str(self.high))
        last_place = min(0, *(int(end.as_tuple().exponent) for end in (low, high)))
        return high - low == Decimal(10) ** last_place

    def condition(self) -> Any:
        if self.low == self.high:
            return self.low
        return Range(self.low, self.high, self.includes_low, self.includes_high)


@dataclass(frozen=True)
class Cell:
    """One of ``options``, which are all intervals or all labels; if ``negated``, none of them."""

    options: tuple[Any, ...]
    negated: bool = False
    is_band: bool = False

    @property
    def has_range(self) -> bool:
        return any(isinstance(each, Interval) and each.low != each.high for each in self.options)


ANY = Cell((), negated=True)
