"""DAgger: roll a student out, and ask the teacher about the states that it reached.

As in VIPER, states are drawn for the next student by what a mistake there costs.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..extraction.facts import best_by_q
from ..worlds.sensing import State
from ..worlds.world import Actor, World
from . import tuning
from .teachers import Teacher


@dataclass(frozen=True)
class Dataset:
    """States, the teacher's best actions in each, and what a mistake there costs."""

    states: list[State]
    best: NDArray[np.bool_]
    cost: NDArray[np.float64]
    chosen: list[Any]


class Recorder:
    """Acts as ``student`` does, or else as the teacher, and remembers where it was."""

    def __init__(self, world: World, teacher: Teacher, student: Actor | None = None) -> None:
        self._world, self._teacher, self._student = world, teacher, student
        self._later = student is not None and teacher.batched
        self.visits: list[tuple[Hashable, tuple[int, ...], Any, Any]] = []
        """The state's key, the legal actions, the chosen one, and the teacher's answer. For a
        teacher that is asked later, the observation stands in for that."""

    def __call__(self, observation: Any, legal: tuple[int, ...]) -> Any:
        teacher, student = self._teacher, self._student
        kept = copy.deepcopy(observation) if self._later else teacher.ask([observation])[0]
        action = teacher.pick(kept, legal) if student is None else student(observation, legal)
        self.visits.append((self._world.sensing.key(observation), legal, action, kept))
        return action

    def dataset(self, rng: np.random.Generator, most: int) -> Dataset:
        """What the teacher says of up to ``most`` of the states."""
        asked = [self.visits[i] for i in rng.permutation(len(self.visits))[:most]]
        keys, legal, chosen, kept = zip(*asked, strict=True)
        values = self._teacher.values(self._teacher.ask(kept) if self._later else np.array(kept))
        allowed = np.full(values.shape, self._world.continuous)
        for row, own in enumerate(legal):
            allowed[row, list(own)] = True
        values = np.maximum(values, -1e300)
        known = np.where(allowed & (values > -1e300), values, np.nan)
        cost = np.nan_to_num(np.fmax.reduce(known, axis=1) - np.fmin.reduce(known, axis=1))
        states = list(map(self._world.sensing.state, keys))
        return Dataset(states, best_by_q(np.where(allowed, values, -np.inf)), cost, list(chosen))


def draw_sample(
    datasets: Sequence[Dataset], rng: np.random.Generator
) -> tuple[list[State], NDArray[np.bool_]]:
    """States to fit a student to, and their right actions."""
    states = [state for dataset in datasets for state in dataset.states]
    best = np.concatenate([dataset.best for dataset in datasets])
    cost = np.concatenate([dataset.cost for dataset in datasets])
    if np.ptp(cost):
        share = cost + tuning.EVEN_SHARE * cost.mean()
        rows = rng.choice(len(states), tuning.SAMPLE, p=share / share.sum())
    else:
        rows = rng.permutation(len(states))[: tuning.SAMPLE]
    distinct = {state: row for row, state in enumerate(states)}
    if len(distinct) <= tuning.SAMPLE // 2:
        rows = np.concatenate([rows, list(distinct.values())])
    return [states[row] for row in rows], best[rows]
