"""How near a score must be to the best one to be as good.

A network never gives two equally good actions the same score, and rules that copy its choice among
them spend conditions on noise. Scores come in any unit, so the return decides what is noise.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from . import tuning
from .arena import Arena, OutOfSteps
from .judging import Judge
from .teachers import Teacher


def tie_width(arena: Arena, teacher: Teacher, judge: Judge) -> float:
    """The widest with which the teacher loses nothing, though it takes the worst tied action."""
    if arena.world.continuous:
        return 0.0

    def worst(width: float, observation: Any, legal: tuple[int, ...]) -> int:
        scores = teacher.answer(observation, legal).tolist()
        least = max(scores[action] for action in legal) - width
        return min((own for own in legal if scores[own] >= least), key=scores.__getitem__)

    widths, harmless = _widths(judge), 0.0
    with suppress(OutOfSteps), arena.within(tuning.COARSENING_SHARE * arena.left):
        while widths:
            middle = len(widths) // 2
            if judge.loses_nothing(partial(worst, widths[middle])):
                harmless, widths = widths[middle], widths[middle + 1 :]
            else:
                widths = widths[:middle]
    return harmless


def _widths(judge: Judge) -> list[float]:
    """Ascending. Each ties an equal share more of the actions that the teacher passed over."""
    visits = judge.demonstrations.visits
    drawn = visits[:: len(visits) // tuning.SAMPLE + 1]
    behind = (own.answer[own.chosen] - own.answer[other] for own in drawn for other in own.legal)
    gaps = [gap for gap in behind if 0 < gap < np.inf]
    if not gaps:
        return []
    shares = np.arange(1, tuning.TIE_WIDTHS + 1) / (tuning.TIE_WIDTHS + 1)
    return [own for own in np.unique(np.quantile(gaps, shares)).tolist() if own < max(gaps)]
