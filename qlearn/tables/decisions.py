"""A log or a Q-table as distinct states, each with its right actions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError, KnowledgeBase, LimitError
from qlearn_bridge.columns import Column, Raw, encode, raw_column, split_columns
from qlearn_bridge.engine import Progress
from qlearn_bridge.extraction import Search, extract_table
from qlearn_bridge.values import Value, key, plain, storable, unknown, wrong_length

MAX_STATES = 1_500_000
MAX_SENSORS = 5000
MAX_ACTIONS = 1000
_MAX_COPIES = 50_000

Integers = NDArray[np.intp]


@dataclass(frozen=True)
class Decisions:
    """The states ascend by their values, so the order of the rows leaves no trace."""

    columns: dict[str, Column]
    actions: list[Value]
    votes: NDArray[Any]
    """By action and state: in how many rows the action was taken, or among the best."""
    state_of_row: Integers

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.equal(self.votes, self.votes.max(axis=0))  # type: ignore[no-any-return]

    @property
    def conflicts(self) -> int:
        """The rows that no one action per state can agree with."""
        return len(self.state_of_row) - int(self.votes.max(axis=0).sum())

    def state(self, number: int) -> dict[str, Value]:
        values = ((name, column[number]) for name, column in self.columns.items())
        return {name: value for name, value in values if value is not None}

    def extract(
        self,
        search: Search,
        progress: Progress | None = None,
    ) -> tuple[KnowledgeBase, NDArray[np.bool_]]:
        """The rules, and the states that they get wrong."""
        right = self.right
        used = np.flatnonzero(right.any(axis=1))
        copies = self._copies() if search.budgeted else np.empty(0, np.intp)
        actions = [self.actions[i] for i in used]
        return extract_table(self.columns, actions, right[used], copies, search, progress)

    def _copies(self) -> Integers:
        """Under a budget, a state counts once for each row that a mistake in it would lose."""
        cost = self.votes.max(axis=0) - np.where(self.right, 0, self.votes).max(axis=0)
        extra = np.maximum(cost - 1.0, 0)
        extra *= min(1, _MAX_COPIES / max(extra.sum(), 1))
        return np.repeat(np.arange(len(cost)), np.rint(extra).astype(np.intp))


def sensor_columns(states: Any, sensors: Iterable[Any] | None) -> tuple[dict[str, Raw], int]:
    """``sensors`` names the columns of rows and arrays, and picks among named ones."""
    if isinstance(sensors, str):
        raise InputError(f"sensors must be a list of names, not the text {sensors!r}")
    names = None if sensors is None else [str(name) for name in sensors]

    def order(width: int) -> Sequence[str]:
        if names is not None and len(names) != width:
            raise wrong_length(width, names)
        return names or [f"s{i + 1}" for i in range(width)]

    columns, size = split_columns(states, order)
    if not size:
        raise InputError("there are no states to extract rules from")
    if names is not None:
        if len(set(names)) < len(names):
            raise InputError(f"sensors names one twice: {names}")
        if len(names) == len(columns) and columns.keys().isdisjoint(names):
            return dict(zip(names, columns.values(), strict=True)), size
        for name in set(names) - columns.keys():
            raise unknown("column", name, columns)
        columns = {name: columns[name] for name in names}
    if len(columns) > MAX_SENSORS:
        raise LimitError(f"there are {len(columns):,} sensors; the limit is {MAX_SENSORS:,}")
    return columns, size


def _distinct_states(raw: Mapping[str, Raw], size: int) -> tuple[dict[str, Column], Integers, int]:
    columns = {str(plain(name)): encode(c, f"sensor {name!r}") for name, c in raw.items()}
    number, span = np.zeros(size, np.intp), 1
    for name, column in columns.items():
        if -np.inf in column.values[:1] or np.inf in column.values:
            raise InputError(f"sensor {name!r} has an infinite value")
        radix = len(column.values) + 1
        if span * radix >= 2**62:
            number, span = _ranked(number, span)
        number *= radix
        number += column.codes
        span *= radix
    number, count = _ranked(number, span)
    if count > MAX_STATES:
        raise LimitError(f"there are {count:,} distinct states; the limit is {MAX_STATES:,}")
    row = np.empty(count, np.intp)
    row[number] = np.arange(size)
    return {name: Column(c.values, c.codes[row]) for name, c in columns.items()}, number, count


def _ranked(numbers: Integers, span: int) -> tuple[Integers, int]:
    if span <= 4 * len(numbers) + 1024:
        ranks = np.cumsum(np.bincount(numbers) > 0) - 1
        return ranks[numbers], int(ranks[-1]) + 1
    distinct, ranks = np.unique(numbers, return_inverse=True)
    return ranks, len(distinct)


def _check_actions(actions: Sequence[Value], states: int = 1) -> None:
    if len(actions) > MAX_ACTIONS or len(actions) * states > 100_000_000:
        raise LimitError(
            f"there are {len(actions):,} different actions, too many for rules; "
            "is that the right column, or a measurement?"
        )
    for action in actions:
        storable(action, "an action")


def action_column(actions: Any, size: int) -> Column:
    """One action for each of ``size`` rows, none of them missing."""
    taken = encode(raw_column(actions), "the actions")
    if len(taken.codes) != size:
        raise InputError(f"there are {size:,} states but {len(taken.codes):,} actions")
    if not taken.codes.all():
        raise InputError(f"the action of row {int(taken.codes.argmin())} is missing")
    return taken


def from_log(states: Any, actions: Any, sensors: Iterable[Any] | None = None) -> Decisions:
    raw, size = sensor_columns(states, sensors)
    taken = action_column(actions, size)
    columns, number, count = _distinct_states(raw, size)
    _check_actions(taken.values, count)
    pairs = (taken.codes.astype(np.intp) - 1) * count + number
    votes = np.bincount(pairs, minlength=len(taken.values) * count).reshape(-1, count)
    return Decisions(columns, taken.values, votes, number)


def from_mask(
    states: Any, best: NDArray[np.bool_], actions: Iterable[Any], sensors: Iterable[Any] | None
) -> Decisions:
    """``best[i, j]`` says whether ``actions[j]`` is a right one in ``states[i]``."""
    raw, size = sensor_columns(states, sensors)
    names = [storable(action, "an action") for action in raw_column(actions)]
    if best.shape != (size, len(names)):
        raise InputError(
            f"q has shape {best.shape}, but there are {size:,} states and {len(names)} actions"
        )
    if len(set(map(key, names))) < len(names):
        raise InputError(f"the actions are not all different: {names}")
    columns, number, count = _distinct_states(raw, size)
    _check_actions(names, count)
    order = sorted(range(len(names)), key=lambda j: key(names[j]))
    votes = np.array([np.bincount(number[best[:, j]], minlength=count) for j in order])
    return Decisions(columns, [names[j] for j in order], votes, number)


def best_by_q(q: Any, tolerance: float | None, mask: Any) -> NDArray[np.bool_]:
    """The legal actions whose value is within ``tolerance`` of the best, row by row."""
    try:
        given = np.asarray(q)
        values = np.array(given, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"q must be a table of numbers: {error}") from None
    if values.ndim != 2 or not values.size:
        raise InputError(
            f"q needs a row per state and a column per action, not shape {values.shape}"
        )
    legal = np.ones(values.shape, bool) if mask is None else np.asarray(mask, bool)
    if legal.shape not in (values.shape, values.shape[1:]):
        raise InputError(f"mask has shape {legal.shape}, but q has {values.shape}")
    values = np.where(legal & ~np.ma.getmaskarray(q), values, -np.inf)
    best = values.max(axis=1, keepdims=True)
    for row in np.flatnonzero(~np.isfinite(best))[:1]:
        cause = "no legal action" if best[row] == -np.inf else f"the value {best[row, 0]}"
        raise InputError(f"row {row} of q has {cause}; mask the actions that have no value")
    if tolerance is None:  # only what rounding may have done to equal values
        return np.greater_equal(values, best - 1e-12 * np.abs(best))  # type: ignore[no-any-return]
    if not 0 <= tolerance < np.inf:
        raise InputError(f"tolerance must be a number of at least 0, not {tolerance!r}")
    return np.greater_equal(values, best - tolerance)  # type: ignore[no-any-return]
