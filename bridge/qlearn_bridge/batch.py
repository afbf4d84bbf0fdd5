"""Asking Prolog about many states at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import engine
from .cells import Cells
from .columns import Raw, encode, from_set, planes
from .terms import Term
from .values import Value, key

Answers = Iterator[tuple[slice, Value, NDArray[np.bool_]]]

_BLOCK = 1 << 18


def action_sets(
    number: int, cells: Mapping[str, Cells], columns: Mapping[str, Raw], size: int
) -> Answers:
    """For each block of rows and each action, the rows in which it is inferred."""
    for start in range(0, size, _BLOCK):
        rows = slice(start, min(size, start + _BLOCK))
        terms = [
            _column(name, own, columns[name][rows])
            for name, own in cells.items()
            if name in columns
        ]
        question = Term("action_sets", rows.stop - start, terms)
        for action, members in engine.call(Term("ask", number, question)):
            yield rows, action, from_set(members, rows.stop - start)


def _column(name: str, cells: Cells, raw: Raw) -> Term:
    values: Sequence[Any] = cells.samples
    if isinstance(raw, np.ndarray) and raw.dtype == np.uint8 and (largest := int(raw.max())) < 63:
        values, codes = list(range(largest + 1)), raw + 1
    elif isinstance(raw, np.ndarray) and _compares_exactly(raw, cells):
        codes = _numeric_cells(np.ascontiguousarray(raw, float), cells.points)
    else:
        column = encode(raw, f"sensor {name!r}")
        codes = np.array([0, *map(cells.of, column.values)])[column.codes]
    return Term("column", name, "any", Term("v", *values), planes(codes, len(values)))


def _compares_exactly(array: NDArray[Any], cells: Cells) -> bool:
    """Whether comparing as float64 gives what exact comparison would."""
    small = bool(cells.points) and max(map(abs, cells.points)) < 2**53
    return small and array.dtype.kind in "iuf"


def _numeric_cells(array: NDArray[np.float64], points: Sequence[float]) -> NDArray[Any]:
    present = array == array
    if len(points) > 40:
        return (
            1 + np.searchsorted(points, array) + np.searchsorted(points, array, "right")
        ) * present
    codes = present.astype(np.uint8)
    for point in points:
        codes += (array >= point).view(np.uint8)
        codes += (array > point).view(np.uint8)
    return codes


def first_actions(answers: Answers, actions: Sequence[Value], size: int) -> NDArray[Any]:
    """Each row's first inferred action, as its index; ``len(actions)`` where there is none."""
    dtype = np.min_scalar_type(len(actions))
    from_end = {key(action): dtype.type(len(actions) - i) for i, action in enumerate(actions)}
    best = np.zeros(size, dtype)
    for rows, action, members in answers:
        np.maximum(best[rows], members * from_end[key(action)], out=best[rows])
    return dtype.type(len(actions)) - best


def action_matrix(answers: Answers, actions: Sequence[Value], size: int) -> NDArray[np.bool_]:
    positions = {key(action): i for i, action in enumerate(actions)}
    matrix = np.zeros((len(actions), size), bool)
    for rows, action, members in answers:
        matrix[positions[key(action)], rows] = members
    return matrix.T


def action_array(actions: Sequence[Value]) -> NDArray[Any]:
    """The actions as an array of their own type, or of objects if that would change one."""
    kinds = set(map(type, actions))
    if len(kinds) == 1 and kinds != {str} and set(map(type, np.array(actions).tolist())) == kinds:
        return np.array(actions)
    return np.array(actions, dtype=object)
