"""When to stop learning, judged from the agent's own experience."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from .learner import Learner
from .memory import END, Model

MAX_EPISODES = 100_000
MAX_STEPS = 2_000_000

FIRST_LOOK, LEAST_GAP, GROWTH = 5, 3, Fraction(6, 5)
"""In episodes. A look costs a pass over all states, so the gaps grow with the run."""
GOOD_LOOKS = 3
"""In a row; one may be luck."""
UNCHANGED_LOOKS = 6
"""For SARSA, whose cautious policy never is the best of its own model."""
START_VISITS = 3
"""If some start was seen less often, there are likely others unseen."""
RESET_STEPS = 3
"""A reset costs about so many steps."""
STOCHASTIC_STEPS, STOCHASTIC_TRIES = 150_000, 50
"""Under chance, the least experience in all, and for each pair tried."""
STOCHASTIC_TOLERANCE = 0.02
"""Under chance, a policy that is better by this share may be noise."""
UNREWARDED_STEPS = 20_000
"""After so many steps in which all policies paid alike, they are taken to."""


class Settling:
    """Looks at the policy at growing intervals.

    It has settled once, three times running, experience gained since the last look shows
    no better one. SARSA's cautious policy also has once it has not changed for six looks.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner = learner
        self._policy: list[int] = []
        self._good = self._same = 0
        self._next = len(learner.returns) + FIRST_LOOK

    def settled(self) -> bool:
        learner = self.learner
        if (episodes := len(learner.returns)) < self._next:
            return False
        self._next = max(episodes + LEAST_GAP, int(episodes * GROWTH))
        policy = [learner.agent.greedy(state)[0] for state in range(len(learner.q))]
        before = self._policy + policy[len(self._policy) :]
        reached = learner.memory.reached(lambda state: [policy[state]])
        model = Model(learner.memory)
        model.has_chance |= learner.agent.stochastic
        ready = max(reached) < len(self._policy) and self._explored(model, reached)
        self._good = self._good + 1 if ready and self._as_good_as_any(model, before) else 0
        self._same = self._same + 1 if ready and all(policy[s] == before[s] for s in reached) else 0
        self._policy = policy
        return self._good >= GOOD_LOOKS or (
            self._same >= UNCHANGED_LOOKS and learner.settings.algorithm == "sarsa"
        )

    def _explored(self, model: Model, reached: list[int]) -> bool:
        learner, memory = self.learner, self.learner.memory
        experience = learner.steps + RESET_STEPS * len(learner.returns)
        if model.has_chance and experience < max(
            STOCHASTIC_STEPS, STOCHASTIC_TRIES * model.tried.sum()
        ):
            return False
        near = {after for s in reached for outcomes in memory.seen[s] for after in outcomes} - {END}
        untried = any(not memory.seen[s][a] for s in {*reached, *near} for a in memory.legal[s])
        unpaid = model.is_flat and (model.has_chance or learner.steps < UNREWARDED_STEPS)
        rare_start = min(memory.starts.values()) < START_VISITS
        return not (
            learner.agent.exploring or unpaid or rare_start or (untried and not model.has_chance)
        )

    def _as_good_as_any(self, model: Model, policy: list[int]) -> bool:
        gamma, starts = self.learner.settings.gamma, self.learner.memory.starts
        states, shares = list(starts), list(starts.values())
        best = model.solve(gamma).max(axis=1)[states]
        own = model.solve(gamma, policy)[np.arange(len(policy)), policy][states]
        if model.has_chance:
            scale = np.average(np.abs(best), weights=shares)
            return bool(np.average(best - own, weights=shares) <= STOCHASTIC_TOLERANCE * scale)
        return bool((own >= best).all())
