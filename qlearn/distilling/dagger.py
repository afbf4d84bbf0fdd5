"""DAgger: roll a student out, and ask the teacher about the states that it reached.

As in VIPER, states are drawn for the next student by what a mistake there costs.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..extraction.facts import best_by_q
from ..worlds.episodes import Actor
from ..worlds.sensing import State
from ..worlds.world import World
from . import settings
from .teachers import Teacher

_UNSCORED = -1e300


@dataclass(frozen=True)
class Dataset:
    """States, the teacher's score for each action there, and the actions that were chosen."""

    states: list[State]
    scores: NDArray[np.float64]
    """-inf where an action is not legal, and ``_UNSCORED`` where the teacher rules it out."""
    chosen: list[Any]

    @property
    def fidelity(self) -> float:
        return float(best_by_q(self.scores)[np.arange(len(self.chosen)), self.chosen].mean())


class Visit(NamedTuple):
    key: Hashable
    legal: tuple[int, ...]
    chosen: Any
    answer: Any
    """The teacher's. For a teacher that is asked later, the observation stands in for it."""


class Recorder:
    """Acts as ``student`` does, or else as the teacher, and remembers where it was."""

    def __init__(self, world: World, teacher: Teacher, student: Actor | None = None) -> None:
        self._world, self._teacher, self._student = world, teacher, student
        self._later = student is not None and teacher.batched
        self.visits: list[Visit] = []

    def __call__(self, observation: Any, legal: tuple[int, ...]) -> Any:
        teacher, student = self._teacher, self._student
        kept = copy.deepcopy(observation) if self._later else teacher.answer(observation, legal)
        action = teacher.pick(kept, legal) if student is None else student(observation, legal)
        self.visits.append(Visit(self._world.sensing.key(observation), legal, action, kept))
        return action

    def dataset(self, rng: np.random.Generator, most: int) -> Dataset:
        """What the teacher says of up to ``most`` of the states."""
        asked = [self.visits[i] for i in rng.permutation(len(self.visits))[:most]]
        keys, legal, chosen, kept = zip(*asked, strict=True)
        values = self._teacher.values(self._teacher.ask(kept) if self._later else np.array(kept))
        allowed = np.full(values.shape, self._world.continuous)
        for row, actions in enumerate(legal):
            allowed[row, list(actions)] = True
        scores = np.where(allowed, np.maximum(values, _UNSCORED), -np.inf)
        return Dataset(list(map(self._world.sensing.state, keys)), scores, list(chosen))


def draw_sample(
    datasets: Sequence[Dataset], rng: np.random.Generator, tie: float
) -> tuple[list[State], NDArray[np.bool_]]:
    """States to fit a student to, and their right actions: those within ``tie`` of the best."""
    states = [state for dataset in datasets for state in dataset.states]
    scores = np.concatenate([dataset.scores for dataset in datasets])
    known = np.where(scores > _UNSCORED, scores, np.nan)
    cost = np.nan_to_num(np.fmax.reduce(known, axis=1) - np.fmin.reduce(known, axis=1))
    if np.ptp(cost):
        share = cost + settings.EVEN_SHARE * cost.mean()
        rows = rng.choice(len(states), settings.SAMPLE, p=share / share.sum())
    else:
        rows = rng.permutation(len(states))[: settings.SAMPLE]
    distinct = {state: row for row, state in enumerate(states)}
    if len(distinct) <= settings.SAMPLE // 2:
        rows = np.concatenate([rows, list(distinct.values())])
    return [states[row] for row in rows], best_by_q(scores[rows], tie or None)
