"""Transitions from the core's table, which the wrapped environment is checked to follow."""

from __future__ import annotations

import random
from collections.abc import Hashable, Mapping, Sequence
from functools import cache

from ..worlds.sensing import State
from ..worlds.transitions import CHECKING_STEPS, SEED, Table, Walk
from ..worlds.world import World
from ..worlds.wrappers import only_watched, time_limit
from .choices import Choices
from .closed_loop import ClosedLoop, Stop, Unknown
from .starts import Starts

_FAMILIAR_STEPS = 10_000
"""A walk under the rules wastes no steps on other actions, so it can be shorter."""
_COVERING_STEPS = 400_000
_FIRST_EPISODE = 1000
"""Where the first walk cuts its episodes, so that rules which circle still see many starts."""


def is_familiar(world: World) -> bool:
    """Whether nothing but Gymnasium's or qlearn's own code takes the steps."""
    home = type(world.core).step.__module__
    return only_watched(world.env) and home.startswith(("gymnasium.envs.", "qlearn."))


class Tabled:
    """A situation is an observation. ``checked`` says how far the walk has borne the table out."""

    def __init__(self, world: World, choices: Choices, starts: Starts, limit: int | None) -> None:
        if not (table := Table.of(world)):
            raise Unknown("it has no table of transitions")
        self._world, self._table, self._choices, self._walk = world, table, choices, Walk(world)
        self.starts: Mapping[Hashable, float] = starts.odds
        self.limit, self._asked = limit, limit
        self._rng = random.Random(SEED)
        self._tied = cache(lambda key, legal: choices(world.sensing.state(key), legal))
        self._familiar = is_familiar(world)
        self._masked = self._stated_masks = False
        self.checked = ""
        self.doubt: str | None = None

    def closed_loop(self) -> ClosedLoop:
        """Unfamiliar code is walked until it has taken each transition that the rules can take."""
        walk, steps = self._walk, _FAMILIAR_STEPS if self._familiar else CHECKING_STEPS
        self._check(steps, self._asked or _FIRST_EPISODE)
        loop = ClosedLoop(self, self._choices)
        if not self._familiar:
            while self._untried(loop) and steps < _COVERING_STEPS:
                steps = min(2 * steps, _COVERING_STEPS)
                self._check(steps, self._asked or max(_FIRST_EPISODE, len(loop.states)))
            if steps > CHECKING_STEPS:  # more may be known now of rewards and of a time limit
                loop = ClosedLoop(self, self._choices)
            if (untried := self._untried(loop)) and not only_watched(self._world.env):
                self.doubt = f"its wrappers could not be checked on {untried:,} transitions"
        self.checked = f"its table, which it followed for {walk.steps:,} steps"
        return loop

    def _check(self, steps: int, length: int) -> None:
        walk, world = self._walk, self._world
        walk.extend(self._steer, steps, length)
        if not self._table.borne_out_by(walk):
            raise Unknown("it does not follow its table of transitions")
        if len(walk.truncated) > 1 or walk.longest > min(walk.truncated, default=walk.longest):
            raise Unknown("it cuts episodes short at no fixed time")
        own = min(walk.truncated, default=time_limit(world.env))
        self.limit = min(filter(None, (self._asked, own)), default=None)
        self._masked = self._choices.masks and any(
            legal is not world.everything for legal in walk.legal.values()
        )
        if self._choices.masks and walk.masks_vary:
            raise Unknown("its action masks do not follow from its observations")
        self._stated_masks = hasattr(world.core, "action_mask") and all(
            self._stated_mask(key) == legal for key, legal in walk.legal.items()
        )

    def _steer(self, key: Hashable, legal: tuple[int, ...]) -> int | None:
        tied = self._tied(key, legal)
        return self._rng.choice(tied) if tied else None

    def _untried(self, loop: ClosedLoop) -> int:
        return sum(
            (key, loop.actions[choice]) not in self._walk.seen
            for number, key in enumerate(loop.situations)
            for choice in loop.choices_in(number)
        )

    def _stated_mask(self, key: Hashable) -> tuple[int, ...] | None:
        """As Taxi gives it for any state."""
        try:
            mask = self._world.core.action_mask(key)
            return tuple(i for i, own in enumerate(self._world.core_actions or ()) if mask[own])
        except (LookupError, TypeError):  # the name means something else here
            return None

    def state(self, situation: Hashable) -> State:
        return self._world.sensing.state(situation)

    def seen_in(self, situation: Hashable) -> tuple[State, tuple[int, ...]]:
        if not self._masked:
            return self.state(situation), self._world.everything
        legal = self._walk.legal.get(situation)
        if not (legal := legal or (self._stated_mask(situation) if self._stated_masks else None)):
            raise Unknown("its action masks are not known in all states")
        return self.state(situation), legal

    def outcomes(
        self, situation: Hashable, action: int
    ) -> Sequence[tuple[float, Hashable, float, Stop]]:
        try:
            stated = self._table.outcomes(situation, action)
        except (LookupError, TypeError, ValueError):
            raise Unknown("its table of transitions is not complete") from None
        return [(p, after, paid, "end" if ended else None) for p, after, paid, ended in stated]
