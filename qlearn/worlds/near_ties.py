"""When an action is as good as the best one.

Learned values never give two equally good actions the same number, and rules that copied the
choice among them would spend conditions on noise. Values come in any unit, so the return decides:
a *near tie* is a gap in value so small that taking the worst action within it loses nothing.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

_WIDTHS = 15
"""Bisection chooses among so many in four tries."""


def widest_harmless(gaps: ArrayLike, harmless: Callable[[float], bool]) -> float:
    """The widest tie that is ``harmless``, or 0. ``gaps`` are how far actions lie behind the best.

    Each width tried ties an equal share more of the actions that were passed over.
    """
    behind = np.ravel(np.asarray(gaps, float))
    if not (behind := behind[(behind > 0) & (behind < np.inf)]).size:
        return 0.0
    quantiles = np.unique(np.quantile(behind, np.arange(1, _WIDTHS + 1) / (_WIDTHS + 1)))
    widths, widest = quantiles[quantiles < behind.max()].tolist(), 0.0
    while widths:
        middle = len(widths) // 2
        if harmless(widths[middle]):
            widest, widths = widths[middle], widths[middle + 1 :]
        else:
            widths = widths[:middle]
    return widest
