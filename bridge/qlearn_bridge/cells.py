"""Naming a value by the cell it lies in: values in one cell pass the same conditions."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from . import engine
from .rules import Range, Rule
from .terms import Term
from .values import Value, is_number, key, plain


class Cells:
    """One sensor's cells. Cell 0 is for missing values and labels that no rule mentions.

    Then come the gaps and points of the mentioned numbers in turn, then the mentioned labels.
    """

    def __init__(self, constants: Iterable[Value]) -> None:
        distinct: list[Any] = [value for _, value in sorted({key(value) for value in constants})]
        self.points: list[float] = [value for value in distinct if is_number(value)]
        self.samples: list[Value | Fraction] = []
        """A value from each cell but cell 0."""
        if self.points:
            exact = [Fraction(point) for point in self.points]
            ends = [exact[0] - abs(exact[0]) - 1, *exact, exact[-1] + abs(exact[-1]) + 1]
            gaps = [(low + high) / 2 for low, high in pairwise(ends)]
            self.samples = [each for pair in zip(gaps, self.points, strict=False) for each in pair]
            self.samples.append(gaps[-1])
        labels = distinct[len(self.points) :]
        self._labels = {key(v): cell for cell, v in enumerate(labels, len(self.samples) + 1)}
        self.samples += labels

    def of(self, value: Any) -> int:
        if type(value) is not float and (value := plain(value)) is None:
            return 0
        if isinstance(value, bool | str):
            return self._labels.get(key(value), 0)
        if value != value or not self.points:
            return 0
        below = bisect_left(self.points, value)
        return 2 * below + 1 + (below < len(self.points) and self.points[below] == value)


def sensor_cells(rules: Iterable[Rule]) -> dict[str, Cells]:
    """The cells of each sensor that ``rules`` read."""
    constants: dict[str, list[Value]] = {}
    for rule in rules:
        for sensor, test in rule.premise.items():
            mentioned = [test.low, test.high] if isinstance(test, Range) else [test]
            constants.setdefault(sensor, []).extend(v for v in mentioned if v is not None)
    return {sensor: Cells(values) for sensor, values in constants.items()}


class Index:
    """Asks Prolog's index (index.pl) for the actions in one state."""

    _REMEMBERED = 1024

    def __init__(
        self, number: int, sensors: Sequence[str], actions: Sequence[Value], cells: dict[str, Cells]
    ) -> None:
        self._number, self._actions = number, actions
        self._answers: dict[int | None, tuple[Value, ...]] = {}
        self._read: list[tuple[int, dict[type, dict[Any, str]], Cells, str]] = []
        terms: list[Term] = []
        for position, sensor in enumerate(sensors):
            if own := cells.get(sensor):
                codes = ""
                for sample in [None, *own.samples]:
                    code = len(terms) + 1
                    code += 0x800 * (code >= 0xD800)  # surrogates are no characters
                    terms.append(Term("cell", code, sensor, sample))
                    codes += chr(code)
                self._read.append((position, {}, own, codes))
        engine.call(Term("ask", number, Term("index", terms)))
        self._answer = engine.answerer()

    def infer(self, values: Sequence[Any]) -> tuple[Value, ...] | None:
        """The actions for a value per sensor; None if the index has no answer."""
        name = ""
        for position, seen, cells, codes in self._read:
            value = values[position]
            kind = type(value)
            if kind is float:
                name += codes[cells.of(value)]
            elif kind in seen and (code := seen[kind].get(value)):
                name += code
            else:
                name += (code := codes[cells.of(value)])
                if isinstance(value, Hashable) and len(seen.get(kind, ())) < self._REMEMBERED:
                    seen.setdefault(kind, {})[value] = code
        answer = self._answer(self._number, name.encode())
        if (actions := self._answers.get(answer)) is None and answer is not None:
            chosen = -answer if answer < 0 else 1 << answer
            actions = tuple(a for bit, a in enumerate(self._actions) if chosen >> bit & 1)
            self._answers[answer] = actions
        return actions
