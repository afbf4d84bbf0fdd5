"""Whether an agent's greedy policy is good enough, by a model that the agent never sees."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from qlearn_bridge import InputError

from ..knowledge_base import KnowledgeBase
from ..learning.learner import Learner
from ..learning.mdp import Mdp
from ..learning.memory import END
from ..learning.result import MARGIN
from ..worlds.rule_policy import RulePolicy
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
    """Knows the world's transitions, from dynamics.py. ``estimated`` ones were measured.

    With one start and no chance, a policy must be optimal, k episodes in a row. Otherwise its
    expected return must be within the margin, at five looks in a row.
    """

    def __init__(self, world: World) -> None:
        if world.sensing.real:
            raise InputError(f"{world.name} has real-valued sensors, so its best return is unknown")
        dynamics = world_dynamics(world)
        self._world, graph = world, dynamics.graph
        going = np.array([stop is None for stop in graph.stops])
        self._model = Mdp.of_graph(graph, going, len(world.moves))
        self._states = list(map(graph.sensed, np.flatnonzero(going).tolist()))
        self._legal = list(map(graph.legal, np.flatnonzero(going).tolist()))
        self._starts = np.array(graph.start_odds)
        """They are the first states."""
        has_chance = self._model.branches or len(self._starts) > 1
        self.estimated = dynamics.measured and has_chance
        self._successors = np.full(len(self._model.tries), END)
        self._successors[self._model.pair] = self._model.successor
        q = self._model.solve(0.999)
        steps = self._model.steps_to_end(self._model.best(q))
        longest = int(steps[np.isfinite(steps)].max(initial=0))
        self._horizon = dynamics.horizon or max(_LEAST_HORIZON, _DETOURS * longest)
        self.optimum, best = self._value(None), q.argmax(axis=1).tolist()
        path = None if has_chance else self._path(best.__getitem__)
        self.exact = path is not None
        self.length = len(path or ())
        # Equation 2 outgrows any run on a long path, where exploration always strays.
        self.streak = (
            min(100, runs_for_stability(self.length, actions=len(world.moves)))
            if self.exact
            else STREAK
        )
        self.goal = self.optimum - (1e-9 if self.exact else MARGIN) * max(abs(self.optimum), 1)

    def __getstate__(self) -> dict[str, object]:
        """Other processes only judge learners, and not every world can be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_world"}

    def fingerprint(self) -> object:
        """Equal for worlds that behave alike."""
        model = self._model
        edges = model.pair, model.successor, model.share, model.paid
        return self._states, edges, self._starts, self._horizon

    def _path(self, action: Callable[[int], int]) -> list[int] | None:
        """Without chance, the pairs of state and action up to the end; None if it is not met."""
        pairs: dict[int, int] = {}
        state = 0
        while state != END:
            pair = action(state) * self._model.states + state
            if state in pairs or not self._model.tries[pair]:
                return None
            pairs[state], state = pair, int(self._successors[pair])
        return list(pairs.values())

    def _value(self, actions: list[int] | None) -> float:
        """The expected undiscounted return within the time limit; the best, with no actions."""
        among = None if actions is None else np.eye(self._model.actions, dtype=bool)[actions]
        return float(self._model.returns(self._horizon, among)[: len(self._starts)] @ self._starts)

    def _policy(self, learner: Learner) -> Callable[[int], int]:
        policy = learner.agent.policy(self._states[: len(self._starts)])

        def action(state: int) -> int:
            chosen = policy(self._states[state])
            return min(self._legal[state], default=0) if chosen is None else chosen

        return action

    def expected_return(self, learner: Learner) -> float:
        return self._value(list(map(self._policy(learner), range(len(self._states)))))

    def rules_return(self, kb: KnowledgeBase) -> float:
        """The expected return of rules that have the world's sensors."""
        world = self._world
        policy = RulePolicy(kb, world)
        masks = (legal or world.everything for legal in self._legal)
        return self._value(list(map(policy.action, self._states, masks)))

    def accepts(self, learner: Learner) -> bool:
        if not self.exact:
            return self.expected_return(learner) >= self.goal
        path = self._path(self._policy(learner))
        return path is not None and bool(self._model.reward[path].sum() >= self.goal)
