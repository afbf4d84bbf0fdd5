"""A sensor of a decision table, cut into the pieces within which no cell tells values apart.

One value stands for each piece, and rules are extracted from those. If each condition is then
widened to the pieces that it holds of, any value gets the answer of the one that stands for it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..knowledge.columns import Stored
from ..knowledge.conditions import Condition, NoneOf, OneOf, Range, Test
from ..knowledge.rules import Premise, Rule
from ..knowledge.values import CLOCK_DAY, Value, key, plain
from ..knowledge_base import KnowledgeBase
from .intervals import Cell, Interval

OTHER = "(any other)"
"""Stands for the labels that the table does not name."""

Cut = tuple[Any, bool]
"""A value, and whether the cut lies just above it, and not just below."""


class Pieces(Stored):
    """A column whose values each stand for one of ``intervals``, or with none for a label."""

    def __init__(self, axis: Axis, picks: NDArray[Any], name: str) -> None:
        super().__init__(axis.values, picks, name)
        self.intervals, self.table_rows = axis.intervals, len(axis.cells)


@dataclass(frozen=True)
class Axis:
    """Row i of the table has ``cells[i]``, which holds of the values at ``places[i]``."""

    values: list[Any]
    cells: Sequence[Cell]
    places: list[Sequence[int]]
    intervals: Sequence[Interval] = ()

    @classmethod
    def of_labels(cls, cells: Sequence[Cell], more: Iterable[Any] = ()) -> Axis:
        named = (label for cell in cells for label in cell.options)
        place = {label: n for n, label in enumerate(dict.fromkeys([*named, *more]))}
        found = {cell: {place[label] for label in cell.options} for cell in set(cells)}
        return cls(list(place), cells, _places(cells, found, len(place)))

    @classmethod
    def of_intervals(cls, cells: Sequence[Cell], points: Iterable[Value] = ()) -> Axis:
        """It is also cut on either side of ``points``."""
        options = {each for cell in cells for each in cell.options}
        options |= {Interval(point, point) for point in points}
        ends = [end for each in options for end in (each.low, each.high) if end is not None]
        days = all(type(end) is date and end != CLOCK_DAY for end in ends)
        spans = {each: _cuts(each, days) for each in options}
        inner = {cut for span in spans.values() for cut in span if cut}
        cuts = sorted(inner, key=lambda cut: (key(cut[0]), cut[1]))
        after = {cut: n for n, cut in enumerate(cuts, 1)}
        runs = {
            each: range(after[start] if start else 0, after[end] if end else len(cuts) + 1)
            for each, (start, end) in spans.items()
        }
        found = {cell: {n for each in cell.options for n in runs[each]} for cell in set(cells)}
        intervals = [
            Interval(low, high, not above_low, above_high)
            for (low, above_low), (high, above_high) in pairwise([_NO_CUT, *cuts, _NO_CUT])
        ]
        values = [_inside(each, days) for each in intervals] if cuts else [CLOCK_DAY]
        return cls(values, cells, _places(cells, found, len(values)), intervals)

    def with_other(self) -> Axis:
        """With a value for the labels that it lacks."""
        if self.intervals or not all(isinstance(value, str | None) for value in self.values):
            return self
        return self.of_labels(self.cells, [OTHER])


_NO_CUT: Cut = (None, False)


def _places(cells: Sequence[Cell], found: Mapping[Cell, set[int]], size: int) -> list[Any]:
    places = {
        cell: sorted(set(range(size)) - named if cell.negated else named)
        for cell, named in found.items()
    }
    return [places[cell] for cell in cells]


def _cuts(interval: Interval, days: bool) -> list[Cut | None]:
    """Nothing lies between one of whole ``days`` and the next, or before midnight."""
    ends = (interval.low, not interval.includes_low), (interval.high, interval.includes_high)
    cuts: list[Cut | None] = []
    for value, above in ends:
        if value is None or (not cuts and (value, above) == (CLOCK_DAY, False)):
            cuts.append(None)
        elif days and above:
            cuts.append((value + timedelta(1), False) if value < date.max else None)
        else:
            cuts.append((value, above))
    return cuts


def _inside(interval: Interval, days: bool) -> Any:
    low, high = interval.low, interval.high
    if low is not None and interval.includes_low:
        return low
    if high is not None and interval.includes_high:
        return high
    step: Any = 1
    if isinstance(high if low is None else low, date):
        step = timedelta(1) if days else timedelta(microseconds=1)
        low, high = (datetime.combine(d, time()) if type(d) is date else d for d in (low, high))
    if low is None or high is None:
        return plain(high - step if low is None else low + step)
    return plain(low + (high - low) / 2)


def is_decision_table(states: Any) -> bool:
    """Whether ``states`` are all that a table's rows stand for, and so no sample."""
    return bool(_pieces_of(states))


def ranged_sensors(states: Any) -> list[str]:
    """Those whose values stand for intervals. No relation may read them, and no set list them."""
    return [name for name, column in _pieces_of(states).items() if column.intervals]


def _pieces_of(states: Any) -> dict[str, Pieces]:
    columns = states.items() if isinstance(states, dict) else ()
    return {name: column for name, column in columns if isinstance(column, Pieces)}


def widened(kb: KnowledgeBase, states: Any) -> KnowledgeBase:
    """``kb``, which was extracted from ``states``, for all the values that those stand for."""
    pieces = {name: column for name, column in _pieces_of(states).items() if name in kb.domains}
    if not pieces:
        return kb
    if kb._derived_read or any(
        not isinstance(subject, str) and pieces.keys() & Premise({subject: test}).sensors()
        for rule in kb.rules
        for subject, test in rule.premise.items()
    ):
        raise InputError("the cells of this table stand for many values, so nothing can be derived")
    domains, types = dict(kb.domains), dict(kb.types)
    for name, column in pieces.items():
        if column.intervals:
            domains[name] = None
            types[name] = "real" if types[name] == "integer" else types[name]
        elif isinstance(domain := domains[name], tuple):
            domains[name] = tuple(label for label in domain if label != OTHER) or None
    rules = [_widened_rule(rule, pieces) for rule in kb.rules]
    about = {**kb.about, "rows": next(iter(pieces.values())).table_rows}
    return KnowledgeBase(domains, kb.actions, rules, about, types)


def _widened_rule(rule: Rule, pieces: Mapping[Any, Pieces]) -> Rule:
    premise = dict(rule.premise)
    for name in premise.keys() & pieces.keys():
        widen = _to_intervals if pieces[name].intervals else _to_labels
        premise[name] = widen(premise[name], pieces[name])
    return replace(rule, premise=Premise(premise)).with_tally(rule.tally)


def _to_intervals(condition: Any, column: Pieces) -> Condition:
    wanted = condition if isinstance(condition, Range) else Range(condition, condition, True, True)
    inside = [
        column.intervals[n]
        for n in sorted(set(column.picks.tolist()))  # type: ignore[union-attr]
        if _is_below(wanted.low, column.items[n], wanted.includes_low)
        and _is_below(column.items[n], wanted.high, wanted.includes_high)
    ]
    first, last = inside[0], inside[-1]
    low, high = (
        None if wanted.low is None else first.low,
        None if wanted.high is None else last.high,
    )
    return Interval(low, high, first.includes_low, last.includes_high).condition()  # type: ignore[no-any-return]


def _is_below(one: Any, other: Any, or_equal: bool) -> bool:
    return one is None or other is None or key(one) < key(other) or (or_equal and one == other)


def _to_labels(condition: Condition, column: Pieces) -> Condition:
    listed: Collection[Value] = condition.values() if isinstance(condition, Test) else [condition]
    if OTHER not in listed:
        return condition
    rest = tuple(label for label in column.items if label not in (*listed, None))
    if not isinstance(condition, NoneOf):
        return NoneOf(rest or (OTHER,))
    return rest[0] if len(rest) == 1 else OneOf(rest)
