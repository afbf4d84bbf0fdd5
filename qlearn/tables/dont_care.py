"""Decision tables whose cells may say "any value"."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError, LimitError, QlearnWarning

from ..extraction.facts import MAX_STATES
from ..knowledge.columns import Raw, Stored, encode
from ..knowledge.values import number
from .cells import TextColumn

USUAL_MARKS = ("-", "*", "\N{EN DASH}", "\N{EM DASH}", "any", "Any", "ANY", "don't care")


def check_unmarked(columns: Sequence[TextColumn]) -> None:
    """Refuse what looks like such a table where no mark was named: as a label, it misleads."""
    marked = {own: marks for own in columns if (marks := _marks_in(own))}
    if not marked or sum(len(own.texts) > 1 for own in columns) < 2:
        return
    column, (mark, *_) = next(iter(marked.items()))
    advice = (
        f"If it stands for any value, say --any {mark!r}; if for a missing one, "
        f"--missing {mark!r}; if it is a label, --categorical {column.name!r}"
    )
    if _covers_most_states(columns, marked):
        raise InputError(f"{column.place(mark)}: what does {mark!r} mean? {advice}")
    if any(number(text) is None for text in set(column.texts.to_pylist()) - {"", mark}):
        message = f"{column.place(mark)}: {mark!r} is read as a label. {advice}"
        warnings.warn(message, QlearnWarning, stacklevel=2)


def _marks_in(column: TextColumn) -> list[str]:
    """Among signs, - is a sign, and among more than a few numbers a gap."""
    if column.picks is None or len(column.texts) > 100:
        return []
    texts = set(column.texts.to_pylist())
    if "+" in texts or sum(any(map(str.isdigit, text)) for text in texts) > 4:
        return []
    return [mark for mark in USUAL_MARKS if mark in texts]


def _covers_most_states(columns: Sequence[TextColumn], marked: Mapping[Any, list[str]]) -> bool:
    """A decision table has no row twice, and something to say in most states. A log has not."""
    if any(own.picks is None for own in columns):
        return False
    picks = np.array([own.picks for own in columns]).T
    if len(picks) > 10_000 or len(np.unique(picks, axis=0)) < len(picks):
        return False
    shares = np.ones(len(picks))
    for own in columns:
        marks = marked.get(own, [])
        shares /= np.where(own.rows_with(marks), 1, max(1, len(own.texts) - len(marks)))
    return bool(shares.sum() >= 0.5)


def expanded(
    states: Mapping[str, Raw], free: Mapping[str, NDArray[np.bool_]]
) -> tuple[dict[str, Stored], NDArray[np.intp]]:
    """A row for each value of its column where a cell is ``free``, and the row that it came from.

    Where rows overlap, those with the fewest free cells count. A column with only one value
    gets a missing one too, to stand for all others.
    """
    columns = {name: encode(raw, name) for name, raw in states.items()}
    every = {n: range(len(c.values) > 1, len(c.values) + 1) for n, c in columns.items()}
    size = len(next(iter(free.values())))
    choices = [
        [
            every[n] if n in free and free[n][row] else [int(c.codes[row])]
            for n, c in columns.items()
        ]
        for row in range(size)
    ]
    if (count := sum(math.prod(map(len, own)) for own in choices)) > MAX_STATES:
        raise LimitError(f"the rows stand for {count:,} states; the limit is {MAX_STATES:,}")
    freedom = np.sum(list(free.values()), axis=0).tolist()
    least: dict[tuple[int, ...], int] = {}
    rows = [
        (*state, row)
        for row in sorted(range(size), key=freedom.__getitem__)
        for state in product(*choices[row])
        if least.setdefault(state, freedom[row]) == freedom[row]
    ]
    *codes, origins = np.array(rows).T
    pairs = zip(columns.items(), codes, strict=True)
    return {name: Stored([None, *own.values], picks, name) for (name, own), picks in pairs}, origins
