"""Weighted facts: distinct states, each with its right actions and their weights.

Tables, agents and distilling all hand Prolog this, and nothing else.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from qlearn_bridge import InputError, LimitError, engine
from qlearn_bridge.sets import planes, to_set
from qlearn_bridge.terms import Term

from ..knowledge.columns import Column, encode, split_columns
from ..knowledge.values import Value, key, storable_action

MAX_STATES = 1_500_000
MAX_ACTIONS = 1000
MAX_PAIRS = 100_000_000

Integers = NDArray[np.intp]


@dataclass(frozen=True)
class Facts:
    """The states ascend by their values, so the order of the rows leaves no trace."""

    columns: dict[str, Column]
    actions: list[Value]
    votes: NDArray[Any]
    """By action and state: in how many rows the action was taken, or among the best."""
    state_of_row: Integers
    q: NDArray[np.float64] | None = None
    """By action and state, summed over the state's rows; NaN where there is no value."""
    counts: Integers | None = None
    """How often each row counts, if not once."""

    @cached_property
    def rows_of_state(self) -> Integers:
        return np.bincount(self.state_of_row, self.counts).astype(np.intp, copy=False)

    @property
    def rows(self) -> int:
        return int(self.rows_of_state.sum())

    @property
    def size(self) -> int:
        return int(self.votes.shape[1])

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.equal(self.votes, self.votes.max(axis=0))  # type: ignore[no-any-return]

    @property
    def conflicts(self) -> int:
        """The rows that no one action per state can agree with."""
        return self.rows - int(self.votes.max(axis=0).sum())

    def state(self, number: int) -> dict[str, Value]:
        values = ((name, column[number]) for name, column in self.columns.items())
        return {name: value for name, value in values if value is not None}

    def table(self, *, with_q: bool) -> Term:
        """The facts column by column, as core/table.pl describes."""
        columns = [
            Term(
                "column", name, Term("v", *column.values), planes(column.codes, len(column.values))
            )
            for name, column in self.columns.items()
        ]
        actions = [
            Term("action", action, to_set(right), planes(votes, int(votes.max())))
            for action, right, votes in zip(self.actions, self.right, self.votes, strict=True)
        ]
        rows = self.rows_of_state
        q = self._q_rows() if with_q else None
        return Term(
            "table", self.size, columns, actions, planes(rows, int(rows.max())), q or "none"
        )

    def text(self) -> str:
        """The facts one by one, as a Prolog file for ``extract_file/3``."""
        best, weights, q = [], [], self._q_rows()
        for number in dict.fromkeys(self.state_of_row.tolist()):
            state = [column[number] for column in self.columns.values()]
            for place, action in enumerate(self.actions):
                if self.right[place, number]:
                    best.append(Term("best", state, action))
                if q and (value := q[number][place]) is not None:
                    weights.append(Term("q", state, action, value))
        facts = [Term("sensors", list(self.columns)), *best, *weights]
        return str(engine.run(Term("facts_text", facts)))

    def _q_rows(self) -> list[list[float | None]] | None:
        if self.q is None:
            return None
        return np.where(np.isfinite(self.q), self.q, None).T.tolist()  # type: ignore[call-overload,no-any-return]


def state_columns(states: Sequence[Sequence[Any]], sensors: Sequence[str]) -> dict[str, Column]:
    """A world's states, which need no reading, as columns."""
    columns, _ = split_columns(states, lambda _: sensors)
    return {name: encode(raw, f"sensor {name!r}") for name, raw in columns.items()}


def from_log(columns: Mapping[str, Column], taken: Column, counts: Integers | None = None) -> Facts:
    """``taken`` has each row's action, and ``counts`` how often it counts, at least once."""
    distinct, number, count = distinct_states(columns, len(taken.codes))
    check_actions(taken.values, count)
    pairs = (taken.codes.astype(np.intp) - 1) * count + number
    votes = np.bincount(pairs, counts, len(taken.values) * count).astype(np.intp, copy=False)
    return Facts(distinct, taken.values, votes.reshape(-1, count), number, counts=counts)


def from_best(
    columns: Mapping[str, Column],
    actions: Sequence[Value],
    best: NDArray[np.bool_],
    q: NDArray[np.float64] | None = None,
) -> Facts:
    """``best[i, j]`` says whether ``actions[j]`` is right in row i, and ``q[i, j]`` its value."""
    if len(set(map(key, actions))) < len(actions):
        raise InputError(f"the actions are not all different: {list(actions)}")
    distinct, number, count = distinct_states(columns, len(best))
    check_actions(actions, count)
    order = sorted(range(len(actions)), key=lambda j: key(actions[j]))
    votes = np.array([np.bincount(number[best[:, j]], minlength=count) for j in order])
    sums: Any = (
        None if q is None else np.array([np.bincount(number, q[:, j], count) for j in order])
    )
    return Facts(distinct, [actions[j] for j in order], votes, number, sums)


def distinct_states(
    columns: Mapping[str, Column], size: int
) -> tuple[dict[str, Column], Integers, int]:
    """The columns of the distinct states, which of them each row is, and how many there are."""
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


def check_actions(actions: Sequence[Value], states: int) -> None:
    if len(actions) > MAX_ACTIONS:
        raise LimitError(
            f"there are {len(actions):,} different actions, and the limit is {MAX_ACTIONS:,}; "
            "is that the right column, or a measurement?"
        )
    if len(actions) * states > MAX_PAIRS:
        raise LimitError(
            f"{states:,} distinct states and {len(actions):,} actions make "
            f"{len(actions) * states:,} pairs; the limit is {MAX_PAIRS:,}"
        )
    for action in actions:
        storable_action(action)


def legal_values(q: Any, mask: Any) -> NDArray[np.float64]:
    """``q`` as a table of floats, with -inf for the actions that ``mask`` forbids."""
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
    return np.where(legal & ~np.ma.getmaskarray(q), values, -np.inf)


def best_by_q(values: NDArray[np.float64], tolerance: float | None = None) -> NDArray[np.bool_]:
    """The actions whose value is within ``tolerance`` of the best, row by row."""
    best = values.max(axis=1, keepdims=True)
    for row in np.flatnonzero(~np.isfinite(best))[:1]:
        cause = "no legal action" if best[row] == -np.inf else f"the value {best[row, 0]}"
        raise InputError(f"row {row} of q has {cause}; mask the actions that have no value")
    if tolerance is None:  # only what rounding may have done to equal values
        return np.greater_equal(values, best - 1e-12 * np.abs(best))  # type: ignore[no-any-return]
    if not 0 <= tolerance < np.inf:
        raise InputError(f"tolerance must be a number of at least 0, not {tolerance!r}")
    return np.greater_equal(values, best - tolerance)  # type: ignore[no-any-return]
