"""From a table's weighted, counted or repeated rows to the plain ones that the search counts.

A *case* is one observation. It is held out whole, however many copies its weight makes of it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extraction.facts import Integers, distinct_states
from ..knowledge.columns import Column
from .held_out import folds_of

MAX_ROWS = 50_000
"""A longer table is sampled. Rules few enough to be read gain little from more."""
_MEAN_COPIES = 3
"""The search counts rows, so a weight becomes copies of its row: on average at most so many."""
_COPIED_SHARE = 0.3
"""Of an action's states. A bootstrap repeats 0.42 of them; a few repeats do little harm."""
_ENOUGH_STATES = 60
"""Fewer that repeat are mostly a list of all that can occur, rather than a sample."""
_NEVER_BY_CHANCE = 1e-6
"""Rows that agree as seldom as this are measurements, which repeat only by being copied."""

Amounts = NDArray[np.float64]


@dataclass(frozen=True)
class Sample:
    rows: Integers
    """The table's row for each of the sample's."""
    folds: Integers
    copies: float
    """How many copies the case of a random row has."""
    merged: bool
    """Whether equal rows were taken for one case."""


def row_amounts(given: Any, size: int, name: str) -> Amounts:
    """A number of at least 0 for each row; 1 if none are given."""
    try:
        amounts = np.ones(size) if given is None else np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, one for each row") from None
    if amounts.shape != (size,):
        raise InputError(f"there are {size:,} rows, but the {name} have shape {amounts.shape}")
    if (odd := np.flatnonzero(~(np.isfinite(amounts) & (amounts >= 0)))).size:
        raise InputError(f"{name} must be at least 0, but row {odd[0]} has {amounts[odd[0]]}")
    return amounts


def balancing(classes: NDArray[Any], amounts: Amounts) -> Amounts:
    """For each row, the factor by which all classes come to the same total."""
    totals = np.bincount(classes, amounts)[classes]
    factors: Amounts = np.divide(totals.max(), totals, out=np.zeros(len(totals)), where=totals > 0)
    return factors


def sample_of(
    columns: Mapping[str, Column], taken: Column, weight: Amounts, count: Amounts, seed: int
) -> Sample:
    """Each row stands for ``count`` cases of that ``weight``."""
    rng = np.random.default_rng(seed)
    drawn = _drawn(columns, taken, weight, count, rng)
    _, first, case = np.unique(
        _case_numbers(columns, taken, drawn), return_index=True, return_inverse=True
    )
    cases = drawn[first]
    folds = folds_of(taken.codes[cases], rng)
    copies = _copies(np.bincount(case, weight[drawn] / weight.max()).astype(float), rng)
    heaviness = float(copies @ copies / copies.sum())
    merged = len(cases) < len(drawn)
    return Sample(np.repeat(cases, copies), np.repeat(folds, copies), heaviness, merged)


def _drawn(
    columns: Mapping[str, Column],
    taken: Column,
    weight: Amounts,
    count: Amounts,
    rng: np.random.Generator,
) -> Integers:
    """Each row as often as it is counted, in an order that does not depend on the table's."""
    number = np.zeros(len(weight), np.intp)
    if len(weight) <= 2 * MAX_ROWS:  # else the sample is drawn as the rows come
        number = distinct_states(columns, len(weight))[1]
    order = np.lexsort((weight, taken.codes, number))
    ends = np.cumsum(np.minimum(count, 2**40).astype(np.int64)[order] * (weight[order] > 0))
    total = int(ends[-1])
    drawn = np.arange(total) if total <= MAX_ROWS else rng.choice(total, MAX_ROWS, replace=False)
    return order[np.searchsorted(ends, np.sort(drawn), "right")]


def _case_numbers(columns: Mapping[str, Column], taken: Column, rows: Integers) -> Integers:
    """Equal ``rows`` share a number if they seem to be copies, as after a join or resampling.

    Copies in different folds would reward rules that memorise them. Separate cases agree too,
    but then the sensors have few values between them, or the actions in one state differ.
    """
    picked = {name: Column(own.values, own.codes[rows]) for name, own in columns.items()}
    distinct, state, states = distinct_states(picked, len(rows))
    agreeing = math.prod(
        float(np.square(np.bincount(own.codes) / states).sum()) for own in distinct.values()
    )
    crowded = states < _ENOUGH_STATES or 2 * states * agreeing > 1
    if crowded and agreeing > _NEVER_BY_CHANCE:
        return np.arange(len(rows))
    action = taken.codes[rows].astype(np.intp)
    _, first, pair, repeats = np.unique(
        action * states + state, return_index=True, return_inverse=True, return_counts=True
    )
    copied = (repeats > 1) & (repeats == np.bincount(state)[state[first]])
    resampled = np.bincount(action[first], copied) > _COPIED_SHARE * np.bincount(action[first])
    return np.where(resampled[action], first[pair], np.arange(len(rows)))


def _copies(weight: Amounts, rng: np.random.Generator) -> Integers:
    """Rounded systematically: what one case loses, the next like it gains."""
    most = min(_MEAN_COPIES * len(weight), MAX_ROWS)
    scaled = weight / max(weight.min(), weight.sum() / most)
    order = np.argsort(weight, kind="stable")
    copies = np.empty(len(weight), np.intp)
    copies[order] = np.diff(np.floor(np.cumsum(scaled[order]) + rng.random()), prepend=0)
    return copies
