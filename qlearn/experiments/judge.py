"""Whether an agent's greedy policy is good enough, by a model that the agent never sees."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from qlearn_bridge import InputError

from ..knowledge_base import KnowledgeBase
from ..learning.learner import Learner
from ..learning.mdp import Mdp
from ..learning.result import MARGIN
from ..worlds.world import World
from .dynamics import world_dynamics

STREAK = 5
_LEAST_HORIZON, _DETOURS = 1000, 10
"""Without a time limit, returns count so many steps, or so many times the best policy's."""


def runs_for_stability(
    length: int, epsilon: float = 0.1, actions: int = 4, beta: float = 0.01
) -> int:
    """The least k in equation 2 of the paper, for an optimal path of ``length`` steps."""
    strays = 1 - (1 - epsilon * (1 - 1 / actions)) ** length
    return 1 if strays <= beta else math.ceil(math.log(beta) / math.log(min(strays, 1 - 1e-15)))


class Judge:
    """Knows the world's transitions, from dynamics.py.

    With one start and no chance, a policy must be optimal, k episodes in a row. Otherwise its
    expected return must be within the margin, at five looks in a row.
    """

    def __init__(self, world: World) -> None:
        if world.sensing.real:
            raise InputError(f"{world.name} has real-valued sensors, so its best return is unknown")
        dynamics = world_dynamics(world)
        self._keys, self._memory = dynamics.keys, dynamics.memory
        self._model = Mdp.of_memory(self._memory)
        self._numbers = {action: number for number, action in enumerate(world.actions)}
        self._states = list(map(world.sensing.state, self._keys))
        self.estimated = not dynamics.exact and (
            self._model.branches or len(self._memory.starts) > 1
        )
        self._starts = np.zeros(len(self._keys))
        self._starts[list(self._memory.starts)] = list(self._memory.starts.values())
        self._starts /= self._starts.sum()
        q = self._model.solve(0.999)
        steps = self._model.steps_to_end(self._model.best(q))
        longest = int(steps[np.isfinite(steps)].max(initial=0))
        self._horizon = dynamics.horizon or max(_LEAST_HORIZON, _DETOURS * longest)
        self.optimum, best = self._value(None), q.argmax(axis=1).tolist()
        path, ends = self._memory.path(int(self._starts.argmax()), lambda state: [best[state]])
        self.exact = ends and len(self._memory.starts) == 1 and not self._model.branches
        # Equation 2 outgrows any run on a long path, where exploration always strays.
        self.streak = (
            min(100, runs_for_stability(len(path), actions=len(world.moves)))
            if self.exact
            else STREAK
        )
        self.length = len(path)
        self.goal = self.optimum - (1e-9 if self.exact else MARGIN) * max(abs(self.optimum), 1)

    def fingerprint(self) -> object:
        """Equal for worlds that behave alike."""
        return repr((self._keys, self._memory.seen, self._memory.starts, self._horizon))

    def _value(self, actions: list[int] | None) -> float:
        """The expected undiscounted return within the time limit; the best, with no actions."""
        among = None if actions is None else np.eye(self._model.actions, dtype=bool)[actions]
        return float(self._model.returns(self._horizon, among) @ self._starts)

    def _policy(self, learner: Learner) -> Callable[[int], int]:
        policy = learner.agent.policy([self._states[start] for start in self._memory.starts])

        def action(state: int) -> int:
            chosen = policy(self._states[state])
            return self._memory.legal[state][0] if chosen is None else chosen

        return action

    def expected_return(self, learner: Learner) -> float:
        return self._value(list(map(self._policy(learner), range(len(self._keys)))))

    def rules_return(self, kb: KnowledgeBase) -> float:
        """The expected return of rules that have the world's sensors."""
        return self._value([self._numbers[action] for action in kb.act_many(self._states)])

    def accepts(self, learner: Learner) -> bool:
        if not self.exact:
            return self.expected_return(learner) >= self.goal
        start, action = next(iter(self._memory.starts)), self._policy(learner)
        path, ends = self._memory.path(start, lambda state: [action(state)])
        tallies = (t for s, a in path.items() for t in self._memory.seen[s][a].values())
        return ends and sum(paid / count for count, paid in tallies) >= self.goal
