"""What an environment really does, wrappers and all, for the judge.

A walk through it is the evidence. The core's own table of transitions gives exact odds where a
walk only estimates them, so it is used if, and only if, the walk bears it out.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice

from qlearn_bridge import LimitError

from ..learning.learner import MAX_STATES
from ..learning.memory import END, Memory
from ..worlds.grid import GridWorld
from ..worlds.transitions import CHECKING_STEPS, SEED, Steering, Table, Walk, start_odds
from ..worlds.world import World
from ..worlds.wrappers import only_watched

_MEASURING_STEPS = 400_000
_AT_RANDOM = 0.2
"""The share of a walk's steps that break the turns, which could else fall into a rhythm."""


@dataclass(frozen=True)
class Dynamics:
    """``keys`` are the observations of the states of ``memory``. ``exact`` ones are not sampled."""

    keys: list[Hashable]
    memory: Memory
    horizon: int | None
    exact: bool


def world_dynamics(world: World) -> Dynamics:
    walk, steer, plain = Walk(world), _in_turn(), only_watched(world.env)
    own = plain and type(world.core) is GridWorld
    for steps in [0] if own else [CHECKING_STEPS] * plain + [_MEASURING_STEPS]:
        walk.extend(steer, steps, world.max_steps)
        if tabled := _tabled(world, walk):
            break
    numbers, memory = tabled or _walked(world, walk)
    odds, stated = start_odds(world)
    memory.starts = Counter({numbers[key]: share for key, share in odds.items() if key in numbers})
    horizon = max(walk.truncated, default=world.time_limit)
    return Dynamics(list(numbers), memory, horizon, bool(tabled) and (stated or len(odds) == 1))


def _in_turn() -> Steering:
    """Takes each state's actions in turn, which covers a world faster than chance does."""
    visits, rng = Counter[Hashable](), random.Random(SEED)

    def steer(key: Hashable, legal: tuple[int, ...]) -> int:
        if rng.random() < _AT_RANDOM:
            return rng.choice(legal)
        visits[key] += 1
        return legal[visits[key] % len(legal)]

    return steer


def _tabled(world: World, walk: Walk) -> tuple[dict[Hashable, int], Memory] | None:
    """The states' numbers and transitions from the core's table, if the walk agrees with it."""
    if not (table := Table.of(world)) or not table.borne_out_by(walk):
        return None
    memory = Memory(len(world.moves))
    if next(islice(world.core.P, MAX_STATES, None), None) is not None:
        raise LimitError(f"{world.name} has over {MAX_STATES:,} states, too many to judge a policy")
    try:
        numbers = {key: number for number, key in enumerate(world.core.P)}
        for key in numbers:
            memory.add_state(world.everything)
            for action, tallies in enumerate(memory.seen[-1]):
                for share, after, reward, ended in table.outcomes(key, action):
                    if math.isnan(reward):
                        return None
                    _add(tallies, END if ended else numbers[after], share, share * reward)
    except (LookupError, TypeError, ValueError):  # another kind of table
        return None
    return numbers, memory


def _walked(world: World, walk: Walk) -> tuple[dict[Hashable, int], Memory]:
    memory = Memory(len(world.moves))
    numbers = {key: number for number, key in enumerate(walk.legal)}
    for legal in walk.legal.values():
        memory.add_state(legal)
    for (key, action), arrivals in walk.seen.items():
        for (after, ended), tally in arrivals.items():
            _add(memory.seen[numbers[key]][action], END if ended else numbers[after], *tally)
    return numbers, memory


def _add(tallies: dict[int, list[float]], successor: int, count: float, reward: float) -> None:
    tally = tallies.setdefault(successor, [0, 0.0])
    tally[0] += count
    tally[1] += reward
