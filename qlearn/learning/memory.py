"""The transitions that an agent has seen, and the values that follow from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

END = -1
"""The successor of a step that terminates the episode."""


class Memory:
    """States are numbered from 0. ``seen[s][a]`` maps each successor to [count, total reward]."""

    def __init__(self, actions: int) -> None:
        self.actions = actions
        self.seen: list[list[dict[int, list[float]]]] = []
        self.legal: list[tuple[int, ...]] = []
        self.starts: Counter[int] = Counter()

    def add_state(self, legal: tuple[int, ...]) -> None:
        self.seen.append([{} for _ in range(self.actions)])
        self.legal.append(legal)

    def forget(self) -> None:
        for row in self.seen:
            for outcomes in row:
                outcomes.clear()

    def has_chance(self) -> bool:
        return any(len(outcomes) > 1 for row in self.seen for outcomes in row)

    def reached(self, policy: Callable[[int], Iterable[int]]) -> list[int]:
        """The states that ``policy``'s actions have been seen to lead to, from every start."""
        order = list(self.starts)
        found = {END, *order}
        for state in order:
            for action in policy(state):
                for successor in self.seen[state][action]:
                    if successor not in found:
                        found.add(successor)
                        order.append(successor)
        return order

    def likeliest(self, state: int, action: int) -> tuple[int, list[float]]:
        """A tried pair's most frequent successor, and its tally."""
        return max(self.seen[state][action].items(), key=lambda outcome: outcome[1][0])

    def path(
        self, start: int, policy: Callable[[int], Sequence[int]]
    ) -> tuple[dict[int, int], bool]:
        """The policy's pairs, by the likeliest outcomes, and whether they reach the end."""
        pairs: dict[int, int] = {}
        state = start
        while state != END and state not in pairs:
            pairs[state] = action = policy(state)[0]
            if not self.seen[state][action]:
                break
            state, _ = self.likeliest(state, action)
        return pairs, state == END


class Model:
    """A memory as arrays: mean rewards, and successors by their frequency."""

    def __init__(self, memory: Memory) -> None:
        self.shape = size, actions = len(memory.seen), memory.actions
        edges = np.array(
            [
                (action * size + state, successor, *tally)
                for state, row in enumerate(memory.seen)
                for action in memory.legal[state]
                for successor, tally in row[action].items()
            ]
        ).reshape(-1, 4)
        self._pair, self._successor = edges[:, 0].astype(np.intp), edges[:, 1].astype(np.intp)
        tries = np.bincount(self._pair, edges[:, 2], size * actions)
        self._share = edges[:, 2] / tries[self._pair]
        totals = np.bincount(self._pair, edges[:, 3], size * actions)
        self._reward = np.divide(totals, tries, out=np.full(len(tries), -np.inf), where=tries > 0)
        self.tried = tries.reshape(actions, size).T > 0
        self.has_chance = len(edges) > self.tried.sum()
        self.rewards = self._reward[tries > 0]
        endless = not (self._successor == END).any()
        self.is_flat = not self.rewards.any() or (endless and np.ptp(self.rewards) == 0)
        """Whether nothing seen so far tells one policy from another."""

    def backup(self, values: NDArray[np.float64], gamma: float) -> NDArray[np.float64]:
        """Q, by state and action, one step before ``values``; -inf for an untried pair."""
        later = np.append(values, 0.0)[self._successor]
        expected = np.bincount(self._pair, self._share * later, len(self._reward))
        q: NDArray[np.float64] = self._reward + gamma * expected
        return q.reshape(self.shape[::-1]).T

    def floor(self, gamma: float) -> float:
        """No policy is worth less. It stands for the value of what has not been tried."""
        return float(self.rewards.min(initial=0.0)) / max(1 - gamma, 1e-4)

    def solve(self, gamma: float, policy: Sequence[int] | None = None) -> NDArray[np.float64]:
        """Q for the best actions among those tried, or for one action per state."""
        floor, states = self.floor(gamma), np.arange(self.shape[0])
        values = np.full(self.shape[0], floor)
        chosen = None if policy is None else np.asarray(policy)
        # Without chance the values come to rest exactly, so equally good paths tie exactly.
        tolerance = 1e-9 * np.abs(self.rewards).max(initial=0.0) * self.has_chance
        for _ in range(3000 + len(states)):
            q = self.backup(values, gamma)
            previous = values
            values = np.maximum(q.max(axis=1) if chosen is None else q[states, chosen], floor)
            if np.abs(values - previous).max() <= tolerance:
                break
        return q

    def prefer_shorter(self, q: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Lower by a hair the best actions in ``q`` that put off the end; without chance only.

        Far from the end, or with no discount, a step towards it ties with a step away.
        Returns the states from which the best actions reach the end.
        """
        best = self.tried & (q == q.max(axis=1, keepdims=True))
        successor = np.zeros(self._reward.shape, np.intp)
        successor[self._pair] = self._successor
        successor = successor.reshape(self.shape[::-1]).T
        steps = np.append(np.full(self.shape[0], np.inf), 0)
        while True:
            ahead = np.where(best, steps[successor] + 1, np.inf)
            if np.array_equal(nearest := ahead.min(axis=1), steps[:-1]):
                np.nextafter(q, -np.inf, out=q, where=best & (ahead > nearest[:, None]))
                return nearest < np.inf  # type: ignore[no-any-return]
            steps[:-1] = nearest
