"""Rules, ranges and domains as plain Python data, and their Prolog terms."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NoReturn

from .errors import InputError
from .terms import Term
from .values import Value, is_number, key, plain, spell


@dataclass(frozen=True)
class Range:
    """The numbers from ``low`` to ``high``; None leaves that side unbounded."""

    low: float | None = None
    high: float | None = None
    includes_low: bool = True
    includes_high: bool = False

    def __post_init__(self) -> None:
        for side, default in (("low", True), ("high", False)):
            bound: Any = plain(getattr(self, side))
            if bound is not None and not (is_number(bound) and math.isfinite(bound)):
                raise InputError(f"a bound must be a finite number, not {bound!r}")
            object.__setattr__(self, side, bound)
            if bound is None:
                object.__setattr__(self, f"includes_{side}", default)
        if self.low is None and self.high is None:
            raise InputError("a range needs at least one bound")
        if self.low is not None and self.high is not None:
            closed = self.includes_low and self.includes_high
            if self.low > self.high or (self.low == self.high and not closed):
                raise InputError(f"no number satisfies {self}")

    def describe(self, sensor: str) -> str:
        below = f"{'<=' if self.includes_high else '<'} {self.high!r}"
        if self.low is None:
            return f"{sensor} {below}"
        if self.high is None:
            return f"{sensor} {'>=' if self.includes_low else '>'} {self.low!r}"
        return f"{self.low!r} {'<=' if self.includes_low else '<'} {sensor} {below}"

    def __str__(self) -> str:
        return self.describe("value")


Condition = Value | Range


class Premise(dict[str, Condition]):
    """A read-only mapping from sensors to values or ranges. Its length is its level."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a premise cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Premise, (dict(self),)

    def identity(self) -> frozenset[tuple[str, object]]:
        """Equal for equal premises, telling ``True`` from ``1``."""
        return frozenset((s, c if isinstance(c, Range) else key(c)) for s, c in self.items())

    def conditions(self) -> list[str]:
        return [
            test.describe(spell(name))
            if isinstance(test, Range)
            else f"{spell(name)}={spell(test)}"
            for name, test in self.items()
        ]

    def __str__(self) -> str:
        return " & ".join(self.conditions()) or "true"


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """``premise -> action [weight]``. ``support`` counts the given states that match."""

    premise: Premise
    action: Value
    exact_weight: Fraction = Fraction(1)
    support: int = 0

    @property
    def weight(self) -> float:
        return float(self.exact_weight)

    @property
    def level(self) -> int:
        return len(self.premise)

    def _identity(self) -> tuple[object, ...]:
        return self.premise.identity(), key(self.action), self.exact_weight

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def weight_text(self) -> str:
        """Two decimals, with 1.00 kept for a rule that has no exception."""
        return "0.99" if 0.99 < self.weight < 1 else f"{self.weight:.2f}"

    def __str__(self) -> str:
        return f"{self.premise} -> {spell(self.action)} [{self.weight_text()}]"

    def __repr__(self) -> str:
        return f"<Rule {self}>"


@dataclass(frozen=True)
class Span:
    """The domain of a numeric sensor with too many values to list."""

    low: float
    high: float
    integers: bool = False


Domain = tuple[Value, ...] | Span | None
"""A sensor's known values; None if they are not known."""


def condition_terms(conditions: Mapping[str, Condition]) -> list[Term]:
    terms = []
    for sensor, test in conditions.items():
        if not isinstance(test, Range):
            terms.append(Term("=", sensor, test))
            continue
        low = Term(">=" if test.includes_low else ">", sensor, test.low)
        high = Term("=<" if test.includes_high else "<", sensor, test.high)
        terms.append(
            high if test.low is None else low if test.high is None else Term(",", low, high)
        )
    return terms


def read_premise(terms: Iterable[Term]) -> Premise:
    conditions: dict[str, Condition] = {}
    for term in terms:
        if term.name == "=":
            conditions[term.args[0]] = term.args[1]
            continue
        bounds: dict[str, Any] = {}
        for bound in term.args if term.name == "," else [term]:
            side = "low" if bound.name.startswith(">") else "high"
            sensor, bounds[side] = bound.args
            bounds[f"includes_{side}"] = "=" in bound.name
        conditions[sensor] = Range(**bounds)
    return Premise(conditions)


def rule_term(rule: Rule) -> Term:
    return Term("rule", condition_terms(rule.premise), rule.action, rule.exact_weight, rule.support)


def read_rule(term: Term) -> Rule:
    premise, action, weight, support = term.args
    return Rule(read_premise(premise), action, Fraction(weight), support)


def domain_term(domain: Domain) -> Term | str:
    if isinstance(domain, Span):
        return Term("integers" if domain.integers else "reals", domain.low, domain.high)
    return "any" if domain is None else Term("values", domain)


def read_domain(term: Term | str) -> Domain:
    if isinstance(term, str):
        return None
    if term.name == "values":
        return tuple(term.args[0])
    return Span(term.args[0], term.args[1], term.name == "integers")
