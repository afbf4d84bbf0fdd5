"""Which rows are held out together: at random, by group, or by time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extraction.facts import Integers
from ..extraction.validated import Fold
from ..knowledge.columns import Column
from ..knowledge.values import spell, unknown
from .cases import Cases
from .sensors import row_column

FOLDS = 5


@dataclass(frozen=True)
class Split:
    """What the rows are held out by, if not at random: their "group" or their "time"."""

    kind: str
    keys: Column
    name: str | None


def asked_split(columns: Mapping[str, Column], groups: Any, time: Any, size: int) -> Split | None:
    if groups is not None and time is not None:
        raise InputError("rows can be held out by group or by time, but not by both")
    if (given := time if groups is None else groups) is None:
        return None
    name = given if isinstance(given, str) else getattr(given, "name", None)
    if isinstance(given, str) and given not in columns:
        raise unknown("column", given, columns)
    kind = "time" if groups is None else "group"
    keys = columns[given] if isinstance(given, str) else row_column(given, size, f"{kind}s")
    if kind == "group" and len(keys.values) < 2:
        raise InputError("there must be at least two groups, so that one can be held out")
    if kind == "time" and not keys.codes.all():
        raise InputError(f"the time of row {int(keys.codes.argmin())} is missing")
    if kind == "time" and (texts := [value for value in keys.values if isinstance(value, str)]):
        raise InputError(f"a time must be a date or a number, not {spell(texts[0])}")
    return Split(kind, keys, name if name and isinstance(name, str) else None)


def group_numbers(keys: Column) -> Integers:
    """A row without a value is a group by itself."""
    alone = len(keys.values) + 1 + np.arange(len(keys.codes))
    return np.where(keys.codes > 0, keys.codes, alone)


def folds_of(
    split: Split | None, cases: Cases, taken: Column, rng: np.random.Generator
) -> tuple[list[Fold], float]:
    """The folds of the cases, and the weight that errs together."""
    classes, weights = taken.codes[cases.rows], cases.weights.astype(float)
    # Chance acts through the rows that are hard to guess, so their weights count most.
    surprise = (1 - np.bincount(classes, weights)[classes] / weights.sum()) ** 2
    case_weight = float(np.average(weights, weights=weights * surprise if surprise.any() else None))
    if split is None:
        return _by_group(np.arange(len(classes)), classes, rng), case_weight
    keys = Column(split.keys.values, split.keys.codes[cases.rows])
    if split.kind == "time":
        return _by_time(keys.codes), case_weight
    groups = group_numbers(keys)
    return _by_group(groups, classes, rng), case_weight * _design_effect(groups, classes)


def dealt(classes: NDArray[Any], rng: np.random.Generator) -> Integers:
    """A fold's number for each row, at random, with each class spread evenly."""
    shuffled = rng.permutation(len(classes))
    folds = np.empty(len(classes), np.intp)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % FOLDS
    return folds


def _by_group(groups: NDArray[Any], classes: NDArray[Any], rng: np.random.Generator) -> list[Fold]:
    """Each group is held out once, and whole. One group alone gives no fold."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    number = dealt(classes[first], rng)[group]
    held_out = (number == fold for fold in range(FOLDS))
    return [Fold(~rows, rows) for rows in held_out if rows.any() and not rows.all()]


def _by_time(times: NDArray[Any]) -> list[Fold]:
    """Each period but the first is predicted from those before it. Equal times stay together."""
    _, time, rows = np.unique(times, return_inverse=True, return_counts=True)
    if len(rows) < 2:
        raise InputError("all rows have the same time, so none can be held out by it")
    middles = (np.cumsum(rows) - rows / 2) / len(times)
    period = (middles * (FOLDS + 1)).astype(np.intp)[time]
    return [Fold(period < later, period == later) for later in np.unique(period)[1:]]


def agreement(groups: NDArray[Any], classes: NDArray[Any]) -> float:
    """How far two rows of one group share their class beyond chance: from 0 to 1, as kappa."""

    def pairs(keys: NDArray[Any]) -> float:
        rows = np.unique(keys, return_counts=True)[1].astype(float)
        return float(rows @ (rows - 1))

    grouped = pairs(groups)
    by_chance = float(np.square(np.bincount(classes) / len(classes)).sum())
    if not grouped or by_chance == 1:
        return 0
    alike = pairs(groups.astype(np.intp) * (int(classes.max()) + 1) + classes) / grouped
    return max(0, (alike - by_chance) / (1 - by_chance))


def _design_effect(groups: NDArray[Any], classes: NDArray[Any]) -> float:
    """How many rows say no more than one independent row would.

    This is Moulton's factor, with sensors taken to agree within a group as the classes do.
    """
    rows = np.unique(groups, return_counts=True)[1].astype(float)
    return 1 + (float(rows @ rows) / len(groups) - 1) * agreement(groups, classes) ** 2
