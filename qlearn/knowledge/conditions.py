"""The kinds of condition: how each is written for people, for Prolog and in JSON.

Whether one holds is for Prolog alone to say, in core/conditions.pl.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, ClassVar, Self

from qlearn_bridge import InputError
from qlearn_bridge.terms import Term

from .relations import Same, Subject, Sum, operands, read_subject, subject_term, subject_text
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
    def term(self, sensor: Any) -> Term: ...

    @classmethod
    @abstractmethod
    def from_term(cls, term: Term) -> tuple[Any, Condition] | None:
        """The sensor and the condition, if ``term`` is of this kind."""

    @abstractmethod
    def data(self) -> Any:
        """The condition as JSON."""

    @classmethod
    @abstractmethod
    def from_data(cls, data: Any) -> Condition | None:
        """The condition, if ``data`` is of this kind."""

    def comparison(self) -> str | None:
        """Its sign, if it says no more than how a difference stands to 0."""
        return None

    @property
    def listed(self) -> int:
        """The values that count as terms."""
        return 1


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

    def comparison(self) -> str | None:
        return "==" if key(self.value) == key(0) else None

    def mapped(self, convert: Callable[[Value], Value]) -> Condition:
        return convert(self.value)

    def term(self, sensor: Any) -> Term:
        if isinstance(sensor, Term) and sensor.name == "same" and isinstance(self.value, bool):
            return Term("==" if self.value else "\\==", *sensor.args)
        return Term("=", sensor, self.value)

    @classmethod
    def from_term(cls, term: Term) -> tuple[Any, Condition] | None:
        if term.name in ("==", "\\=="):
            return Term("same", *term.args), term.name == "=="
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

    def comparison(self) -> str | None:
        if self.values() != [0]:
            return None
        return (
            ">" + "=" * self.includes_low if self.high is None else "<" + "=" * self.includes_high
        )

    def mapped(self, convert: Callable[[Value], Value]) -> Condition:
        low, high = (None if end is None else convert(end) for end in (self.low, self.high))
        return replace(self, low=low, high=high)

    def term(self, sensor: Any) -> Term:
        low = Term(">=" if self.includes_low else ">", sensor, self.low)
        high = Term("=<" if self.includes_high else "<", sensor, self.high)
        return high if self.low is None else low if self.high is None else Term(",", low, high)

    @classmethod
    def from_term(cls, term: Term) -> tuple[Any, Condition] | None:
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


@dataclass(frozen=True, eq=False)
class _Set(Test):
    members: tuple[Value, ...]

    _name: ClassVar[str]
    """In Prolog and in JSON."""

    def __post_init__(self) -> None:
        if isinstance(self.members, str) or not len(self.members):
            raise InputError("a set needs a list of at least one value")
        given = (storable(member, "a value in a set") for member in self.members)
        object.__setattr__(self, "members", tuple({key(each): each for each in given}.values()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Set) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> object:
        return self._name, frozenset(map(key, self.members))

    @property
    def listed(self) -> int:
        return len(self.members)

    def describe(self, sensor: str) -> str:
        return f"{sensor} {self._name.replace('_', ' ')} {{{', '.join(map(spell, self.members))}}}"

    def values(self) -> list[Value]:
        return list(self.members)

    def mapped(self, convert: Callable[[Value], Value]) -> Condition:
        return type(self)(tuple(map(convert, self.members)))

    def term(self, sensor: Any) -> Term:
        return Term(self._name, sensor, self.members)

    @classmethod
    def from_term(cls, term: Term) -> tuple[Any, Condition] | None:
        return (term.args[0], cls(term.args[1])) if term.name == cls._name else None

    def data(self) -> Any:
        return {self._name: list(map(to_json, self.members))}

    @classmethod
    def from_data(cls, data: Any) -> Condition | None:
        if not isinstance(data, dict) or data.keys() != {cls._name}:
            return None
        if not isinstance(members := data[cls._name], list):
            raise InputError(f'"{cls._name}" must be a list of values')
        return cls(tuple(map(from_json, members)))


@dataclass(frozen=True, eq=False)
class OneOf(_Set):
    """One of ``members``. If ``ranged``, they are a run of ordered labels, and shown as a range."""

    ranged: bool = field(default=False, repr=False)
    open_ends: tuple[bool, bool] = field(default=(False, False), repr=False)
    _name = "in"

    def among(self, order: Sequence[Value]) -> Self:
        """The same condition, as a range if it is one in ``order``."""
        places = [place for place, label in enumerate(order) if label in self.members]
        if not len(order) > len(places) == len(self.members) == places[-1] + 1 - places[0]:
            return type(self)(self.members)
        ends = places[0] == 0, places[-1] == len(order) - 1
        return type(self)(tuple(order[place] for place in places), True, ends)

    @property
    def listed(self) -> int:
        return 1 if self.ranged else len(self.members)

    def describe(self, sensor: str) -> str:
        if not self.ranged:
            return super().describe(sensor)
        low, high = spell(self.members[0]), spell(self.members[-1])
        if self.open_ends[1]:
            return f"{sensor} >= {low}"
        return f"{sensor} <= {high}" if self.open_ends[0] else f"{low} <= {sensor} <= {high}"


@dataclass(frozen=True, eq=False)
class NoneOf(_Set):
    """Any value, seen or not, but ``members``. A missing one does not pass."""

    _name = "not_in"

    def describe(self, sensor: str) -> str:
        alone = len(self.members) == 1
        return f"{sensor} != {spell(self.members[0])}" if alone else super().describe(sensor)

    def comparison(self) -> str | None:
        return "!==" if list(map(key, self.members)) == [key(0)] else None

    def term(self, sensor: Any) -> Term:
        return (
            Term("\\=", sensor, *self.members) if len(self.members) == 1 else super().term(sensor)
        )

    @classmethod
    def from_term(cls, term: Term) -> tuple[Any, Condition] | None:
        return (term.args[0], cls(term.args[1:])) if term.name == "\\=" else super().from_term(term)


@dataclass(frozen=True)
class _Presence(Test):
    """Asks only whether there is a value."""

    _missing: ClassVar[bool]
    _name: ClassVar[str]
    """In Prolog."""

    def describe(self, sensor: str) -> str:
        return f"{sensor} is {'missing' if self._missing else 'not missing'}"

    def values(self) -> list[Value]:
        return []

    def mapped(self, convert: Callable[[Value], Value]) -> Condition:
        return self

    def term(self, sensor: Any) -> Term:
        return Term(self._name, sensor)

    @classmethod
    def from_term(cls, term: Term) -> tuple[Any, Condition] | None:
        return (term.args[0], cls()) if term.name == cls._name else None

    def data(self) -> Any:
        return {"missing": self._missing}

    @classmethod
    def from_data(cls, data: Any) -> Condition | None:
        return cls() if data == {"missing": cls._missing} else None


class Missing(_Presence):
    """The sensor has no value."""

    _missing, _name = True, "missing"


class Present(_Presence):
    """The sensor has a value, seen before or not."""

    _missing, _name = False, "present"


KINDS: tuple[type[Test], ...] = (Equals, Range, OneOf, NoneOf, Missing, Present)


def as_test(condition: Condition) -> Test:
    return condition if isinstance(condition, Test) else Equals(condition)


def condition_text(subject: Subject, condition: Condition) -> str:
    """``x - y < 0`` is written ``x < y``."""
    test = as_test(condition)
    if isinstance(subject, Same) and isinstance(condition, bool):
        return (" == " if condition else " !== ").join(subject.sides())
    if isinstance(subject, Sum):
        if (sign := test.comparison()) and (sides := subject.sides()):
            return f" {sign} ".join(sides)
        if isinstance(test, Equals):
            return f"{subject} = {spell(test.value)}"
    return test.describe(subject_text(subject))


def condition_size(subject: Subject, condition: Condition) -> int:
    """Its terms: each sensor of a relation, and each value of a set, is one."""
    return len(operands(subject)) + as_test(condition).listed - 1


def condition_terms(conditions: Mapping[Any, Condition]) -> list[Term]:
    return [as_test(test).term(subject_term(subject)) for subject, test in conditions.items()]


def read_conditions(terms: Iterable[Term]) -> list[tuple[Subject, Condition]]:
    found = (next(filter(None, (kind.from_term(term) for kind in KINDS))) for term in terms)
    return [(read_subject(subject), condition) for subject, condition in found]


def condition_from_data(data: Any) -> Condition:
    for kind in KINDS:
        if (condition := kind.from_data(data)) is not None:
            return condition
    raise InputError(
        f"no kind of condition has the keys {', '.join(data)}; a newer kind needs a newer qlearn"
    )
