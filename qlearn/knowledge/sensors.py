"""What is known of a sensor: its type and its domain (see core/types.pl)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from qlearn_bridge import InputError
from qlearn_bridge.terms import Term

from .values import Value, is_number, key, spell

NATIVE: dict[str, tuple[type, ...]] = {
    "label": (),
    "code": (),
    "ordinal": (),
    "boolean": (bool,),
    "integer": (int, float),
    "real": (int, float),
    "date": (date, datetime),
    "datetime": (date, datetime),
    "time": (date, datetime),
    "any": (bool, int, float, str, date, datetime),
}
"""Each type, and the Python classes whose values it takes as they are."""


@dataclass(frozen=True)
class Span:
    """The least and greatest value of a sensor with too many to list."""

    low: Any
    high: Any
    integers: bool = False

    def __post_init__(self) -> None:
        ends = self.low, self.high
        alike = all(map(is_number, ends)) or all(isinstance(end, date) for end in ends)
        if not alike or key(self.low) > key(self.high):
            raise InputError(f"{spell(self.low)} .. {spell(self.high)} holds no number or date")


Domain = tuple[Value, ...] | Span | None
"""A sensor's known values; None if they are not known."""


def known_values(domain: Domain) -> tuple[Value, ...]:
    """Those that it lists, or its two ends."""
    return (domain.low, domain.high) if isinstance(domain, Span) else domain or ()


def label_orders(
    domains: Mapping[str, Domain], types: Mapping[str, str]
) -> dict[str, tuple[Value, ...]]:
    """The labels of each ordinal sensor, in order."""
    ordinal = ((name, domains[name]) for name, kind in types.items() if kind == "ordinal")
    return {name: domain for name, domain in ordinal if isinstance(domain, tuple)}


def matched_names(sensors: Iterable[str], names: Iterable[Any]) -> dict[str, Any]:
    """The name for each sensor that has one: its own, or else the only other that differs from it
    just by letter case or surrounding spaces."""
    given, sensors = {str(name): name for name in names}, dict.fromkeys(sensors)
    alike: dict[str, list[Any]] = {}
    for text, name in given.items():
        if text not in sensors:
            alike.setdefault(text.strip().lower(), []).append(name)
    found = {}
    for sensor in sensors:
        if sensor in given:
            found[sensor] = given[sensor]
        elif len(candidates := alike.get(sensor.strip().lower(), [])) == 1:
            found[sensor] = candidates[0]
    return found


def sensor_term(name: str, declared: str, domain: Domain) -> Term:
    """Prolog finds the type where it is declared as ``any``."""
    if not isinstance(domain, Span):
        return Term("sensor", name, declared, "any" if domain is None else Term("values", domain))
    if declared == "any" and is_number(domain.low):
        declared = "integer" if domain.integers else "real"
    return Term("sensor", name, declared, Term("between", domain.low, domain.high))


def read_domain(sensor: Term) -> Domain:
    _, type_name, domain = sensor.args
    if isinstance(domain, str):
        return None
    if domain.name == "values":
        return tuple(domain.args[0])
    return Span(domain.args[0], domain.args[1], type_name == "integer")
