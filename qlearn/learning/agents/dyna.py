"""Dyna-Q, the baseline that also learns from remembered transitions."""

from __future__ import annotations

from typing import Any

from ..learner import Agent, Learner
from ..memory import END
from ..update import updated

PLANNING_STEPS = 50
"""For each real step. More would cost time and save few steps."""


class Dyna(Agent):
    """After each real step, updates pairs drawn from those tried, each by one of its outcomes."""

    def __init__(self, learner: Learner) -> None:
        super().__init__(learner)
        self._outcomes: dict[tuple[int, int], list[tuple[float, int]]] = {}
        self._tried: list[tuple[list[float], int, list[tuple[float, int]]]] = []

    def observe(
        self, state: int, action: int, reward: float, successor: int, ahead: float, observation: Any
    ) -> None:
        learner, tried = self.learner, self._tried
        q, legal, everything = learner.q, learner.memory.legal, learner.world.everything
        alpha, gamma, chance = self.alpha, self.gamma, learner.random.random
        if (outcomes := self._outcomes.get((state, action))) is None:
            outcomes = self._outcomes[state, action] = []
            tried.append((q[state], action, outcomes))
        outcomes.append((reward, successor))
        for _ in range(PLANNING_STEPS):
            row, action, outcomes = tried[int(chance() * len(tried))]
            reward, successor = outcomes[int(chance() * len(outcomes))]
            best = 0.0
            if successor != END:
                values, allowed = q[successor], legal[successor]
                best = max(values if allowed is everything else [values[a] for a in allowed])
            row[action] = updated(row[action], reward, best, alpha, gamma)
