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
from .copier import Copier
from .draws import Draws
from .starts import find_starts
from .trust import is_familiar, leaves_its_table, speaks_for

_FAMILIAR_STEPS = 10_000
"""A walk under the rules wastes no steps on other actions, so it can be shorter."""
_COVERING_STEPS = 400_000
_FIRST_EPISODE = 1000
"""Where the first walk cuts its episodes, so that rules which circle still see many starts."""


class Tabled:
    """A situation is an observation. ``checked`` says how far the walk has borne the table out."""

    def __init__(self, world: World, choices: Choices, limit: int | None) -> None:
        if not (table := Table.of(world)):
            raise Unknown("it has no table of transitions")
        if leaves_its_table(world.core):
            raise Unknown("it does not follow its table of transitions")
        self._familiar = is_familiar(world)
        if not self._familiar and not speaks_for(world.core, "step", "P"):
            raise Unknown("its table of transitions was made for another step method")
        self._world, self._table, self._choices = world, table, choices
        found = find_starts(world)
        self.starts: Mapping[Hashable, float] = found.odds
        self.doubt = found.doubt
        self.limit, self._asked = limit, limit
        self._tied = cache(lambda key, legal: choices(world.sensing.state(key), legal))
        self._masked = self._stated_masks = False
        self.checked = ""

    def closed_loop(self) -> ClosedLoop:
        self._world.env.reset(seed=SEED)
        if self._familiar:
            self._begin()
            self._check(_FAMILIAR_STEPS, self._asked or _FIRST_EPISODE)
            loop = ClosedLoop(self, self._choices)
        else:
            self._copier = Copier(self._world.env, timed=False)
            loop = self._copier.lend(self._watched_loop)
            del self._copier, self._copies
        self.checked = f"its table, which it followed for {self._walk.steps:,} steps"
        if not self._familiar and not self.doubt:
            self.checked += "; that table and its starts are its own claim"
        return loop

    def _begin(self) -> None:
        self._walk, self._rng = Walk(self._world, seed=None), random.Random(SEED)

    def _watched_loop(self) -> ClosedLoop:
        """The table speaks for the core's draws, and for none of its wrappers'."""
        self._copies: dict[Hashable, bytes] = {}
        if only_watched(self._world.env):
            return self._covered_loop()
        core = self._world.core
        with Draws() as draws, draws.except_in(core, "step"), draws.except_in(core, "reset"):
            loop = self._covered_loop()
            if draws.happened():
                raise Unknown("its wrappers draw random numbers")
        if untried := self._untried(loop):
            self.doubt = f"its wrappers could not be checked on {untried:,} transitions"
        return loop

    def _covered_loop(self) -> ClosedLoop:
        """Unfamiliar code is walked until it has taken each transition that the rules can take."""
        self._begin()
        self._check(steps := CHECKING_STEPS, self._asked or _FIRST_EPISODE)
        loop = ClosedLoop(self, self._choices)
        while self._untried(loop) and steps < _COVERING_STEPS:
            steps = min(2 * steps, _COVERING_STEPS)
            self._check(steps, self._asked or max(_FIRST_EPISODE, len(loop)))
        # More may be known now of rewards and of a time limit.
        return ClosedLoop(self, self._choices) if steps > CHECKING_STEPS else loop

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
        if not self._familiar:
            self._check_nothing_hidden(key)
        tied = self._tied(key, legal)
        return self._rng.choice(tied) if tied else None

    def _check_nothing_hidden(self, key: Hashable) -> None:
        """A table cannot tell what a counter does after more steps than any walk has taken."""
        copier = self._copier
        copier.put_back(copy := copier.copy())  # which puts the stand-ins in place
        earlier = self._copies.setdefault(key, copy)
        if earlier != copy and (hidden := copier.differences(earlier, copy)):
            copier.guess_unread(hidden)
            raise Unknown(f"its table knows nothing of its attribute {hidden[0][1]}")

    def _untried(self, loop: ClosedLoop) -> int:
        return sum(
            (loop.situations[after], loop.stops[after] == "end")
            not in self._walk.seen.get((key, loop.actions[choice]), ())
            for number, key in enumerate(loop.situations)
            for choice in loop.choices_in(number)
            for after in map(loop.successors.__getitem__, loop.outcomes_of(choice))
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
