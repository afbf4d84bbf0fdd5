"""Telling which columns of a table hold Q-values."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..knowledge.columns import Raw, Stored, encode
from ..knowledge.values import is_number, listing

_SAMPLE = 50_000


def find_q_columns(columns: Mapping[str, Raw]) -> list[str]:
    """Those named like q_left; else the numeric ones after those that tell the rows apart."""
    named = [name for name in columns if re.match(r"(?i)q(?:[^a-z]|val)", name)]
    if 2 <= len(named) < len(columns):
        return named
    names = list(columns)
    numbers = [_numbers(column) for column in columns.values()]
    labelled = max((i + 1 for i, column in enumerate(numbers) if column is None), default=0)
    width = max(labelled, _identifying(list(columns.values())))
    whole = [column is None or _is_whole(column) for column in numbers]
    # A real-valued sensor, or a whole-numbered column among fractions, could be either.
    if len(names) - width < 2 or not all(whole[:width]) or (whole[width] and not whole[-1]):
        raise InputError(
            f"which of {listing(names)} hold the Q-values? Name them with --action, as in "
            f"--action {','.join(names[-2:])}"
        )
    return names[width:]


def check_not_q(states: Mapping[str, Raw], actions: Raw, name: str) -> None:
    """Refuse to take the last of several columns of values for the actions."""
    if len(states) < 2:
        return
    last, before = _numbers(actions), _numbers(list(states.values())[-1])
    if last is None or before is None or not (_like_values(last) and _like_values(before)):
        return
    columns = [_head(column) for column in states.values()]
    varied = len(np.unique(last)) > max(2, len(np.unique(before)) // 2)
    overlap = last.min() <= before.max() and before.min() <= last.max()
    if varied and overlap and _identifying(columns) < len(columns):
        raise InputError(
            f"the last column, {name!r}, holds values like those beside it, and no actions. If "
            f"there is a column of Q-values for each action, say --q; else say --action {name!r}"
        )


def q_matrix(columns: Mapping[str, Raw]) -> NDArray[np.float64]:
    """An action with no value is not allowed, so it gets -inf."""
    values = []
    for name, raw in columns.items():
        column = encode(raw, name)
        if odd := [value for value in column.values if not is_number(value)]:
            raise InputError(f"the column {name!r} holds {listing(odd[-1:])}, which is no Q-value")
        values.append(np.array([-np.inf, *column.values], float)[column.codes])
    return np.stack(values, axis=1)


def _head(raw: Raw) -> Raw:
    if not isinstance(raw, Stored):
        return raw[:_SAMPLE]
    return raw.items[:_SAMPLE] if raw.picks is None else Stored(raw.items, raw.picks[:_SAMPLE])


def _numbers(raw: Raw) -> NDArray[Any] | None:
    """The distinct values in the first rows, if they are numbers or text that spells them."""
    try:
        values = encode(_head(raw), "").values
        return np.array(values, float) if values and not isinstance(values[0], bool) else None
    except (TypeError, ValueError):
        return None


def _is_whole(values: NDArray[Any]) -> bool:
    return bool((values == np.round(values)).all())


def _like_values(values: NDArray[Any]) -> bool:
    return not _is_whole(values) or values.min() < -1


def _identifying(columns: Sequence[Raw]) -> int:
    """How many of the first columns it takes to tell all rows apart."""
    number = np.zeros(len(columns[0]), np.intp)
    for count, raw in enumerate(columns, 1):
        column = encode(raw, "")
        distinct, number = np.unique(
            number * (len(column.values) + 1) + column.codes, return_inverse=True
        )
        if len(distinct) == len(number):
            return count
    return len(columns)
