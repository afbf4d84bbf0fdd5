"""Where episodes are played: within a budget of steps, and on several cores.

An episode depends only on its student and its seed, so no result depends on who plays it.
"""

from __future__ import annotations

import sys
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import joblib
from propcache import cached_property

from qlearn_bridge import InputError

from ..knowledge.values import Value
from ..worlds.episodes import Actor
from ..worlds.interrupts import interruptibly
from ..worlds.making import EnvLike
from ..worlds.rollouts import Returns
from ..worlds.world import World
from . import settings
from .student import Student
from .vectors import Factory, Members

_Episode = tuple[float, int, bool]
"""Its return, its steps, and whether it ended."""


class OutOfSteps(Exception):
    """The budget ended in the middle of an episode."""

    def __init__(self, so_far: Returns) -> None:
        self.so_far = so_far


@dataclass
class _Worlds:
    """A world for each source, made when its turn first comes."""

    sources: Sequence[EnvLike]
    max_steps: int | None
    levels: tuple[Value, ...] = ()
    sensors: Sequence[str] | None = None
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    made: dict[int, World] = field(default_factory=dict)

    def of(self, seed: int) -> World:
        if (turn := seed % len(self.sources)) not in self.made:
            self.made[turn] = world = World(self.sources[turn], self.max_steps, self.levels)
            if self.sensors is not None:
                world.sensing = world.sensing.named(self.sensors)
        return self.made[turn]


class Arena:
    """``spent`` never passes ``allowed``. Both count the steps of the episodes asked for."""

    def __init__(self, members: Members, max_steps: int | None, jobs: int) -> None:
        if not isinstance(jobs, int) or isinstance(jobs, bool) or not jobs:
            raise InputError(f"jobs must be a number of processes, or -1 for all, not {jobs!r}")
        self._worlds = _Worlds(members.sources, max_steps)
        self.world = self._worlds.of(0)
        self.allowed = sys.maxsize
        self._elsewhere = 0
        self._jobs, self._seconds = joblib.effective_n_jobs(jobs), 0.0

    @property
    def spent(self) -> int:
        return self._elsewhere + sum(world.played for world in self._worlds.made.values())

    @property
    def left(self) -> int:
        return self.allowed - self.spent

    @contextmanager
    def within(self, steps: float) -> Iterator[None]:
        """Meanwhile, only so many more ``steps`` are allowed."""
        allowed, self.allowed = self.allowed, self.spent + int(steps)
        try:
            yield
        finally:
            self.allowed = allowed

    def name_sensors(self, names: Sequence[str]) -> None:
        self._worlds.sensors, self.world.sensing = names, self.world.sensing.named(names)

    def use_levels(self, levels: Iterable[Value]) -> None:
        self._worlds.levels = tuple(levels)
        for world in self._worlds.made.values():
            world.use_levels(self._worlds.levels)

    def score(self, act: Actor, seeds: Iterable[int]) -> Returns:
        """The returns as :func:`qlearn.evaluate` finds them."""
        return self._episodes(act, seeds, None)

    def play(self, act: Actor, seeds: Iterable[int], most: int = sys.maxsize) -> Returns:
        """As :meth:`score`, but cut at ``most`` steps, or where no episode went on to end."""
        return self._episodes(act, seeds, min(most, self._limit))

    def race(self, students: Sequence[Student], seeds: Sequence[int]) -> list[Returns]:
        """:meth:`play` for each student, on all cores once that is worth their start."""
        affordable = len(students) * len(seeds) * self._limit <= self.left
        if not (affordable and self._seconds > settings.SECONDS_ALONE and self._recipe):
            started = time.perf_counter()
            found = [self.play(student.chooser(self.world), seeds) for student in students]
            self._seconds += time.perf_counter() - started
            return found
        pairs = [(student, seed) for student in students for seed in seeds]
        share = -(-len(pairs) // (settings.TASKS_PER_JOB * self._jobs))
        done = joblib.Parallel(self._jobs, batch_size=1, max_nbytes=None)(
            joblib.delayed(_play)(self._recipe, pairs[start : start + share], self._limit)
            for start in range(0, len(pairs), share)
        )
        episodes = [episode for task in done for episode in task]
        self._elsewhere += sum(steps for _, steps, _ in episodes)
        return [_returns(episodes[i : i + len(seeds)]) for i in range(0, len(pairs), len(seeds))]

    @cached_property
    def _limit(self) -> int:
        return max(world.usual_limit for world in self._worlds.made.values())

    @cached_property
    def _recipe(self) -> _Worlds | None:
        """What other processes make their worlds from, if they can.

        An environment object is never copied: it may hold a device, or count what it sees.
        """
        worlds = self._worlds
        if self._jobs == 1 or any(isinstance(source, gym.Env) for source in worlds.sources):
            return None
        recipe = _Worlds(
            list(map(_by_spec, worlds.sources)), worlds.max_steps, worlds.levels, worlds.sensors
        )
        try:
            if not all(each.is_genuine() for each in worlds.sources if isinstance(each, Factory)):
                return None
            joblib.Parallel(self._jobs)([joblib.delayed(_try_making)(recipe)])
        except Exception:  # it is the user's code, and may work in their process alone
            return None
        return recipe

    def _episodes(self, act: Actor, seeds: Iterable[int], limit: int | None) -> Returns:
        episodes = []
        for seed in interruptibly(seeds):
            episodes.append(self._episode(act, seed, limit))
        return _returns(episodes)

    def _episode(self, act: Actor, seed: int, limit: int | None) -> _Episode:
        world, left = self._worlds.of(seed), self.left
        if limit is None:
            rewards, ended = world.play_for_score(act, seed, left)
        else:
            rewards, ended = world.play(act, seed, min(limit, left))
        if not ended and not self.left and left < (limit or world.usual_limit):
            raise OutOfSteps(_returns([(sum(rewards), len(rewards), False)]))
        return sum(rewards), len(rewards), ended


def _by_spec(source: EnvLike) -> EnvLike:
    """An id that the user registered is unknown to other processes, so its entry goes along."""
    if isinstance(source, str) and (spec := gym.registry.get(source)):
        return lambda: gym.make(spec)
    return source


def _returns(episodes: Sequence[_Episode]) -> Returns:
    cuts = [steps for _, steps, ended in episodes if not ended]
    return Returns(tuple(total for total, _, _ in episodes), len(cuts), max(cuts, default=0))


_latest: dict[str, _Worlds] = {}
"""In a worker: the worlds of the run that it last served."""


def _kept(recipe: _Worlds) -> _Worlds:
    if recipe.name not in _latest:
        _latest.clear()
    return _latest.setdefault(recipe.name, recipe)


def _try_making(recipe: _Worlds) -> None:
    _kept(recipe).of(0)


def _play(recipe: _Worlds, pairs: Sequence[tuple[Student, int]], limit: int) -> list[_Episode]:
    worlds, episodes = _kept(recipe), []
    choosers: dict[int, Any] = {}
    for student, seed in pairs:
        if id(student) not in choosers:
            choosers[id(student)] = student.chooser(worlds.of(0))
        rewards, ended = worlds.of(seed).play(choosers[id(student)], seed, limit)
        episodes.append((sum(rewards), len(rewards), ended))
    return episodes
