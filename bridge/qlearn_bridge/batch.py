"""Asking Prolog about many states at once."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import engine
from .cells import Cells
from .columns import Raw, encode, from_set, planes
from .errors import InputError
from .terms import Term
from .values import Value, key

_BITS = 1 << 27
"""Rows times rules in one request."""

Coded = tuple[Sequence[Any], NDArray[Any]]
"""A value for each code, and each row's code."""


@dataclass(frozen=True)
class Answers:
    """``inferred[a, s]`` for the states that were asked, and which of them each row is."""

    actions: Sequence[Value]
    inferred: NDArray[np.bool_]
    state_of_row: NDArray[Any] | None

    def _by_row(self, by_state: NDArray[Any]) -> NDArray[Any]:
        return by_state if self.state_of_row is None else by_state.take(self.state_of_row, axis=-1)

    def matrix(self) -> NDArray[np.bool_]:
        return self._by_row(self.inferred).T

    def first(self) -> NDArray[Any]:
        count = len(self.actions)
        from_end = np.zeros(self.inferred.shape[1], np.min_scalar_type(count))
        for number, members in enumerate(self.inferred):
            np.maximum(from_end, members * from_end.dtype.type(count - number), out=from_end)
        if not from_end.all() and not (by_row := self._by_row(from_end)).all():
            raise InputError(f"no rule applies in row {by_row.argmin()}, and there is no top rule")
        return self._by_row(_action_array([self.actions[0], *self.actions[::-1]]).take(from_end))


def answers(
    number: int,
    rules: int,
    actions: Sequence[Value],
    cells: Mapping[str, Cells],
    columns: Mapping[str, Raw],
    size: int,
) -> Answers:
    """Where rows far outnumber the combinations of codes, Prolog is asked about those instead."""
    coded = {
        name: _coded(name, cells[name], columns[name]) for name in cells if name in columns and size
    }
    shape = [len(values) for values, _ in coded.values()]
    state_of_row = None
    if 4 * (count := math.prod(shape)) < size and coded:
        state_of_row, size = np.zeros(size, np.min_scalar_type(count)), count
        combinations, stride = np.arange(count), count
        for (name, (values, codes)), radix in zip(coded.items(), shape, strict=True):
            state_of_row *= radix
            state_of_row += codes.astype(state_of_row.dtype, copy=False)
            stride //= radix
            coded[name] = values, combinations // stride % radix
    inferred = np.zeros((len(actions), size), bool)
    positions = {key(action): position for position, action in enumerate(actions)}
    block = _BITS // max(rules + len(actions), 256)
    for start in range(0, size, block):
        end = min(size, start + block)
        terms = [
            Term(
                "column",
                name,
                "listed",
                Term("v", *values),
                planes(codes[start:end], len(values) - 1),
            )
            for name, (values, codes) in coded.items()
        ]
        question = Term("ask", number, Term("action_sets", end - start, terms))
        quick = len(cells) * sum(shape) < 10_000  # else it must be open to Ctrl-C
        for action, members in (engine.call if quick else engine.run)(question):
            inferred[positions[key(action)], start:end] = from_set(members, end - start)
    return Answers(actions, inferred, state_of_row)


def _coded(name: str, cells: Cells, raw: Raw) -> Coded:
    if isinstance(raw, np.ndarray) and raw.dtype == np.uint8 and (largest := int(raw.max())) < 31:
        return list(range(largest + 1)), raw
    if isinstance(raw, np.ndarray) and _compares_exactly(raw, cells):
        return [None, *cells.samples], _numeric_cells(
            np.ascontiguousarray(raw, float), cells.points
        )
    column = encode(raw, f"sensor {name!r}")
    return [None, *cells.samples], np.array([0, *map(cells.of, column.values)])[column.codes]


def _compares_exactly(array: NDArray[Any], cells: Cells) -> bool:
    """Whether comparing as float64 gives what exact comparison would."""
    small = bool(cells.points) and max(map(abs, cells.points)) < 2**53
    return small and array.dtype.kind in "iuf"


def _numeric_cells(array: NDArray[np.float64], points: Sequence[float]) -> NDArray[Any]:
    present = ~np.isnan(array)
    if len(points) > 40:
        cells = 1 + np.searchsorted(points, array) + np.searchsorted(points, array, "right")
        return np.where(present, cells, 0)
    codes: NDArray[np.uint8] = present.astype(np.uint8)
    for point in points:
        codes += (array >= point).view(np.uint8)
        codes += (array > point).view(np.uint8)
    return codes


def _action_array(actions: Sequence[Value]) -> NDArray[Any]:
    """The actions as an array of their own type, or of objects if that would change one."""
    kinds = set(map(type, actions))
    if len(kinds) == 1 and kinds != {str} and set(map(type, np.array(actions).tolist())) == kinds:
        return np.array(actions)
    return np.array(actions, dtype=object)
