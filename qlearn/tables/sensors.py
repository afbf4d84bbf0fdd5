"""From states in memory to the columns that rules are extracted from."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from qlearn_bridge import InputError, LimitError, QlearnWarning

from ..knowledge.columns import Column, Raw, Stored, encode, raw_column, split_columns
from ..knowledge.values import plain, unknown, wrong_length

MAX_SENSORS = 5000
MAX_ORDERED = 64
_ID_NAME = re.compile(r"(?i:(^|[ ._-])(id|index|row|no|)|rownames?|unnamed: 0)$|[a-z]I[dD]$")

Categorical = bool | str | Iterable[str | int] | None


def sensor_columns(
    states: Any, sensors: Iterable[Any] | None, categorical: Categorical
) -> tuple[dict[str, Column], set[str], int]:
    """The columns, the names of the categorical ones, and the number of rows.

    ``sensors`` names the columns of rows and arrays, and picks among named ones.
    """
    raw, size, picked = _named(states, sensors)
    columns = {str(plain(name)): encode(own, f"sensor {name!r}") for name, own in raw.items()}
    labels = categorical_sensors(categorical, list(columns))
    unsettled = [name for name, own in raw.items() if not isinstance(own, Stored)]
    if spelt := [n for n in unsettled if n not in labels and _may_be_spelt(columns[n].values)]:
        from .cells import read_spelt  # Arrow is slow to import

        columns |= read_spelt(columns, spelt)
    asked_for = columns if picked else () if categorical is True else labels
    return _without_names(columns, asked_for), labels, size


def _named(states: Any, sensors: Iterable[Any] | None) -> tuple[dict[str, Raw], int, bool]:
    if isinstance(sensors, str):
        raise InputError(f"sensors must be a list of names, not the text {sensors!r}")
    names = None if sensors is None else [str(name) for name in sensors]
    unnamed = False

    def order(width: int) -> Sequence[str]:
        nonlocal unnamed
        unnamed = True
        if names is not None and len(names) != width:
            raise wrong_length(width, names)
        return names or [f"s{i + 1}" for i in range(width)]

    columns, size = split_columns(states, order)
    if not size:
        raise InputError("there are no states to extract rules from")
    if len(names or columns) > MAX_SENSORS:
        raise LimitError(f"there are {len(columns):,} sensors; the limit is {MAX_SENSORS:,}")
    if names is None or unnamed:
        return columns, size, False
    if len(set(names)) < len(names):
        raise InputError(f"sensors names one twice: {names}")
    if len(names) == len(columns) and columns.keys().isdisjoint(names):
        return dict(zip(names, columns.values(), strict=True)), size, False
    for name in set(names) - columns.keys():
        raise unknown("column", name, columns)
    return {name: columns[name] for name in names}, size, True


def categorical_sensors(given: Categorical, sensors: Sequence[str]) -> set[str]:
    """The sensors that the option ``categorical`` names, by name or by position."""
    if given is None or isinstance(given, bool):
        return set(sensors) if given else set()
    chosen = set()
    for name in [given] if isinstance(given, str) else given:
        if str(name) in sensors:
            chosen.add(str(name))
        elif isinstance(name, int | np.integer) and 0 <= name < len(sensors):
            chosen.add(sensors[name])
        else:
            raise unknown("sensor", name, sensors)
    return chosen


def label_orders(states: Any, columns: Mapping[str, Column]) -> dict[str, list[Any]]:
    """The labels of each ordered category of a pandas frame, or Enum of a polars one."""
    kinds = zip(getattr(states, "columns", ()), getattr(states, "dtypes", ()), strict=False)
    orders = {
        str(name): list(kind.categories)
        for name, kind in kinds
        if getattr(kind, "ordered", False) or type(kind).__name__ == "Enum"
    }
    return {
        name: order
        for name, order in orders.items()
        if name in columns
        and len(order) <= MAX_ORDERED
        and all(isinstance(label, str) for label in order)
        and set(columns[name].values) <= set(order)
    }


def _may_be_spelt(values: Sequence[Any]) -> bool:
    """Whether there is text, and besides it something with a digit or a boolean."""
    sample = values[:: len(values) // 200 + 1]
    texts = [value for value in values if isinstance(value, str)]
    if not texts or all(map(str.isdigit, texts)):
        return False
    return any(not isinstance(value, str) or re.search(r"\d", value) for value in sample)


def _without_names(columns: dict[str, Column], asked_for: Collection[str]) -> dict[str, Column]:
    """Text that nearly all differs names people or things. Rules on it would only list them."""
    names = [name for name, own in columns.items() if name not in asked_for and _nearly_unique(own)]
    if len(names) == len(columns):
        return columns
    for name in names:
        warnings.warn(
            f"{name!r} is left out of the rules, as its text differs in nearly every row; "
            f"to use it, name it as categorical (--categorical {name!r})",
            QlearnWarning,
            stacklevel=4,
        )
    return _emptied(columns, names)


def _emptied(columns: dict[str, Column], names: Iterable[str]) -> dict[str, Column]:
    """They stay sensors, so that a state may still have them."""
    return columns | {name: Column([], np.zeros_like(columns[name].codes)) for name in names}


def _nearly_unique(column: Column) -> bool:
    count = len(column.values)
    many = count > 16 and 10 * count > 9 * np.count_nonzero(column.codes)
    return bool(many and 2 * sum(isinstance(value, str) for value in column.values) > count)


def row_ids(columns: Mapping[str, Column], rows: int) -> Iterator[str]:
    """A doubt about each column that seems only to number the rows."""
    for name in _like_row_ids(columns, rows):
        yield f"{name!r} looks like a row id; rules that read it will not hold elsewhere"


def without_named_ids(columns: dict[str, Column], rows: int) -> dict[str, Column]:
    """In a sorted table an id tells the action even of held-out rows, but of no new one."""
    unnamed = {name for name in columns if re.fullmatch(r"s\d+", name)}
    index = unnamed if len(unnamed) < len(columns) else ()  # as pandas and R write one
    names = [
        name for name in _like_row_ids(columns, rows) if _ID_NAME.search(name) or name in index
    ]
    for name in names:
        warnings.warn(
            f"{name!r} is left out of the rules, as it looks like a row id; to use it, rename it",
            QlearnWarning,
            stacklevel=3,
        )
    return _emptied(columns, names)


def _like_row_ids(columns: Mapping[str, Column], rows: int) -> list[str]:
    return [n for n, own in columns.items() if len(columns) > 1 and _like_row_id(n, own, rows)]


def _like_row_id(name: str, column: Column, rows: int) -> bool:
    values: list[Any] = column.values
    named_so = _ID_NAME.search(name)
    if len(values) < rows or rows < (3 if named_so else 10):
        return False
    if all(isinstance(value, int) for value in values):
        return bool(named_so or values[-1] - values[0] < 1.2 * rows)
    return all(isinstance(value, str) for value in values)


def action_column(actions: Any, size: int) -> Column:
    """One action for each of ``size`` rows, none of them missing."""
    taken = encode(raw_column(actions), "the actions")
    if len(taken.codes) != size:
        raise InputError(f"there are {size:,} states but {len(taken.codes):,} actions")
    if not taken.codes.all():
        raise InputError(f"the action of row {int(taken.codes.argmin())} is missing")
    return taken
