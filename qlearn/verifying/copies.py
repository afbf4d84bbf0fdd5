"""Transitions from stepping copies of an environment that has no chance, or only a table's.

Two situations are the same only if their copies are, so what the observation hides, such as a key
or a counter, is told apart.
"""

from __future__ import annotations

import hashlib
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile
from typing import Any

import gymnasium as gym

from ..knowledge.values import listing
from ..worlds.sensing import State
from ..worlds.transitions import SEED, has_table
from ..worlds.world import MAX_STEPS, World, check_reward
from ..worlds.wrappers import outer_time_limit, unwatched, wrappers
from .branching import Branching
from .choices import Choices
from .closed_loop import MAX_STATES, ClosedLoop, Stop, Unknown
from .copier import Copier, too_large
from .draws import Draws

_MAX_KEPT_BYTES = 1 << 29
"""Of the copies that have not been stepped yet."""
_REPLAYED_STEPS = 3000
_MANY_VARIANTS = 64
"""So many situations with one observation suggest a counter."""
_MOST_OUTCOMES = 10_000
"""Of one step, in a world with a table. A wrapper that repeats an action multiplies the table's."""


@dataclass(slots=True, unsafe_hash=True)
class _Situation:
    digest: bytes
    key: Hashable
    legal: tuple[int, ...]
    copy: bytes = field(default=b"", compare=False)


_Outcome = tuple[_Situation, float, Stop]


class Copies:
    """``must_end`` says that a proof leaves no episode to be cut, and so reset, on its way."""

    def __init__(self, world: World, choices: Choices, limit: int | None, must_end: bool) -> None:
        self._world, self._choices, self.limit, self._must_end = world, choices, limit, must_end
        self.starts: dict[_Situation, float] = {}
        self.checked = "stepping copies of it"
        self.doubt: str | None = None
        self._room = _MOST_OUTCOMES if has_table(world.core) else 1

    def closed_loop(self) -> ClosedLoop:
        self._world.env.reset(seed=SEED)
        self._copier = Copier(self._world.env, timed=True)
        loop = self._copier.lend(self._explore)
        del self._copier, self._met, self._variants  # the peak of memory is yet to come
        self._replay(loop)
        return loop

    def _explore(self) -> ClosedLoop:
        self._steps = self._kept = 0
        self._variants, self._met = Counter[Hashable](), set[bytes]()
        self._samples: dict[Hashable, bytes] = {}
        self._open, self.starts = _Situation(b"", None, ()), {}
        with Draws() as self._draws:
            self._world.core._np_random = self._chance = Branching()
            self._draws.watch(self._chance)
            self._lift_time_limits()
            self._list_starts()
            loop = ClosedLoop(self, self._choices)
            self._check_no_draws("steps")
        return loop

    def _lift_time_limits(self) -> None:
        """A limit that no wrapper can see is ours to keep, which saves copies for each count."""
        for layer in takewhile(_passes_steps_on, wrappers(self._world.env)):
            self.limit = min(filter(None, (self.limit, outer_time_limit(layer.env))), default=None)
            layer.env = unwatched(layer.env)

    def _list_starts(self) -> None:
        before = self._copier.copy()

        def reset() -> _Situation:
            self._copier.put_back(before)
            return self._situation(*self._world.env.reset())

        for done, (share, start) in enumerate(self._chance.each(reset, "resets", MAX_STATES), 1):
            if done == 1:
                self._first = share, start.copy
            self.starts[start] = self.starts.get(start, 0) + share
            if done.bit_count() == 1:
                self._check_no_draws("resets")
                self._try_a_step(start)
        self._check_no_draws("resets")

    def _try_a_step(self, start: _Situation) -> None:
        """If steps draw, that should show before all the starts have been listed."""
        for action in self._choices(*self.seen_in(start)):
            self._copier.put_back(start.copy)
            next(self._chance.each(partial(self._step, action), "steps", self._room))
            self._check_no_draws("steps")

    def _situation(self, observation: Any, info: dict[str, Any]) -> _Situation:
        key, legal = self._world.sensing.key(observation), self._world.legal(observation, info)
        digest = hashlib.blake2b(copy := self._copier.copy(), digest_size=16).digest()
        if digest not in self._met:
            self._met.add(digest)
            self._kept += len(copy)
            if self._kept > _MAX_KEPT_BYTES:
                raise too_large(copy)
            self._count_variant(key, copy)
        return _Situation(digest, key, legal, copy)

    def _count_variant(self, key: Hashable, copy: bytes) -> None:
        variants = self._variants[key] = self._variants[key] + 1
        if variants > MAX_STEPS or len(self._met) > MAX_STATES >= len(self._variants):
            raise Unknown("what it keeps besides its observations takes too many values")
        if variants % _MANY_VARIANTS == 0:
            self._copier.guess_unread(
                self._copier.differences(self._samples.setdefault(key, copy), copy)
            )

    def _check_no_draws(self, what: str) -> None:
        if self._draws.happened():
            raise Unknown(f"its {what} draw random numbers")

    def _check_next_episode(self) -> None:
        """A reset must go as the first did, whatever the episode before it has left."""
        share, _ = next(self._chance.each(self._world.env.reset, "resets", MAX_STATES))
        (odds, first), copy = self._first, self._copier.copy()
        if copy != first and (left := self._copier.differences(first, copy)):
            self._copier.guess_unread(left)
            raise Unknown(f"its {listing([name for _, name in left])} can differ after a reset")
        if share != odds:
            raise Unknown("its starts depend on the episodes before")

    def state(self, situation: _Situation) -> State:
        return self._world.sensing.state(situation.key)

    def seen_in(self, situation: _Situation) -> tuple[State, tuple[int, ...]]:
        return self.state(situation), situation.legal

    def outcomes(
        self, situation: _Situation, action: int
    ) -> Sequence[tuple[float, _Situation, float, Stop]]:
        if situation is not self._open:  # all its actions have been tried
            self._kept -= len(self._open.copy)
            self._open.copy, self._open = b"", situation
        branches = self._chance.each(lambda: self._outcome(situation, action), "steps", self._room)
        return [(share, *outcome) for share, outcome in branches]

    def _outcome(self, situation: _Situation, action: int) -> _Outcome:
        self._copier.put_back(situation.copy)
        observation, reward, stop, info = self._step(action)
        if stop:
            after = _Situation(b"", self._world.sensing.key(observation), ())
        else:
            after = self._situation(observation, info)
        self._steps += 1
        if seldom := self._steps.bit_count() == 1:  # ever more so, as a look takes long
            self._check_no_draws("steps")
        if stop or seldom or not self._must_end:
            self._check_next_episode()
        return after, reward, stop

    def _step(self, action: int) -> tuple[Any, float, Stop, dict[str, Any]]:
        observation, reward, ended, cut, info = self._world.env.step(self._world.move(action))
        check_reward(paid := float(reward))
        return observation, paid, "end" if ended else "cut" if cut else None, info

    def _replay(self, loop: ClosedLoop) -> None:
        """The environment itself must do as its copies did, with a seed and without."""
        world, rng, steps = self._world, random.Random(SEED), 0
        starts: dict[Hashable, set[int]] = {}
        for number, start in enumerate(self.starts):
            starts.setdefault(start.key, set()).add(number)
        for episode in count():
            observation, _ = world.env.reset(seed=None if episode % 2 else episode // 2)
            numbers, steps = starts.get(world.sensing.key(observation), set()), steps + 1
            for done in range(1, 1 + (self.limit or len(loop) + _REPLAYED_STEPS // 2)):
                if not (choices := [own for n in sorted(numbers) for own in loop.choices_in(n)]):
                    break
                action, steps = loop.actions[rng.choice(choices)], steps + 1
                observation, reward, stop, _ = self._step(action)
                stop = None if stop == "cut" and done == self.limit else stop
                taken = [own for own in choices if loop.actions[own] == action]
                numbers = _arrivals(loop, taken, world.state(observation), reward, stop)
            if not numbers:
                raise Unknown("it does not always do as its copies did")
            if steps >= _REPLAYED_STEPS:
                return


def _passes_steps_on(layer: gym.Wrapper[Any, Any, Any, Any]) -> bool:
    """Whether it takes one step for each, and hands on how that ended without a look."""
    plain = gym.ActionWrapper, gym.ObservationWrapper, gym.RewardWrapper, gym.Wrapper
    return getattr(layer.step, "__func__", None) in [kind.step for kind in plain]


def _arrivals(
    loop: ClosedLoop, choices: list[int], state: State, reward: float, stop: Stop
) -> set[int]:
    """The states that a real step may have led to. At the time limit the loop may cut too."""
    return {
        number
        for choice in choices
        for outcome in loop.outcomes_of(choice)
        if loop.rewards[outcome] == reward
        and loop.state(number := loop.successors[outcome]) == state
        and loop.stops[number] in (stop, stop or "cut")
    }
