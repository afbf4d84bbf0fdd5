"""A Markov decision process as arrays, and the values that follow from it.

It is the one solver: for the agent's planning, the judge of ``compare`` and ``verify``'s figures.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from ..worlds.stated import Graph
from .memory import END, Memory
from .update import updated

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
"""By state and action."""

Edge = tuple[int, int, int, float, float]
"""A state, an action, a successor, how often that came about, and the total reward."""

_ROUNDING = 1e-10
"""Values that differ by less than this share are equal."""
_MOST_SWEEPS = 3000
"""And one more for each state, so that values can travel down the longest path."""
_SWEEPS_PER_JUMP = 25
"""Round a cycle, values settle only at the pace of the discount. So while most states still
change, every so many sweeps the greedy policy's own values are solved for."""
_FACTORED_STATES = 3000
"""Where more hang together, factoring a matrix is sure to be quick only without chance."""
_LEAST_GAIN = 1e-12
"""An action must be better by this share to be taken up, or rounding could go on for ever."""


@dataclass(frozen=True)
class Mdp:
    """Pair ``action * states + state`` has edges to successors. One with no tries is unknown."""

    states: int
    actions: int
    pair: Integers
    successor: Integers
    share: Floats
    paid: Floats
    """Those four by edge, and the next three by pair."""
    tries: Floats
    reward: Floats
    noise: Floats
    """The variance of the reward, given the successor."""

    @classmethod
    def of_edges(
        cls, states: int, actions: int, edges: Sequence[Edge], noise: dict[tuple[int, int], float]
    ) -> Mdp:
        state, action, successor, count, total = np.array(edges, float).reshape(-1, 5).T
        pair = (action * states + state).astype(np.intp)
        tries = np.bincount(pair, count, states * actions).astype(float)
        squares, divisor = np.zeros(len(tries)), np.where(tries > 0, tries, 1)
        squares[[a * states + s for s, a in noise]] = list(noise.values())
        reward = np.bincount(pair, total, len(tries)) / divisor
        share, paid = count / tries[pair], total / count
        after = successor.astype(np.intp)
        return cls(states, actions, pair, after, share, paid, tries, reward, squares / divisor)

    @classmethod
    def of_memory(cls, memory: Memory) -> Mdp:
        edges = [
            (state, action, successor, count, total)
            for state, row in enumerate(memory.seen)
            for action in memory.legal[state]
            for successor, (count, total) in row[action].items()
        ]
        return cls.of_edges(len(memory.seen), memory.actions, edges, memory.noise)

    @classmethod
    def of_graph(cls, graph: Graph, kept: NDArray[np.bool_], actions: int | None = None) -> Mdp:
        """The ``kept`` states, renumbered, among them all with a choice. Any other is an end.

        The edges are the graph's outcomes, in order. Without a count of ``actions``, a state's
        choices are its actions 0, 1 and so on, which keeps the arrays narrow.
        """
        first_choice, states = np.asarray(graph.first_choice), int(kept.sum())
        numbers = np.where(kept, kept.cumsum() - 1, END)
        origin = np.repeat(np.arange(len(graph)), np.diff(first_choice))
        action = np.asarray(graph.actions, np.intp)
        if actions is None:
            action = np.arange(len(origin)) - first_choice[origin]
            actions = int(action.max(initial=0)) + 1
        pair = np.repeat(action * states + numbers[origin], np.diff(graph.first_outcome))
        share, paid = np.asarray(graph.shares), np.asarray(graph.rewards)
        tries = (np.bincount(pair, minlength=states * actions) > 0).astype(float)
        reward = np.bincount(pair, share * paid, len(tries)).astype(float)
        after = numbers[np.asarray(graph.successors)]
        return cls(states, actions, pair, after, share, paid, tries, reward, np.zeros(len(tries)))

    def by_state(self, of_pairs: NDArray[np.generic]) -> Floats:
        return of_pairs.reshape(self.actions, self.states).T  # type: ignore[return-value]

    @cached_property
    def known(self) -> Mask:
        return self.by_state(self.tries) > 0

    @cached_property
    def branches(self) -> bool:
        """Whether some pair has several successors."""
        return len(self.pair) > int(self.known.sum())

    @property
    def is_flat(self) -> bool:
        """Whether nothing in it tells one policy from another."""
        rewards = self.reward[self.tries > 0]
        endless = not (self.successor == END).any()
        return not rewards.any() or (endless and np.ptp(rewards) == 0)

    @cached_property
    def worst(self) -> float:
        """What a step is taken to pay where nothing is known."""
        return float(self.reward.min(initial=0.0))

    def floor(self, gamma: float) -> float:
        """No policy is worth less."""
        return self.worst / max(1 - gamma, 1e-7)

    def expected(self, of_edges: Floats) -> Floats:
        return np.bincount(self.pair, self.share * of_edges, len(self.tries)).astype(float)

    def ahead(self, values: Floats) -> Floats:
        """For each edge, the value of its successor."""
        return np.append(values, 0.0)[self.successor]

    def solve(
        self,
        gamma: float,
        *,
        alpha: float = 1,
        epsilon: float = 0,
        among: Mask | None = None,
        start: Floats | None = None,
    ) -> Floats:
        """Q by state and action, -inf where unknown: equation 1, swept until it comes to rest.

        The policy takes the best action ``among`` some, but any one with the chance ``epsilon``.
        """
        floor, usable = self.floor(gamma), self.known if among is None else self.known & among
        values = np.full(self.states, floor) if start is None else np.maximum(start, floor)
        q, barred = np.tile(values, self.actions), np.where(usable, 0, -np.inf)
        rest = _ROUNDING * np.abs(self.reward).max(initial=0.0) * alpha
        for sweep in range(1, _MOST_SWEEPS + self.states):
            before, previous = q, values
            q = updated(q, self.reward, self.expected(self.ahead(values)), alpha, gamma)
            values = np.maximum((self.by_state(q) + barred).max(axis=1), floor)
            if epsilon:
                mean = (self.by_state(q) * self.known).sum(axis=1)
                mean /= np.maximum(self.known.sum(axis=1), 1)
                values = np.where(usable.any(axis=1), values + epsilon * (mean - values), floor)
            if np.abs(q - before).max() <= rest + _ROUNDING / 1e4 * np.abs(values).max():
                break
            if gamma < 1 and not sweep % _SWEEPS_PER_JUMP and (values != previous).mean() > 0.5:
                greedy = first(self.by_state(q) + barred) & usable
                spread = self.known / np.maximum(self.known.sum(axis=1, keepdims=True), 1)
                values = self.worth(greedy + epsilon * (spread - greedy), gamma, values)
        return np.where(self.known, self.by_state(q), -np.inf)

    def worth(self, policy: NDArray[Any], gamma: float, guess: Floats | None = None) -> Floats:
        """Each state's value, if ``policy`` has the chance of each action there.

        Without a discount it is exact, and the policy must not be paid in a circle for ever.
        """
        from scipy.sparse.csgraph import connected_components, dijkstra
        from scipy.sparse.linalg import lgmres

        chances = policy * self.known
        weights = gamma * self.share * chances.T.ravel()[self.pair]
        kept = (weights > 0) & (self.successor != END)
        origins = self.pair[kept] % self.states
        onward = _matrix(weights[kept], origins, self.successor[kept], self.states)
        paid = (chances * self.by_state(self.reward)).sum(axis=1)
        paid += (1 - chances.sum(axis=1)) * self.floor(gamma)
        if gamma == 1:  # a circle that leads to no pay is worth 0, but its equations are singular
            values = np.zeros(self.states)
            if paid.any():
                steps = dijkstra(onward.T, indices=np.flatnonzero(paid), min_only=True)
                paying = np.flatnonzero(steps < np.inf)
                values[paying] = _factored(onward[paying][:, paying], paid[paying])
            return values
        if self.branches and np.bincount(connected_components(onward)[1]).max() > _FACTORED_STATES:
            return np.asarray(lgmres(_system(onward), paid, guess, rtol=1e-12, maxiter=20)[0])
        return _factored(onward, paid)

    def totals(self, rounds: int) -> Floats | None:
        """The best undiscounted return, by policy iteration; None if ``rounds`` are too few."""
        states, chosen = np.arange(self.states), self.known.argmax(axis=1)
        barred = np.where(self.known, 0, -np.inf)
        for _ in range(rounds):
            try:
                values = self.worth(np.arange(self.actions) == chosen[:, None], 1)
            except RuntimeError:  # singular: the way out of a circle is lost to rounding
                return None
            ahead = self.ahead(values)
            q = self.by_state(self.reward + self.expected(ahead)) + barred
            scale = self.by_state(np.abs(self.reward) + self.expected(np.abs(ahead))).max(axis=1)
            better = q.max(axis=1) - q[states, chosen] > _LEAST_GAIN * scale
            if not better.any():
                return values
            chosen = np.where(better, q.argmax(axis=1), chosen)
        return None

    def returns(
        self,
        steps: int,
        among: Mask | None = None,
        *,
        least: bool = False,
        unfinished: float = 0.0,
        precision: float = 1e-6,
    ) -> Floats:
        """The best undiscounted return within ``steps``, or the least, ``among`` some actions.

        A run that has not ended by then is paid ``unfinished``.
        """
        usable = self.known if among is None else self.known & among
        kept, stuck = usable.T.ravel()[self.pair], ~usable.any(axis=1)
        used = replace(self, pair=self.pair[kept], successor=self.successor[kept])
        used = replace(used, share=self.share[kept])
        barred = np.where(usable, 0, np.inf if least else -np.inf)

        def earlier(values: Floats, reward: Floats | int, unknown: float) -> Floats:
            q = self.by_state(reward + used.expected(used.ahead(values))) + barred
            return np.where(stuck, values + unknown, q.min(axis=1) if least else q.max(axis=1))

        values, change = np.full(self.states, unfinished), np.zeros(self.states)
        for left in reversed(range(steps)):
            previous, values = values, earlier(values, self.reward, self.worst)
            before, change = change, values - previous
            rest = precision / (left + 1) ** 2
            # Once each step adds the same, and no other action could add more, it stays so.
            if (
                abs(change - before).max() <= rest
                and abs(earlier(change, 0, 0) - change).max() <= rest
            ):
                values += left * change
                break
        return values

    def spread(self, values: Floats, gamma: float) -> Floats:
        """For each pair, the standard deviation of what one try of it turns out to be worth."""
        outcome = self.paid + gamma * self.ahead(values)
        squares = self.expected((outcome - self.expected(outcome)[self.pair]) ** 2)
        return np.sqrt(squares + self.noise)

    def steps_to_end(self, among: Mask) -> Floats:
        """For each pair, the fewest steps to an end if luck and the later actions help."""
        from scipy.sparse.csgraph import dijkstra

        kept = among.T.ravel()[self.pair]
        size, origins = self.states + 1, self.pair[kept] % self.states
        backwards = _matrix(np.ones(len(origins)), self.successor[kept] % size, origins, size)
        distance = dijkstra(backwards, indices=self.states, unweighted=True)
        steps = np.full(len(self.tries), np.inf)
        np.minimum.at(steps, self.pair[kept], distance[self.successor[kept]] + 1)
        return self.by_state(steps)

    def best(self, q: Floats) -> Mask:
        """The best actions. Without chance they do not put off the end, though ``q`` may tie."""
        top = q.max(axis=1, keepdims=True)
        best: Mask = self.known & (q >= top - _ROUNDING * np.abs(top))
        if self.branches:
            return best
        steps = self.steps_to_end(best)
        return best & (steps == steps.min(axis=1, keepdims=True))  # type: ignore[no-any-return]

    def reached(self, starts: Sequence[int], among: Mask) -> list[int]:
        """The states to which those actions can lead."""
        kept = among.T.ravel()[self.pair] & (self.successor != END)
        onward: list[list[int]] = [[] for _ in range(self.states)]
        origins = (self.pair[kept] % self.states).tolist()
        for state, successor in zip(origins, self.successor[kept].tolist(), strict=True):
            onward[state].append(successor)
        order, found = list(starts), set(starts)
        for state in order:
            order += (new := [s for s in dict.fromkeys(onward[state]) if s not in found])
            found.update(new)
        return order


def _matrix(weights: Floats, rows: Integers, columns: Integers, size: int) -> Any:
    """Its indices have 32 bits, as csgraph takes no others before SciPy 1.15."""
    from scipy import sparse  # slow to import

    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((weights, cells), shape=(size, size))


def _system(onward: Any) -> Any:
    from scipy import sparse

    return (sparse.eye_array(onward.shape[0]) - onward).tocsc()


def _factored(onward: Any, paid: Floats) -> Floats:
    """The values v with v = paid + onward @ v."""
    from scipy.sparse.linalg import splu

    # The diagonal dominates, so no pivots are needed. They and wider blocks take more memory.
    factors = splu(_system(onward), diag_pivot_thresh=0, relax=1, panel_size=1)
    return np.asarray(factors.solve(paid))


def first(q: NDArray[np.generic]) -> Mask:
    """In each state, only the first of the greatest."""
    return np.arange(q.shape[1]) == q.argmax(axis=1)[:, None]  # type: ignore[no-any-return]
