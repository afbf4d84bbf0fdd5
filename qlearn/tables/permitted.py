"""Actions that are more than one value: several that are equally good, or one of several parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extraction.facts import check_actions, distinct_states
from ..knowledge.columns import Raw, Stored, encode
from ..knowledge.values import Value, spell


class Permitted(Sequence[frozenset[Value]]):
    """For each state the set of its right actions: ``actions[j]`` is one if ``matrix[i, j]``."""

    def __init__(self, actions: Sequence[Value], matrix: NDArray[np.bool_]) -> None:
        self.actions, self.matrix = list(actions), matrix

    @classmethod
    def of_pairs(cls, states: NDArray[Any], taken: Raw, size: int) -> Permitted:
        """State number ``states[k]`` permits the action ``taken[k]``."""
        column = encode(taken, "the actions")
        if not column.codes.all():
            raise InputError(f"an action of row {states[column.codes.argmin()]} is missing")
        check_actions(column.values, size)
        matrix = np.zeros((size, len(column.values)), bool)
        matrix[states, column.codes - 1] = True
        return cls(column.values, matrix)

    def __len__(self) -> int:
        return len(self.matrix)

    @overload
    def __getitem__(self, row: int) -> frozenset[Value]: ...
    @overload
    def __getitem__(self, row: slice) -> Permitted: ...
    def __getitem__(self, row: int | slice) -> frozenset[Value] | Permitted:
        if isinstance(row, slice):
            return Permitted(self.actions, self.matrix[row])
        return frozenset(self.actions[place] for place in np.flatnonzero(self.matrix[row]))

    def __repr__(self) -> str:
        return f"{list(map(set, self[:3]))!r}"[:-1] + ", ..." * (len(self) > 3) + "]"


def as_permitted(actions: Any, size: int) -> Permitted | None:
    """``actions`` if they are a set for each of ``size`` rows; None if they are single values."""
    if not isinstance(actions, Permitted):
        listed = isinstance(actions, list | tuple) or getattr(actions, "dtype", None) == "O"
        if not listed or not any(issubclass(kind, Set) for kind in set(map(type, actions))):
            return None
        sets = [entry if isinstance(entry, Set) else [entry] for entry in actions]
        if not all(sets):
            raise InputError(f"row {list(map(len, sets)).index(0)} permits no action")
        rows = np.repeat(np.arange(len(sets)), list(map(len, sets)))
        actions = Permitted.of_pairs(
            rows, [action for members in sets for action in members], len(sets)
        )
    if len(actions) != size:
        raise InputError(f"there are {size:,} states but {len(actions):,} actions")
    return actions  # type: ignore[no-any-return]


def by_state(states: Mapping[str, Raw], taken: Raw) -> tuple[dict[str, Raw], Permitted]:
    """Each state once, with all the actions that its rows have."""
    columns = {name: encode(raw, f"sensor {name!r}") for name, raw in states.items()}
    distinct, number, count = distinct_states(columns, len(taken))
    stored = {
        name: Stored([None, *column.values], column.codes, name)
        for name, column in distinct.items()
    }
    return dict(stored), Permitted.of_pairs(number, taken, count)


def joint_column(parts: Mapping[str, Raw]) -> Stored:
    """One action from a column for each of its parts, none with a gap."""
    columns = {name: encode(raw, f"column {name!r}") for name, raw in parts.items()}
    for name, column in columns.items():
        if not column.codes.all():
            raise InputError(f"the action {name!r} of row {column.codes.argmin()} is missing")
    distinct, number, count = distinct_states(columns, len(next(iter(parts.values()))))
    rows = ([column[row] for column in distinct.values()] for row in range(count))
    return Stored(joint_actions(rows), number, ",".join(parts))


def joint_actions(rows: Iterable[Sequence[Any]]) -> list[Value]:
    """Several parts are joined by commas, as in ``0.5,1``. Whole numbers have no decimals."""
    bare = [[int(p) if isinstance(p, float) and p.is_integer() else p for p in row] for row in rows]
    if any(len(row) > 1 for row in bare):
        return [",".join(map(_part_text, row)) for row in bare]
    real = any(isinstance(row[0], float) for row in bare)
    return [float(setting) if real and type(setting) is int else setting for (setting,) in bare]


def _part_text(part: Value) -> str:
    return part if isinstance(part, str) and not set(part) & set(',"') else spell(part)
