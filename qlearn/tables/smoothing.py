"""Smoothed labels: half of a row's weight goes to the classes as an additive model sees them.

A few rules can follow only a few of many weak effects, and among noisy labels chance picks
which. The additive model pools all rows for each sensor, so its half has little noise. The
other half keeps what sensors say only together. The labels only guide the search: the rules'
weights and probabilities, and all held-out figures, are those of the true labels.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ..extraction.facts import Integers
from ..knowledge.columns import Column

_RIDGE = 100
"""Rows in which no feature says anything, that are added to the real ones."""
_RARE = 1 / 32
"""A label with a smaller share of the rows gets no feature."""
_MOST_FEATURES = 500
"""Those that say most alone; the work grows with their square."""

Shares = NDArray[np.float64]


class Smoother:
    """Linear discriminant analysis, on the ranks of numbers and on marks for labels and gaps."""

    def __init__(self, columns: Iterable[Column], classes: Integers, weights: Integers) -> None:
        self._features = [feature for column in columns for feature in _features(column)]
        self._truth = np.eye(classes.max() + 1)[classes]
        self._weights = weights

    def labels(self, rows: NDArray[np.bool_]) -> Shares:
        """For each of ``rows`` and each class, a share. No other row's class plays a part."""
        truth, weights = self._truth[rows], self._weights[rows] / self._weights[rows].mean()
        totals = weights @ truth
        if not self._features:
            return truth
        cells = np.column_stack([feature[rows] for feature in self._features]).astype(float)
        cells -= np.average(cells, axis=0, weights=weights)
        cells /= np.sqrt(np.average(cells**2, axis=0, weights=weights)).clip(1e-9)
        means = (truth.T * weights) @ cells / totals.clip(1e-9)[:, None]
        telling = np.argsort(-(totals @ means**2), kind="stable")[:_MOST_FEATURES]
        cells, means = cells[:, telling], means[:, telling]
        within = cells - truth @ means
        scatter = (within.T * weights) @ within + _RIDGE * np.eye(len(telling))
        slopes = np.linalg.solve(scatter, means.T) * len(truth)
        odds = cells @ slopes - (means.T * slopes).sum(axis=0) / 2
        shares = np.exp(odds - odds.max(axis=1, keepdims=True)) * totals + 1e-300
        smoothed: Shares = (truth + shares / shares.sum(axis=1, keepdims=True)) / 2
        return smoothed


def _features(column: Column) -> Iterator[NDArray[np.generic]]:
    counts = np.bincount(column.codes, minlength=1)
    common = np.flatnonzero(counts >= _RARE * len(column.codes))
    if not any(isinstance(value, str) for value in column.values):
        ranks = np.cumsum(counts[1:]) - counts[1:] / 2
        yield np.r_[counts[1:].sum() / 2, ranks].astype(np.float32)[column.codes]
        common = common[common == 0]
    for code in common:
        yield column.codes == code
