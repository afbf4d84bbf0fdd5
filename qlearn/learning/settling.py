"""When to stop learning, judged from the agent's own experience."""

from __future__ import annotations

import numpy as np

from .learner import Learner
from .memory import END, Model

MAX_EPISODES = 100_000
MAX_STEPS = 2_000_000


class Settling:
    """Looks at the policy at growing intervals.

    It has settled once, three times running, experience gained since the last look shows
    no better one. SARSA's cautious policy also has once it has not changed for six looks.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self._policy: list[int] = []
        self._good = self._same = 0
        self._next = len(learner.returns) + 5

    def settled(self) -> bool:
        learner = self.learner
        if (episodes := len(learner.returns)) < self._next:
            return False
        self._next = max(episodes + 3, episodes * 6 // 5)
        policy = [learner.guide.greedy(state)[0] for state in range(len(learner.q))]
        before = self._policy + policy[len(self._policy) :]
        reached = learner.memory.reached(lambda state: [policy[state]])
        model = Model(learner.memory)
        model.has_chance |= learner.guide.chance
        ready = max(reached) < len(self._policy) and self._explored(model, reached)
        self._good = self._good + 1 if ready and self._as_good_as_any(model, before) else 0
        self._same = self._same + 1 if ready and all(policy[s] == before[s] for s in reached) else 0
        self._policy = policy
        return self._good >= 3 or (self._same >= 6 and learner.settings.algorithm == "sarsa")

    def _explored(self, model: Model, reached: list[int]) -> bool:
        learner, memory = self.learner, self.learner.memory
        experience = learner.steps + 3 * len(learner.returns)  # a reset costs about three steps
        if model.has_chance and experience < max(150_000, 50 * model.tried.sum()):
            return False
        near = {after for s in reached for outcomes in memory.seen[s] for after in outcomes} - {END}
        untried = any(not memory.seen[s][a] for s in {*reached, *near} for a in memory.legal[s])
        unpaid = model.is_flat and (model.has_chance or learner.steps < 20_000)
        rare_start = min(memory.starts.values()) < 3  # then there are likely others unseen
        return not (
            learner.guide.exploring or unpaid or rare_start or (untried and not model.has_chance)
        )

    def _as_good_as_any(self, model: Model, policy: list[int]) -> bool:
        gamma, starts = self.learner.settings.gamma, self.learner.memory.starts
        states, shares = list(starts), list(starts.values())
        best = model.solve(gamma).max(axis=1)[states]
        own = model.solve(gamma, policy)[np.arange(len(policy)), policy][states]
        if model.has_chance:
            scale = np.average(np.abs(best), weights=shares)
            return bool(np.average(best - own, weights=shares) <= 0.02 * scale)
        return bool((own >= best).all())
