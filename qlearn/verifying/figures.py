"""Probabilities and the expected return on a graph, at the worst choice in each tie.

Each is the best return of a Markov decision process whose actions are the choices.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..learning.mdp import Floats, Mdp
from ..learning.memory import END
from ..worlds.stated import Graph
from .forbidden import Flags

_SWEPT_FIRST = 1e7
"""Steps times outcomes. Below that, going back step by step is quicker than solving equations."""
_MOST_SWEPT = 3e9
_MOST_SOLVED = 2e7
"""Outcomes times rounds of policy iteration. Like the last, it bounds the time of a figure."""
_FEW_ROUNDS = 2
"""Enough where ties hardly matter. Else a long run may need a round for each of its steps."""
_OVERHEAD = 2000
"""A sweep or a round takes at least as long as for so many outcomes."""


class Figures:
    """Each figure is None if it does not exist, or would take too long.

    ``longest`` is the most steps of any run, and ``traps`` the states where one may never stop.
    """

    def __init__(self, graph: Graph, longest: int | None, traps: Sequence[int]) -> None:
        self._acting = np.diff(graph.first_choice) > 0
        self._mdp = Mdp.of_graph(graph, self._acting)
        self._successors, self._starts = np.asarray(graph.successors), np.array(graph.start_odds)
        self._ends = np.array([stop == "end" for stop in graph.stops])
        self._stuck = bool((~self._acting & [stop is None for stop in graph.stops]).any())
        self._traps = np.zeros(len(graph), bool)
        self._traps[traps] = True
        self._timed = graph.limit is not None and (longest is None or longest > graph.limit)
        self._steps = graph.limit if self._timed else longest
        first = np.asarray(graph.first_outcome)
        firsts = np.repeat(self._successors[first[:-1]], np.diff(first))
        self.has_chance = bool((self._successors != firsts).any())
        self.has_ties = self._mdp.actions > 1

    def of_no_end(self) -> float | None:
        """As such and not as 1 less that of an end, which would lose a small one to rounding."""
        stopped = ~(self._acting | self._ends)
        if self._timed:
            return self.of_reaching(stopped, unfinished=1.0)
        return self.of_reaching(stopped | self._traps)

    def of_reaching(self, targets: Flags, unfinished: float = 0.0) -> float | None:
        """A step into a target pays 1, and ends the run."""
        if not targets.any() and not unfinished:
            return 0.0
        hits, mdp = targets[self._successors], self._mdp
        after = np.where(hits, END, mdp.successor)
        mdp = replace(mdp, successor=after, reward=mdp.expected(hits.astype(float)))
        if (values := self._best(mdp, unfinished)) is None:
            return None
        return min(1.0, max(0.0, self._from_starts(np.where(targets, 1.0, values))))

    def expected_return(self) -> float | None:
        endless = self._traps.any() and not self._timed
        if endless or self._stuck or not np.isfinite(self._mdp.reward).all():
            return None
        costs = self._best(replace(self._mdp, reward=-self._mdp.reward))
        return None if costs is None else 0.0 - self._from_starts(costs)

    def _from_starts(self, values: Floats) -> float:
        """The starts' odds add up to 1 only roughly, and a certainty must stay exact."""
        return math.fsum(values[: len(self._starts)] * self._starts) / math.fsum(self._starts)

    def _best(self, mdp: Mdp, unfinished: float = 0.0) -> Floats | None:
        """For each state of the graph."""
        values = np.zeros(len(self._acting))
        if mdp.states:
            if (found := self._solved(mdp, unfinished)) is None:
                return None
            values[self._acting] = found
        return values

    def _solved(self, mdp: Mdp, unfinished: float) -> Floats | None:
        size = max(len(mdp.pair), len(mdp.tries), _OVERHEAD)
        work = math.inf if self._steps is None else self._steps * size
        can_sweep = work <= _MOST_SWEPT
        if not self._timed and work > _SWEPT_FIRST:
            rounds = _FEW_ROUNDS if can_sweep else max(_FEW_ROUNDS, int(_MOST_SOLVED / size))
            if (values := mdp.totals(rounds)) is not None:
                return values
        if not can_sweep:
            return None
        return mdp.returns(self._steps or 0, unfinished=unfinished, precision=0)
