"""What an environment really does, wrappers and all, for the judge.

A walk through it is the evidence. The core's own table of transitions gives exact odds where a
walk only estimates them, so it is used if, and only if, the walk bears it out.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..learning.learner import Agent, Learner, Settings
from ..learning.memory import END, Memory
from ..worlds.grid import GridWorld
from ..worlds.world import World
from ..worlds.wrappers import only_watched

_CHECKING_STEPS = 30_000
"""Enough to catch an option of the core that its table leaves out, such as a fickle passenger."""
_MEASURING_STEPS = 400_000
_RESETS = 20_000


@dataclass(frozen=True)
class Dynamics:
    """``keys`` are the observations of the states of ``memory``. ``exact`` ones are not sampled."""

    keys: list[Hashable]
    memory: Memory
    horizon: int
    exact: bool


class _RoundRobin(Agent):
    """Takes each state's actions in turn, which covers a world faster than chance does."""

    def __init__(self, learner: Learner) -> None:
        super().__init__(learner)
        self._visits: Counter[int] = Counter()

    def choose(self, state: int, legal: tuple[int, ...]) -> int:
        self._visits[state] += 1
        return legal[self._visits[state] % len(legal)]


def world_dynamics(world: World) -> Dynamics:
    walker, truncated = Learner(world, Settings(epsilon=0.2), seed=2**30), set[int]()
    walker.agent = _RoundRobin(walker)
    plain = only_watched(world.env)
    own = plain and type(world.core) is GridWorld
    for steps in [0] if own else [_CHECKING_STEPS] * plain + [_MEASURING_STEPS]:
        while walker.steps < steps:
            cut, episode = walker.cut_episodes, walker.episode()
            if not episode.terminated and walker.cut_episodes == cut:
                truncated.add(len(episode.pairs))
        if (table := _borne_out(world, walker, plain)) is not None:
            break
    keys, memory = (walker.keys, walker.memory) if table is None else (list(world.core.P), table)
    numbers = {key: number for number, key in enumerate(keys)}
    stated = _stated_starts(world.core)
    counted = Counter() if own else _counted_starts(world, stated)
    exact = bool(stated) and _fits([(counted, stated)])
    odds: Mapping[Any, Any] = stated if exact else counted
    memory.starts = Counter({numbers[key]: share for key, share in odds.items() if key in numbers})
    horizon = max(truncated, default=world.time_limit or max(1000, len(keys)))
    return Dynamics(keys, memory, horizon, table is not None and (exact or len(odds) == 1))


def _borne_out(world: World, walker: Learner, plain: bool) -> Memory | None:
    """The core's table, under the wrappers' actions and rewards, if the walk agrees with it."""
    core, actions = world.core, world.core_actions
    same_states = world.env.observation_space == core.observation_space
    try:
        rows = {key: [_outcomes(core.P[key][a]) for a in actions or ()] for key in core.P}
    except (AttributeError, LookupError, TypeError, ValueError):  # no table, or another kind
        return None
    if not actions or not same_states or not rows.keys() >= set(walker.keys):
        return None
    rewards: dict[float, float] = {}
    samples = []
    for key, seen in zip(walker.keys, walker.memory.seen, strict=True):
        for stated, tallies in zip(rows[key], seen, strict=True):
            met = {None if after == END else walker.keys[after]: t for after, t in tallies.items()}
            samples.append(
                ({k: t[0] for k, t in met.items()}, {k: o[0] for k, o in stated.items()})
            )
            for after in met.keys() & stated.keys():
                (count, total), (_, paid) = met[after], stated[after]
                if len(paid) == 1 and not math.isclose(
                    rewards.setdefault(next(iter(paid)), total / count), total / count, abs_tol=1e-9
                ):
                    return None
    stated_rewards = {
        r for row in rows.values() for own in row for _, paid in own.values() for r in paid
    }
    if all(math.isclose(old, new, abs_tol=1e-9) for old, new in rewards.items()) and plain:
        rewards = {reward: reward for reward in stated_rewards}
    if not _fits(samples) or not rewards.keys() >= stated_rewards:
        return None
    memory, numbers = Memory(len(actions)), {None: END} | {k: n for n, k in enumerate(rows)}
    for row in rows.values():
        memory.add_state(world.everything)
        for outcomes, stated in zip(memory.seen[-1], row, strict=True):
            for after, (share, paid) in stated.items():
                outcomes[numbers[after]] = [share, sum(p * rewards[r] for r, p in paid.items())]
    return memory


def _outcomes(entries: Iterable[Any]) -> dict[Any, tuple[float, dict[float, float]]]:
    """For each successor, None for an end: its probability, and that of each reward with it."""
    paid: dict[Any, dict[float, float]] = {}
    for share, successor, reward, terminated in entries:
        if share:
            own = paid.setdefault(None if terminated else successor, {})
            own[float(reward)] = own.get(float(reward), 0) + share
    return {successor: (sum(own.values()), own) for successor, own in paid.items()}


def _stated_starts(core: Any) -> dict[Hashable, float]:
    if isinstance(core, GridWorld):
        return dict.fromkeys(core.starts, 1 / len(core.starts))
    odds = np.asarray(getattr(core, "initial_state_distrib", ()), float)
    return {int(state): float(odds[state] / odds.sum()) for state in np.flatnonzero(odds)}


def _counted_starts(world: World, stated: Mapping[Hashable, float]) -> Counter[Hashable]:
    """A tenth of the resets is enough to bear out the stated odds."""
    counted: Counter[Hashable] = Counter()
    for done in range(_RESETS):
        if done == _RESETS // 10 and (len(counted) == 1 or _fits([(counted, stated)])):
            break
        counted[world.sensing.key(world.env.reset()[0])] += 1
    return counted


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
