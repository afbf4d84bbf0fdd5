"""What an environment states of itself, and whether a walk through it bears that out.

A core may have a table ``P`` of transitions, laid out as in Gymnasium's toy-text worlds, and its
starts as ``initial_state_distrib`` or as a sequence ``starts`` of equally likely observations.
Both know nothing of wrappers or of options such as a fickle passenger, so the walk is the evidence.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .world import World, check_reward
from .wrappers import only_watched

CHECKING_STEPS = 30_000
"""Enough to catch an option of the core that its table leaves out, such as a fickle passenger."""
RESETS = 20_000
SEED = 2**30
"""Far from the seeds used in learning."""

Arrival = tuple[Hashable, bool]
"""The observation that a step leads to, and whether it ends the episode."""
Outcome = tuple[float, Hashable, float, bool]
"""A probability, the observation that follows, the reward, and whether it ends the episode."""
Steering = Callable[[Hashable, tuple[int, ...]], int | None]
"""From an observation and the legal actions to an action, or None to give up the episode."""


class Walk:
    """Steps through the wrapped environment, and what came of them."""

    def __init__(self, world: World, seed: int | None = SEED) -> None:
        self.world = world
        self.seen: dict[tuple[Hashable, int], dict[Arrival, list[float]]] = {}
        """By observation and action, each arrival's count and total reward."""
        self.legal: dict[Hashable, tuple[int, ...]] = {}
        self.masks_vary = False
        """Whether one observation came with two masks."""
        self.truncated: set[int] = set()
        """The lengths at which the environment cut an episode."""
        self.steps = self.longest = 0
        self._seed = seed

    def extend(self, steer: Steering, steps: int, limit: int) -> None:
        """Play episodes of at most ``limit`` steps, until ``steps`` have been taken in all."""
        for _ in range(steps - self.steps):  # an episode may be given up before its first step
            if self.steps >= steps:
                break
            self._episode(steer, limit)

    def _episode(self, steer: Steering, limit: int) -> None:
        world, key_of = self.world, self.world.sensing.key
        observation, info = world.env.reset(seed=self._seed)
        self._seed, key, length, truncated = None, key_of(observation), 0, False
        while True:
            legal = world.legal(observation, info)
            self.masks_vary |= self.legal.setdefault(key, legal) != legal
            if truncated or length == limit or (action := steer(key, legal)) is None:
                break
            observation, reward, ended, truncated, info = world.env.step(world.moves[action])
            check_reward(paid := float(reward))
            arrivals = self.seen.setdefault((key, action), {})
            key, length = key_of(observation), length + 1
            tally = arrivals.setdefault((key, bool(ended)), [0, 0.0])
            tally[0] += 1
            tally[1] += paid
            if ended:
                break
            if truncated:
                self.truncated.add(length)
        self.steps, self.longest = self.steps + length, max(self.longest, length)


class Table:
    """The core's table, under the wrappers' actions. A row is read only when it is asked for."""

    def __init__(self, world: World) -> None:
        self._rows, self._actions = world.core.P, world.core_actions or ()
        self._plain = only_watched(world.env)
        self._rewards: dict[float, float] | None = None

    @classmethod
    def of(cls, world: World) -> Table | None:
        """None if there is none, or the wrappers have other observations or unknown actions."""
        same_states = world.env.observation_space == world.core.observation_space
        return cls(world) if has_table(world.core) and same_states and world.core_actions else None

    def outcomes(self, key: Hashable, action: int) -> list[Outcome]:
        """The reward is the wrappers', or NaN if no walk has shown what they make of it."""
        rewards = self._rewards
        return [
            (share, after, paid if rewards is None else rewards.get(paid, math.nan), ended)
            for share, after, paid, ended in self._stated(key, action)
        ]

    def _stated(self, key: Hashable, action: int) -> list[Outcome]:
        entries = self._rows[key][self._actions[action]]
        return [(p, after, float(paid), bool(ended)) for p, after, paid, ended in entries if p]

    def borne_out_by(self, walk: Walk) -> bool:
        """Whether ``walk`` agrees with the table. It also shows what wrappers do to rewards."""
        rewards: dict[float, float] = {}
        samples = []
        for (key, action), seen in walk.seen.items():
            odds: dict[Arrival, float] = {}
            paid: dict[Arrival, set[float]] = {}
            try:
                for share, after, reward, ended in self._stated(key, action):
                    odds[after, ended] = odds.get((after, ended), 0) + share
                    paid.setdefault((after, ended), set()).add(reward)
            except (LookupError, TypeError, ValueError):  # another kind of table
                return False
            samples.append(({arrival: tally[0] for arrival, tally in seen.items()}, odds))
            for arrival, (count, total) in seen.items():
                if len(own := paid.get(arrival, ())) == 1:
                    earlier = rewards.setdefault(next(iter(own)), total / count)
                    if not math.isclose(earlier, total / count, abs_tol=1e-9):
                        return False
        unchanged = all(math.isclose(old, new, abs_tol=1e-9) for old, new in rewards.items())
        self._rewards = None if unchanged and self._plain else rewards
        return _fits(samples)


def has_table(core: Any) -> bool:
    return hasattr(getattr(core, "P", None), "__getitem__")


def stated_starts(world: World) -> dict[Hashable, float]:
    """The odds of each start, as the core states them; empty if it does not."""
    try:
        listed = Counter(map(world.sensing.key, getattr(world.core, "starts", ())))
        odds = np.asarray(getattr(world.core, "initial_state_distrib", ()), float)
    except (LookupError, TypeError, ValueError):  # the names mean something else here
        return {}
    if total := listed.total():
        return {key: count / total for key, count in listed.items()}
    return {int(state): float(odds[state] / odds.sum()) for state in np.flatnonzero(odds)}


def start_odds(world: World) -> tuple[dict[Hashable, float], bool]:
    """The odds of each start, and whether they are the stated ones; else resets have counted them.

    A tenth of the resets is enough to bear out the stated odds.
    """
    stated, counted = stated_starts(world), Counter[Hashable]()
    for done in range(RESETS):
        if done == RESETS // 10 and (len(counted) == 1 or _fits([(counted, stated)])):
            break
        counted[world.sensing.key(world.env.reset(seed=None if done else SEED)[0])] += 1
    if _fits([(counted, stated)]):
        return stated, True
    total = counted.total()
    return {key: count / total for key, count in counted.items()}, False


def _fits(samples: Iterable[tuple[Mapping[Any, float], Mapping[Any, float]]]) -> bool:
    """Whether the counts follow the odds: a chi-squared test, at about six standard deviations."""
    statistic, freedom = 0.0, 0
    for counts, odds in samples:
        if not counts.keys() <= odds.keys():
            return False
        if total := sum(counts.values()):
            expected = {outcome: total * p for outcome, p in odds.items() if total * p >= 3}
            statistic += sum((counts.get(o, 0) - own) ** 2 / own for o, own in expected.items())
            freedom += min(len(expected), len(odds) - 1)
    return statistic <= freedom + 6 * math.sqrt(2 * freedom) + 10
