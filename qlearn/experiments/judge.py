"""Whether an agent's greedy policy is good enough, by a model that the agent never sees."""

from __future__ import annotations

import math
from collections.abc import Hashable

import numpy as np

from qlearn_bridge import InputError

from ..learning.learner import Learner, Settings
from ..learning.memory import END, Memory, Model
from ..worlds.world import World

MARGIN = 0.05
"""With chance or several starts, the share of the best return (or of 1) that may be lost."""
STREAK = 5
_SAMPLED_STEPS = 400_000


def runs_for_stability(
    length: int, epsilon: float = 0.1, actions: int = 4, beta: float = 0.01
) -> int:
    """The least k in equation 2 of the paper, for an optimal path of ``length`` steps."""
    strays = 1 - (1 - epsilon * (1 - 1 / actions)) ** length
    return 1 if strays <= beta else math.ceil(math.log(beta) / math.log(min(strays, 1 - 1e-15)))


class Judge:
    """Knows the world's own table of transitions, or else a long random walk through it.

    With one start and no chance, a policy must be optimal, k episodes in a row. Otherwise its
    expected return must be within the margin, at five looks in a row.
    """

    def __init__(self, world: World) -> None:
        if world.sensing.real:
            raise InputError(f"{world.name} has real-valued sensors, so its best return is unknown")
        tabled = (
            hasattr(world.core, "P")
            and (hasattr(world.core, "starts") or hasattr(world.core, "initial_state_distrib"))
            and world.env.observation_space == world.core.observation_space
        )
        self._keys, self._memory = _from_table(world) if tabled else _from_walk(world)
        self._model, self._horizon = (
            Model(self._memory),
            world.time_limit or max(1000, len(self._keys)),
        )
        self._starts = np.zeros(len(self._keys))
        self._starts[list(self._memory.starts)] = list(self._memory.starts.values())
        self._starts /= self._starts.sum()
        self.optimum, best = self._value(None), self._model.solve(0.999).argmax(axis=1).tolist()
        path, ends = self._memory.path(int(self._starts.argmax()), lambda state: [best[state]])
        self.exact = ends and len(self._memory.starts) == 1 and not self._model.has_chance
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

    def _value(self, policy: list[int] | None) -> float:
        """The expected undiscounted return within the time limit; the best, with no policy."""
        states, values = np.arange(len(self._keys)), np.zeros(len(self._keys))
        chosen = None if policy is None else np.array(policy)
        for _ in range(self._horizon):
            q, previous = self._model.backup(values, 1.0), values
            values = q.max(axis=1) if chosen is None else q[states, chosen]
            values[np.isinf(values)] = 0  # a pair that the walk never tried
            if np.abs(values - previous).max() < 1e-7:
                break
        return float(values @ self._starts)

    def _action(self, learner: Learner, state: int) -> int:
        own = learner.numbers.get(self._keys[state])
        return self._memory.legal[state][0] if own is None else learner.guide.greedy(own)[0]

    def expected_return(self, learner: Learner) -> float:
        return self._value([self._action(learner, state) for state in range(len(self._keys))])

    def accepts(self, learner: Learner) -> bool:
        if not self.exact:
            return self.expected_return(learner) >= self.goal
        start = next(iter(self._memory.starts))
        path, ends = self._memory.path(start, lambda state: [self._action(learner, state)])
        tallies = (t for s, a in path.items() for t in self._memory.seen[s][a].values())
        return ends and sum(paid / count for count, paid in tallies) >= self.goal


def _from_table(world: World) -> tuple[list[Hashable], Memory]:
    core, memory = world.core, Memory(len(world.moves))
    numbers = {key: number for number, key in enumerate(core.P)}
    for key, number in numbers.items():
        memory.add_state(world.everything)
        for action, outcomes in enumerate(memory.seen[number]):
            for share, successor, reward, terminated in core.P[key][action]:
                if share:
                    tally = outcomes.setdefault(END if terminated else numbers[successor], [0, 0])
                    tally[0] += share
                    tally[1] += share * reward
    for start in getattr(core, "starts", None) or np.flatnonzero(core.initial_state_distrib):
        memory.starts[numbers[start]] = 1
    return list(numbers), memory


def _from_walk(world: World) -> tuple[list[Hashable], Memory]:
    walker = Learner(world, Settings(epsilon=1), seed=2**30)
    while walker.steps < _SAMPLED_STEPS:
        walker.episode()
    return walker.keys, walker.memory
