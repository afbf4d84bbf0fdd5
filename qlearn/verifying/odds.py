"""Exact probabilities and the expected return of a closed loop, at the worst choice in each tie."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from .closed_loop import ClosedLoop

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_SWEPT_FIRST = 2e7
"""Steps times outcomes. Below that, going back step by step is quicker than solving equations."""
_MOST_SWEPT = 3e9
_MOST_SOLVED = 2e7
"""Outcomes times rounds of policy iteration. Like the last, it is some ten seconds' worth."""
_FEW_ROUNDS = 2
"""Enough where ties hardly matter. Else a long run may need a round for each of its steps."""
_OVERHEAD = 2000
"""A sweep or a round takes at least as long as for so many outcomes."""
_GAIN = 1e-12
"""A choice must be better by this share to be taken up, or rounding could go on for ever."""


class Odds:
    """Each figure is None if it does not exist, or would take too long.

    ``longest`` is the most steps of any run, and ``traps`` the states where one may never stop.
    """

    def __init__(self, loop: ClosedLoop, longest: int | None, traps: Sequence[int]) -> None:
        first_choice, self._first_outcome = map(np.asarray, (loop.first_choice, loop.first_outcome))
        self._successors, self._shares = np.asarray(loop.successors), np.asarray(loop.shares)
        self._rewards, self._starts = np.asarray(loop.rewards), np.array(loop.start_odds)
        self._counts = np.diff(first_choice)
        self._acting = self._counts > 0
        self._first_choice = first_choice[:-1][self._acting]
        self._ends = np.array([stop == "end" for stop in loop.stops])
        self._stuck = bool((~self._acting & [stop is None for stop in loop.stops]).any())
        self._traps = np.zeros(len(self._ends), bool)
        self._traps[traps] = True
        self._timed = loop.limit is not None and (longest is None or longest > loop.limit)
        self._steps = loop.limit if self._timed else longest

    @cached_property
    def has_chance(self) -> bool:
        firsts = np.repeat(self._successors[self._first_outcome[:-1]], np.diff(self._first_outcome))
        return bool((self._successors != firsts).any())

    @property
    def has_ties(self) -> bool:
        return bool((self._counts > 1).any())

    def of_no_end(self) -> float | None:
        """As such and not as 1 less that of an end, which would lose a small one to rounding."""
        if self._timed:
            return self._swept(1.0 * ~self._ends, self._acting, 0.0)
        return self.of_reaching(self._traps | ~(self._acting | self._ends))

    def of_reaching(self, targets: Flags) -> float | None:
        if not targets.any():
            return 0.0
        found = self._greatest(targets.astype(float), self._acting & ~targets, 0.0)
        return None if found is None else min(1.0, max(0.0, found))

    def expected_return(self) -> float | None:
        endless = self._traps.any() and not self._timed
        if endless or self._stuck or np.isnan(self._rewards).any():
            return None
        costs = self._by_choice(-self._rewards)
        found = self._greatest(np.zeros(len(self._ends)), self._acting, costs)
        return None if found is None else 0.0 - found

    def _from_starts(self, values: Floats) -> float:
        """The starts' odds add up to 1 only roughly, and a certainty must stay exact."""
        return math.fsum(values[: len(self._starts)] * self._starts) / math.fsum(self._starts)

    def _by_choice(self, by_outcome: Floats) -> Floats:
        return np.add.reduceat(self._shares * by_outcome, self._first_outcome[:-1])

    def _greatest(self, values: Floats, free: Flags, gains: Floats | float) -> float | None:
        """The most that a run can expect of its choices' ``gains`` and its last state's value.

        It ends in a state that is not ``free``.
        """
        size = max(len(self._shares), _OVERHEAD)
        work = math.inf if self._steps is None else self._steps * size
        if self._timed or work <= _SWEPT_FIRST:
            return self._swept(values, free, gains)
        if work > _MOST_SWEPT:
            return self._solved(values, free, gains, max(_FEW_ROUNDS, int(_MOST_SOLVED / size)))
        found = self._solved(values, free, gains, _FEW_ROUNDS)
        return self._swept(values, free, gains) if found is None else found

    def _swept(self, values: Floats, free: Flags, gains: Floats | float) -> float | None:
        """Backward induction: after n sweeps, the values are those of n steps to go."""
        for done in range((self._steps or 0) * bool(free.any())):
            if done * max(len(self._shares), _OVERHEAD) > _MOST_SWEPT:
                return None
            worth, before = gains + self._by_choice(values[self._successors]), values
            values = before.copy()
            values[free] = np.maximum.reduceat(worth, self._first_choice)[free[self._acting]]
            if np.array_equal(values, before):
                break
        return self._from_starts(values)

    def _solved(
        self, values: Floats, free: Flags, gains: Floats | float, rounds: int
    ) -> float | None:
        """Policy iteration. Choices that circle for ever among free states are worth nothing."""
        from scipy import sparse  # slow to import

        size, counts = len(values), self._counts[self._acting]
        moves = sparse.csr_array(
            (self._shares, self._successors, self._first_outcome), (counts.sum(), size)
        )
        gains, chosen = np.broadcast_to(gains, counts.sum()), self._first_choice.copy()
        is_free, states, fixed = free[self._acting], np.flatnonzero(free), values * ~free
        for _ in range(rounds):
            taken, values = chosen[is_free], fixed.copy()
            values[states] = _totals(moves[taken][:, states], (gains + moves @ fixed)[taken])
            worth = gains + moves @ values
            best = np.maximum.reduceat(worth, self._first_choice)
            scale = np.maximum.reduceat(np.abs(gains) + moves @ np.abs(values), self._first_choice)
            better = is_free & (best - worth[chosen] > _GAIN * scale)
            if not better.any():
                return self._from_starts(values)
            attaining = np.where(worth == np.repeat(best, counts), np.arange(len(worth)), 0)
            chosen[better] = np.maximum.reduceat(attaining, self._first_choice)[better]
        return None


def _totals(moves: Any, paid: Floats) -> Floats:
    """What a run collects from each state on, where a sparse matrix has the odds of its moves."""
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra
    from scipy.sparse.linalg import splu

    totals = np.zeros(len(paid))
    if paid.any():
        steps = dijkstra(moves.T, indices=np.flatnonzero(paid), min_only=True)
        own = np.flatnonzero(steps < np.inf)
        moves = (sparse.eye_array(len(own)) - moves[own][:, own]).tocsc()
        # The diagonal dominates, so no pivots are needed. They and wider blocks take more memory.
        factors = splu(moves, diag_pivot_thresh=0, relax=1, panel_size=1)
        totals[own] = factors.solve(paid[own])
    return totals
