"""An environment as its own stated model, on the user's word that it is deterministic.

The word is that ``copy.deepcopy`` copies all that decides what it does; that no random number,
seed or earlier episode decides anything; and so that it has one start, or one for each that it
lists. Two states are the same if their pickles are, random generators aside.
"""

from __future__ import annotations

import copy
import hashlib
import io
import pickle
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from types import FunctionType
from typing import Any

import gymnasium as gym
import numpy as np

from qlearn_bridge import InputError

from ..knowledge.values import listing
from .episodes import Episode
from .masks import Legal
from .sensing import State
from .stated import NoModelError, Outcome, Stop
from .transitions import replaced_method, stated_starts, without_watchers
from .world import MAX_STEPS, World
from .wrappers import Env, wrappers

_MAX_BYTES = 1 << 30
"""Of all copies together."""
_COMPARED_SEEDS = 20
"""The starts of so many seeds are compared inside; those of others only by what they show."""
_TRIES_PER_START = 30
"""A listed start is given up after so many times the resets that it should take."""
_GENERATORS = np.random.Generator, np.random.RandomState, random.Random


@dataclass(slots=True, unsafe_hash=True)
class _Snapshot:
    digest: bytes
    key: Hashable = field(compare=False)
    legal: Legal = field(compare=False)
    env: Any = field(compare=False)


class Copies:
    """``limit`` is a time limit that was taken out of the copies, so that it hides no state."""

    def __init__(self, world: World) -> None:
        self._world = world
        if method := replaced_method(world.env):
            raise self._uncopiable(f"its {method} has been replaced; use a wrapper for that")
        if isinstance(world.core, gym.utils.EzPickle):
            raise self._uncopiable("EzPickle makes a new environment in place of a copy")
        self._code: dict[int, object] = {}
        self._bytes, self._met, self._variants = 0, set[bytes](), Counter[Hashable]()
        self._fresh = self._copy(world.env)
        self.limit = _lift_time_limits(self._fresh)
        self.starts = self._starts()
        self._open = _Snapshot(b"", None, (), None)

    def sensed(self, state: _Snapshot) -> State:
        return self._world.sensing.state(state.key)

    def legal(self, state: _Snapshot) -> Legal:
        return state.legal

    def outcomes(self, state: _Snapshot, action: int) -> Sequence[Outcome]:
        if state is not self._open:  # its actions have been tried, so its copy can go
            self._open.env, self._open = None, state
        twin = self._world.with_env(self._copy(state.env))
        step = next(Episode(twin, None, state.legal).steps(lambda *_: action, 1))
        _, reward, observation, legal, terminated, truncated = step
        stop: Stop = "end" if terminated else "cut" if truncated else None
        if stop:
            key = self._world.sensing.key(observation)
            after = _Snapshot(repr(key).encode(), key, (), None)
        else:
            after = self._snapshot(twin.env, observation, legal)
        return [(1.0, after, reward, stop)]

    def _starts(self) -> dict[_Snapshot, float]:
        listed = stated_starts(self._world)
        listed = listed if len(listed) > 1 else {}
        found: dict[Hashable, _Snapshot] = {}
        for seed in [*range(_COMPARED_SEEDS), *self._seeds_for(listed)]:
            twin = self._world.with_env(self._copy(self._fresh))
            episode = twin.reset(seed)
            twin.core.np_random = twin.core.np_random  # which forgets the seed
            start = self._snapshot(twin.env, episode.observation, episode.legal)
            first = found.setdefault(start.key if listed else None, start)
            if start != first:
                raise not_deterministic(self._world, self._difference(first, start))
        if listed and found.keys() != listed.keys():
            raise not_deterministic(self._world, "its resets do not give the starts that it lists")
        return {start: listed.get(key, 1.0) for key, start in found.items()}

    def _seeds_for(self, listed: dict[Hashable, float]) -> list[int]:
        """A seed for each listed start that resets come upon."""
        seeds: dict[Hashable, int] = {}
        rarest = max(min(listed.values(), default=1), 1 / (len(listed) + MAX_STEPS))
        for seed in range(round(_TRIES_PER_START / rarest)):
            if len(seeds) >= len(listed):
                break
            seeds.setdefault(self._world.sensing.key(self._world.reset(seed).observation), seed)
        return list(seeds.values())

    def _difference(self, first: _Snapshot, second: _Snapshot) -> str:
        if first.key != second.key:
            return "its resets differ by seed, and it does not list its starts in `starts`"
        one, other = _attributes(first.env), _attributes(second.env)
        names = [n for n in one | other if self._pickled(one.get(n)) != self._pickled(other.get(n))]
        return f"after a reset, its {listing(names) or 'state'} differs by seed"

    def _snapshot(self, env: Env, observation: Any, legal: Legal) -> _Snapshot:
        key = self._world.sensing.key(observation)
        pickled = self._pickled((env, repr((key, legal))))
        digest = hashlib.blake2b(pickled, digest_size=16).digest()
        if digest not in self._met:
            self._met.add(digest)
            self._count(key, len(pickled))
        return _Snapshot(digest, key, legal, env)

    def _count(self, key: Hashable, size: int) -> None:
        self._bytes += size
        self._variants[key] += 1
        if self._bytes > _MAX_BYTES:
            raise NoModelError(f"its copies, of {size:,} bytes each, take over {_MAX_BYTES:,}")
        if self._variants[key] > MAX_STEPS:
            raise NoModelError(
                f"over {MAX_STEPS:,} of its states look alike, as when it counts its steps"
            )

    def _copy(self, env: Env) -> Env:
        try:
            return copy.deepcopy(env)
        except Exception as error:  # it may run the user's code
            raise self._uncopiable(str(error)) from error

    def _pickled(self, value: object) -> bytes:
        try:
            _StatePickler(file := io.BytesIO(), self._code).dump(value)
        except Exception as error:
            raise self._uncopiable(str(error)) from error
        return file.getvalue()

    def _uncopiable(self, cause: str) -> InputError:
        name = self._world.name
        return InputError(f"{name} is said to be deterministic, but cannot be copied: {cause}")


def not_deterministic(world: World, sign: str) -> InputError:
    return InputError(f"{world.name} is said to be deterministic, but {sign}")


class _StatePickler(pickle.Pickler):
    """Copies share their functions and classes, so an address names one, even a lambda."""

    def __init__(self, file: io.BytesIO, code: dict[int, object]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._code = code

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _GENERATORS):
            return int, ()
        if isinstance(value, FunctionType | type) and value is not int:
            self._code[id(value)] = value  # kept alive, so that no other gets its address
            return int, (id(value),)
        return NotImplemented


def _attributes(env: Env) -> dict[str, Any]:
    layers = *wrappers(env), env.unwrapped
    return {name: v for layer in layers for name, v in vars(layer).items() if name != "env"}


def _lift_time_limits(env: Env) -> int | None:
    """Take out the limits that no wrapper above them can see, and give the least."""
    limits = []
    for layer in takewhile(_passes_steps_on, wrappers(env)):
        layer.env, limit = without_watchers(layer.env)
        limits.append(limit)
    return min(filter(None, limits), default=None)


def _passes_steps_on(layer: gym.Wrapper[Any, Any, Any, Any]) -> bool:
    """Whether it takes one step for each, and hands on how that ended without a look."""
    plain = gym.ActionWrapper, gym.ObservationWrapper, gym.RewardWrapper, gym.Wrapper
    return type(layer).step in [kind.step for kind in plain]
