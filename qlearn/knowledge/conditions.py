"""The kinds of condition: how each is written for people, for Prolog and in JSON.

Whether one holds is for Prolog alone to say, in core/conditions.pl.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from qlearn_bridge import InputError
from qlearn_bridge.terms import Term

from .values import Value, from_json, is_number, key, plain, spell, storable, to_json


class Test(ABC):
    """What a condition asks of its sensor's value. A new kind also goes into ``KINDS``."""

    @abstractmethod
    def describe(self, sensor: str) -> str:
        """The condition as rule text."""

    @abstractmethod
    def values(self) -> list[Value]:
        """The values that it mentions."""

    @abstractmethod
    def mapped(self, convert: Callable[[Value], Value]) -> Condition:
        """The same condition on the converted values."""

    @abstractmethod
    def term(self, sensor: str) -> Term: ...

    @classmethod
    @abstractmethod
    def from_term(cls, term: Term) -> tuple[str, Condition] | None:
        """The sensor and the condition, if ``term`` is of this kind."""

    @abstractmethod
    def data(self) -> Any:
        """The condition as JSON."""

    @classmethod
    @abstractmethod
    def from_data(cls, data: Any) -> Condition | None:
        """The condition, if ``data`` is of this kind."""


Condition = Value | Test
"""In a premise, a bare value stands for ``Equals``."""


@dataclass(frozen=True, eq=False)
class Equals(Test):
    value: Value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Equals) and key(self.value) == key(other.value)

    def __hash__(self) -> int:
        return hash(key(self.value))

    def describe(self, sensor: str) -> str:
        return f"{sensor}={spell(self.value)}"

    def values(self) -> list[Value]:
        return [self.value]

    def mapped(self, convert: Callable[[Value], Value]) -> Condition:
        return convert(self.value)

    def term(self, sensor: str) -> Term:
        return Term("=", sensor, self.value)

    @classmethod
    def from_term(cls, term: Term) -> tuple[str, Condition] | None:
        return (term.args[0], term.args[1]) if term.name == "=" else None

    def data(self) -> Any:
        return to_json(self.value)

    @classmethod
    def from_data(cls, data: Any) -> Condition | None:
        plain_value = not isinstance(data, dict) or data.keys() == {"date"}
        return storable(from_json(data), "a value") if plain_value else None


@dataclass(frozen=True)
class Range(Test):
    """The numbers or dates from ``low`` to ``high``; None leaves that side unbounded."""

    low: Any = None
    high: Any = None
    includes_low: bool = True
    includes_high: bool = False

    def __post_init__(self) -> None:
        for side, default in (("low", True), ("high", False)):
            bound: Any = plain(getattr(self, side))
            if not (isinstance(bound, date | None) or (is_number(bound) and math.isfinite(bound))):
                raise InputError(f"a bound must be a finite number or a date, not {bound!r}")
            object.__setattr__(self, side, bound)
            if bound is None:
                object.__setattr__(self, f"includes_{side}", default)
        if not (bounds := list(map(key, self.values()))):
            raise InputError("a range needs at least one bound")
        if len(bounds) == 2:
            low, high = bounds
            closed = self.includes_low and self.includes_high
            if low[0] != high[0] or low > high or (low == high and not closed):
                raise InputError(
                    f"no {'number' if is_number(self.low) else 'date'} satisfies {self}"
                )

    def __str__(self) -> str:
        return self.describe("value")

    def describe(self, sensor: str) -> str:
        if self.high is None:
            return f"{sensor} {'>=' if self.includes_low else '>'} {spell(self.low)}"
        below = f"{sensor} {'<=' if self.includes_high else '<'} {spell(self.high)}"
        if self.low is None:
            return below
        return f"{spell(self.low)} {'<=' if self.includes_low else '<'} {below}"

    def values(self) -> list[Value]:
        return [bound for bound in (self.low, self.high) if bound is not None]

    def mapped(self, convert: Callable[[Value], Value]) -> Condition:
        low, high = (None if end is None else convert(end) for end in (self.low, self.high))
        return replace(self, low=low, high=high)

    def term(self, sensor: str) -> Term:
        low = Term(">=" if self.includes_low else ">", sensor, self.low)
        high = Term("=<" if self.includes_high else "<", sensor, self.high)
        return high if self.low is None else low if self.high is None else Term(",", low, high)

    @classmethod
    def from_term(cls, term: Term) -> tuple[str, Condition] | None:
        if term.name not in (",", ">=", ">", "=<", "<"):
            return None
        fields: dict[str, Any] = {}
        for bound in term.args if term.name == "," else [term]:
            fields |= cls.bound(bound.name, bound.args[1])
        return bound.args[0], cls(**fields)

    @staticmethod
    def bound(sign: str, value: Value) -> dict[str, Any]:
        """The fields that say ``sensor sign value``."""
        side = "low" if sign.startswith(">") else "high"
        return {side: value, f"includes_{side}": "=" in sign}

    def data(self) -> Any:
        return {name: to_json(value) for name, value in vars(self).items()}

    @classmethod
    def from_data(cls, data: Any) -> Condition | None:
        if not isinstance(data, dict) or not data.keys() <= cls.__dataclass_fields__.keys():
            return None
        if not all(isinstance(data[name], bool) for name in data if name.startswith("includes")):
            raise InputError('"includes_low" and "includes_high" must be true or false')
        return cls(**{name: from_json(value) for name, value in data.items()})


KINDS: tuple[type[Test], ...] = (Equals, Range)


def as_test(condition: Condition) -> Test:
    return condition if isinstance(condition, Test) else Equals(condition)


def condition_terms(conditions: Mapping[str, Condition]) -> list[Term]:
    return [as_test(condition).term(sensor) for sensor, condition in conditions.items()]


def read_conditions(terms: Iterable[Term]) -> list[tuple[str, Condition]]:
    return [found for term in terms for kind in KINDS if (found := kind.from_term(term))]


def condition_from_data(data: Any) -> Condition:
    for kind in KINDS:
        if (condition := kind.from_data(data)) is not None:
            return condition
    raise InputError(
        f"no kind of condition has the keys {', '.join(data)}; a newer kind needs a newer qlearn"
    )
