"""Trips to what neither the counts nor the rules vouch for."""

from __future__ import annotations

from ...worlds.sensing import State
from ..learner import Learner
from .effects import Transition
from .model import AgentModel
from .novelty import FAMILIAR, NoveltyRanks

SEARCHED_STATES = 20_000
"""Once it has found something to try, a search for something better goes no further."""

_REPEAT, _NOTHING = FAMILIAR + 1, FAMILIAR + 2

Route = dict[State, int]
"""The action to take in each state on the way."""


class Explorer:
    def __init__(self, learner: Learner, model: AgentModel) -> None:
        self._learner, self._model = learner, model
        self._novelty = NoveltyRanks(learner.world.sensing.domains)
        self._exhausted: set[State] = set()
        """The states from which nothing can be reached that wants a try."""
        self._best_rank = 0
        """No lower one is within reach, as far as is known."""
        self._action = -1
        self.repeats = 1

    def repeat(self, tries: int) -> None:
        """Go on until each pair has had so many ``tries``."""
        self.repeats = tries
        self._exhausted.clear()

    def add(self, step: Transition) -> None:
        """Called before the model learns of the step."""
        if self._model.imagines:
            expected = self._model.usual(step.state, step.action).reached
            self._novelty.add(step.state, step.action, step.reached)
            if expected not in (None, step.reached):  # else what cannot happen would stay new
                self._novelty.add(step.state, step.action, expected or ())
                self._best_rank = 0

    def begin(self) -> None:
        """A new start may bring new things within reach."""
        self._best_rank = 0

    def route(self, origin: State, steps: int) -> Route:
        """The shortest way, of at most ``steps``, to a pair of the lowest rank and through it."""
        model, memory, numbers = self._model, self._learner.memory, self._learner.numbers
        repeats = 1 if model.has_chance else self.repeats
        if not model.imagines:
            self._best_rank = max(self._best_rank, FAMILIAR)
        came_from: dict[State, tuple[State, int] | None] = {origin: None}
        layer = [] if origin in self._exhausted else [origin]
        best, targets = _NOTHING, list[tuple[State, int]]()
        while layer and steps > 0 and best > self._best_rank:
            onward = []
            for state in layer:
                number = numbers.get(state)
                for action, reached, _, ends, _ in model.moves(state):
                    if number is not None and (tries := memory.tries[number][action]):
                        rank = _REPEAT if tries < repeats else _NOTHING
                    elif reached is None:
                        rank = 0 if model.imagines else FAMILIAR
                    else:
                        rank = self._novelty.rank(state, action, reached)
                    if rank < best:
                        best, targets = rank, [(state, action)]
                    elif rank == best < _NOTHING and targets[0][0] == state:
                        targets.append((state, action))
                    if not (ends or reached is None or reached in came_from):
                        came_from[reached] = state, action
                        onward += [reached] * (reached not in self._exhausted)
            layer, steps = onward, steps - 1
            if targets and len(came_from) > SEARCHED_STATES:
                break
        if not targets:
            self._exhausted.update(() if layer else came_from)
            return {}
        self._best_rank = best
        return self._way(came_from, targets)

    def _way(
        self, came_from: dict[State, tuple[State, int] | None], targets: list[tuple[State, int]]
    ) -> Route:
        """Keeping on in one direction meets new states faster than turning at random."""
        onward = [target for target in targets if target[1] == self._action]
        pair: tuple[State, int] | None
        pair = _, self._action = self._learner.random.choice(onward or targets)
        route = {}
        while pair:
            route[pair[0]] = pair[1]
            pair = came_from[pair[0]]
        return route
