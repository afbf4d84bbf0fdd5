"""The transitions that an agent has seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

END = -1
"""The successor of a step that terminates the episode."""


class Memory:
    """States are numbered from 0. ``seen[s][a]`` maps each successor to [count, total reward]."""

    def __init__(self, actions: int) -> None:
        self.actions = actions
        self.seen: list[list[dict[int, list[float]]]] = []
        self.tries: list[list[int]] = []
        self.noise: dict[tuple[int, int], float] = {}
        """For a pair whose rewards vary, their squared deviations from each successor's mean."""
        self.legal: list[tuple[int, ...]] = []
        self.starts: Counter[int] = Counter()

    def add_state(self, legal: tuple[int, ...]) -> None:
        self.seen.append([{} for _ in range(self.actions)])
        self.tries.append([0] * self.actions)
        self.legal.append(legal)

    def add(self, state: int, action: int, reward: float, successor: int) -> None:
        self.tries[state][action] += 1
        if (tally := self.seen[state][action].get(successor)) is None:
            self.seen[state][action][successor] = [1, reward]
            return
        count, total = tally
        deviation = reward - total / count
        if deviation and abs(deviation) > 1e-9 * abs(reward):  # Welford's update
            spread = deviation**2 * count / (count + 1)
            self.noise[state, action] = self.noise.get((state, action), 0) + spread
        tally[0], tally[1] = count + 1, total + reward

    def forget(self) -> None:
        self.seen[:] = [[{} for _ in row] for row in self.seen]
        self.tries[:] = [[0] * self.actions for _ in self.seen]
        self.noise.clear()

    def has_chance(self) -> bool:
        return any(len(outcomes) > 1 for row in self.seen for outcomes in row)

    def likeliest(self, state: int, action: int) -> tuple[int, list[float]]:
        """A tried pair's most frequent successor, and its tally."""
        return max(self.seen[state][action].items(), key=_count)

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


def _count(outcome: tuple[int, list[float]]) -> float:
    return outcome[1][0]
