"""Transitions from stepping copies of an environment that has no chance.

A copy holds the attributes of the core and of each wrapper. Two situations are the same only if
their copies are, so what the observation hides, such as a key or a counter, is told apart.
"""

from __future__ import annotations

import hashlib
import io
import pickle
import random
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import gymnasium as gym

from qlearn_bridge import LimitError

from ..worlds.grid import GridWorld
from ..worlds.sensing import State
from ..worlds.transitions import RESETS, SEED
from ..worlds.world import MAX_STEPS, World, check_reward
from ..worlds.wrappers import only_watches, wrappers
from .choices import Choices
from .closed_loop import ClosedLoop, Stop, Unknown
from .draws import GENERATORS, Draws
from .starts import SAMPLED, Starts

_MAX_BYTES = 1 << 32
"""Of all copies together, which bounds the time; only those not yet stepped are kept."""
_MAX_KEPT_BYTES = 1 << 29
_RESETS_PER_START = 20
"""Then an equally likely start is missed once in 500 million times."""
_REPLAYED_STEPS = 3000
_FIXED = (
    *GENERATORS,
    *(type, FunctionType, BuiltinFunctionType, ModuleType),
    *(gym.Space, gym.envs.registration.EnvSpec),
)
"""What copies share: it is no part of a situation, or is watched apart, as generators are."""


class _Copier:
    """Copies are put back into the environment itself, so closures over it stay right."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        core, layers = env.unwrapped, list(wrappers(env))
        counting = [
            w for w in layers if isinstance(w, gym.wrappers.TimeLimit) or not only_watches(w)
        ]
        self._layers: list[Any] = [*counting, core]
        maps = [core.cells, core.rows] if isinstance(core, GridWorld) else []
        stated = [getattr(core, name) for name in ("P", "starts") if hasattr(core, name)]
        self._shared: dict[int, Any] = {id(own): own for own in (*layers, core, *maps, *stated)}
        self._fixed: dict[type, bool] = {}

    def _reference(self, item: object) -> int | None:
        if (fixed := self._fixed.get(kind := type(item))) is None:
            fixed = self._fixed[kind] = issubclass(kind, _FIXED)
        if fixed:
            self._shared[id(item)] = item
        return id(item) if id(item) in self._shared else None

    def copy(self) -> bytes:
        pickler = pickle.Pickler(file := io.BytesIO())
        pickler.persistent_id = self._reference  # type: ignore[method-assign]
        try:
            pickler.dump([vars(layer) for layer in self._layers])
        except Exception as error:  # it is the user's object
            raise Unknown(f"it cannot be copied ({error})") from None
        return file.getvalue()

    def put_back(self, copy: bytes) -> None:
        unpickler = pickle.Unpickler(io.BytesIO(copy))
        unpickler.persistent_load = self._shared.__getitem__  # type: ignore[method-assign]
        for layer, attributes in zip(self._layers, unpickler.load(), strict=True):
            layer.__dict__ = attributes

    @contextmanager
    def borrowing(self) -> Iterator[None]:
        """Afterwards the environment has its own objects again, to which others may refer."""
        own = [vars(layer) for layer in self._layers]
        try:
            yield
        finally:
            for layer, attributes in zip(self._layers, own, strict=True):
                layer.__dict__ = attributes


@dataclass(slots=True, unsafe_hash=True)
class _Situation:
    digest: bytes
    key: Hashable
    legal: tuple[int, ...]
    copy: bytes = field(default=b"", compare=False)


class Copies:
    def __init__(self, world: World, choices: Choices, starts: Starts, limit: int | None) -> None:
        if not starts.complete:
            raise Unknown(SAMPLED)
        if len(starts.odds) * _RESETS_PER_START > 10 * RESETS:
            raise Unknown("it has too many starts to meet each by resetting")
        self._world, self._choices, self._odds, self.limit = world, choices, starts.odds, limit
        self._copier = _Copier(world.env)
        self.starts: Mapping[_Situation, float] = {}
        self.checked = "stepping copies of it"
        self.doubt: str | None = None
        self._steps = self._bytes = self._kept = 0
        self._variants = Counter[Hashable]()
        self._met: set[bytes] = set()
        self._open = _Situation(b"", None, ())

    def closed_loop(self) -> ClosedLoop:
        self._world.env.reset(seed=SEED)
        with self._copier.borrowing():
            self._meet_starts()
            self._draws = Draws()
            loop = ClosedLoop(self, self._choices)
            self._check_no_draws()
        self._replay(loop)
        return loop

    def _meet_starts(self) -> None:
        before, met = self._copier.copy(), dict[Hashable, _Situation]()
        for done in range(_RESETS_PER_START * max(len(self._odds), 100)):
            if len(met) == len(self._odds) and done >= 10 * _RESETS_PER_START:
                break
            self._copier.put_back(before)
            start = self._situation(*self._world.env.reset())
            if start.key not in self._odds or met.setdefault(start.key, start) != start:
                raise Unknown("its starts differ in ways that the observations do not show")
        if len(met) < len(self._odds):
            raise Unknown("resetting it did not give all the starts that it states")
        self.starts = {met[key]: share for key, share in self._odds.items()}

    def _situation(self, observation: Any, info: dict[str, Any]) -> _Situation:
        key, legal = self._world.sensing.key(observation), self._world.legal(observation, info)
        digest = hashlib.blake2b(copy := self._copier.copy(), digest_size=16).digest()
        self._bytes += len(copy)
        if digest not in self._met:
            self._met.add(digest)
            self._kept += len(copy)
            self._variants[key] += 1
        if self._variants[key] > MAX_STEPS:
            raise Unknown("what it keeps besides its observations never repeats")
        if self._bytes > _MAX_BYTES or self._kept > _MAX_KEPT_BYTES:
            raise LimitError(
                f"copies of {self._world.name} are too large to verify it, at {len(copy):,} bytes "
                "each; give it a table of transitions"
            )
        return _Situation(digest, key, legal, copy)

    def _check_no_draws(self) -> None:
        if self._draws.happened():
            raise Unknown("its steps draw random numbers")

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
        self._copier.put_back(situation.copy)
        observation, reward, stop, info = self._step(action)
        self._steps += 1
        if self._steps.bit_count() == 1:  # ever more seldom, as a look takes long
            self._check_no_draws()
        if stop:
            return [(1.0, _Situation(b"", self._world.sensing.key(observation), ()), reward, stop)]
        return [(1.0, self._situation(observation, info), reward, stop)]

    def _step(self, action: int) -> tuple[Any, float, Stop, dict[str, Any]]:
        observation, reward, ended, cut, info = self._world.env.step(self._world.moves[action])
        check_reward(paid := float(reward))
        return observation, paid, "end" if ended else "cut" if cut else None, info

    def _replay(self, loop: ClosedLoop) -> None:
        """The environment itself must do as its copies did; it may keep something outside them."""
        key_of, rng, steps = self._world.sensing.key, random.Random(SEED), 0
        numbers = {start.key: number for number, start in enumerate(self.starts)}
        while steps < _REPLAYED_STEPS:
            number, steps = numbers.get(key_of(self._world.env.reset()[0])), steps + 1
            for _ in range(self.limit or len(loop.states) + _REPLAYED_STEPS // 2):
                if number is None or not (choices := loop.choices_in(number)):
                    break
                choice, steps = rng.choice(choices), steps + 1
                observation, reward, stop, _ = self._step(loop.actions[choice])
                number = loop.successors[choice]
                state = self._world.state(observation)
                stopped = loop.stops[number]
                if (state, reward, stop == "end") != (
                    loop.states[number],
                    loop.rewards[choice],
                    stopped == "end",
                ) or (stop and not stopped):
                    number = None
            if number is None:
                raise Unknown("it does not always do as its copies did")
