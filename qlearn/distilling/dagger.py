"""The smallest student that keeps a teacher's return.

Each size gets a few rounds of DAgger: fit, roll the student out, and ask the teacher about
the states that the student reached. As in VIPER, states are drawn by what a mistake costs.
Agreeing with the teacher is not the aim, so the best student of a size that falls short has its
thresholds moved at random, for as long as that raises its return.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge.engine import Progress

from ..extraction.facts import best_by_q
from ..worlds.rollouts import Returns, roll_out
from ..worlds.sensing import State
from ..worlds.world import Chooser, World
from . import tuning
from .teachers import Teacher

Model = TypeVar("Model")


@dataclass(frozen=True)
class Student(Generic[Model]):
    model: Model
    choose: Chooser
    rules: int
    terms: int
    vary: Callable[[np.random.Generator], Student[Model] | None]
    """The same student with one threshold moved; None if it has none."""


Fit = Callable[[list[State], NDArray[np.bool_], int, int], Student[Model]]
"""From states, their right actions, a size and a round to a student."""


@dataclass(frozen=True)
class Trial(Generic[Model]):
    student: Student[Model]
    returns: Returns
    passed: bool


@dataclass(frozen=True)
class Dataset:
    """States, the teacher's best actions in each, and what a mistake there costs."""

    states: list[State]
    best: NDArray[np.bool_]
    cost: NDArray[np.float64]
    chosen: list[int]


class Dagger:
    def __init__(self, world: World, teacher: Teacher, seed: int) -> None:
        self.world, self.teacher = world, teacher
        self.rng = np.random.default_rng(seed)
        fewest, most = tuning.CHECKING_EPISODES
        self.check_seeds = self._seeds(most)
        returns, first = self.collect(
            teacher.choose, self.check_seeds[: tuning.FIRST_EPISODES], tuning.SAMPLE
        )
        count = int(
            np.clip(tuning.FIRST_EPISODES * tuning.CHECKING_STEPS / self._steps, fewest, most)
        )
        if not returns.margin and 10 * len(set(first.states)) < len(first.states):
            count = tuning.REPEATED_EPISODES
        self.check_seeds = self.check_seeds[:count]
        rest, more = self.collect(
            teacher.choose, self.check_seeds[tuning.FIRST_EPISODES :], tuning.SAMPLE
        )
        self.teacher_returns = returns + rest
        self._aggregate = [first, more]

    def target(self, tolerance: float) -> float:
        """The teacher's return, less the share ``tolerance`` and its standard error."""
        own = self.teacher_returns
        return own.mean - tolerance * abs(own.mean) - own.margin / 2

    def _seeds(self, count: int) -> list[int]:
        return self.rng.integers(2**29, size=count).tolist()  # type: ignore[no-any-return]

    def collect(self, choose: Chooser, seeds: Iterable[int], most: int) -> tuple[Returns, Dataset]:
        """Roll out, and ask the teacher about up to ``most`` of the states reached."""
        visits: list[tuple[Any, tuple[int, ...], int]] = []

        def recorded(observation: Any, legal: tuple[int, ...]) -> int:
            kept = (
                observation.copy()
                if type(observation) is np.ndarray
                else copy.deepcopy(observation)
            )
            visits.append((kept, legal, action := choose(observation, legal)))
            return action

        returns = roll_out(self.world, recorded, seeds)
        self._steps = len(visits)
        asked = [visits[i] for i in self.rng.permutation(len(visits))[:most]]
        values = self.teacher.values([observation for observation, _, _ in asked])
        allowed = np.zeros(values.shape, bool)
        for row, (_, legal, _) in enumerate(asked):
            allowed[row, list(legal)] = True
        values = np.maximum(values, -1e300)
        known = np.where(allowed & (values > -1e300), values, np.nan)
        cost = np.nan_to_num(np.fmax.reduce(known, axis=1) - np.fmin.reduce(known, axis=1))
        states = [self.world.state(observation) for observation, _, _ in asked]
        return returns, Dataset(
            states, best_by_q(np.where(allowed, values, -np.inf)), cost, [v[2] for v in asked]
        )

    def _sample(self, datasets: Sequence[Dataset]) -> tuple[list[State], NDArray[np.bool_]]:
        states = [state for dataset in datasets for state in dataset.states]
        best = np.concatenate([dataset.best for dataset in datasets])
        cost = np.concatenate([dataset.cost for dataset in datasets])
        if not self.teacher.graded or not cost.any():
            rows = self.rng.permutation(len(states))[: tuning.SAMPLE]
        else:
            share = cost + tuning.EVEN_SHARE * cost.mean()
            rows = self.rng.choice(len(states), tuning.SAMPLE, p=share / share.sum())
        distinct = {state: row for row, state in enumerate(states)}
        if len(distinct) <= tuning.SAMPLE // 2:
            rows = np.concatenate([rows, list(distinct.values())])
        return [states[row] for row in rows], best[rows]

    def _check(self, choose: Chooser, target: float) -> tuple[Returns, bool]:
        """On the teacher's seeds, in batches, stopping once the target is out of reach."""
        returns, done = Returns(()), 0
        while done < len(self.check_seeds):
            batch = self.check_seeds[done : max(tuning.FIRST_BATCH, 2 * done)]
            returns += roll_out(self.world, choose, batch)
            done += len(batch)
            if (
                returns.mean + tuning.HOPELESS_MARGINS * returns.margin < target
                and done > tuning.FIRST_BATCH
            ):
                return returns, False
        return returns, returns.mean >= target

    def _hill_climb(self, student: Student[Model], target: float) -> Trial[Model]:
        few, count = tuning.CLIMBING_EPISODES
        seeds, spent = self._seeds(count), 0

        def returns(candidate: Student[Model], some: Sequence[int]) -> float:
            nonlocal spent
            episodes = [self.world.play_for_score(candidate.choose, seed)[0] for seed in some]
            spent += sum(map(len, episodes)) + tuning.VARIATION_STEPS
            return sum(map(sum, episodes))

        first, rest = returns(student, seeds[:few]), returns(student, seeds[few:])
        while spent < tuning.CLIMBING_STEPS and (other := student.vary(self.rng)):
            if (own := returns(other, seeds[:few])) >= first and own + (
                more := returns(other, seeds[few:])
            ) > first + rest:
                student, first, rest = other, own, more
        return Trial(student, *self._check(student.choose, target))

    def search(
        self, fit: Fit[Model], sizes: Sequence[int], target: float, progress: Progress | None = None
    ) -> list[Trial[Model]]:
        """Every student tried, by rising size, up to the first size at which one passed."""
        trials: list[Trial[Model]] = []
        episodes = max(5, len(self.check_seeds) // tuning.CHECKS_PER_ROLLOUT)
        rounds = tuning.ROUNDS if self.world.sensing.real else tuning.DISCRETE_ROUNDS
        recent: list[Dataset] = []
        for step, size in enumerate(sizes):
            smallest, earlier = np.inf, len(trials)
            for round_number in range(rounds if size > 1 else 1):
                if progress:
                    progress(f"trying {size} rules", (step + round_number / rounds) / len(sizes))
                student = fit(*self._sample(self._aggregate + recent), size, round_number)
                returns, dataset = self.collect(
                    student.choose, self._seeds(episodes), tuning.SAMPLE // 4
                )
                recent = [*recent[-2 * tuning.ROUNDS :], dataset]
                if student.rules + student.terms >= smallest:
                    continue
                passed = False
                if returns.mean + returns.margin >= target:
                    returns, passed = self._check(student.choose, target)
                if passed:
                    smallest = student.rules + student.terms
                trials.append(Trial(student, returns, passed))
            if smallest == np.inf and size > 1 and self.world.sensing.real:
                trials.append(self._hill_climb(best_trial(trials[earlier:]).student, target))
            if any(trial.passed for trial in trials[earlier:]):
                break
        return trials


def best_trial(trials: Sequence[Trial[Model]]) -> Trial[Model]:
    """The smallest that passed or, if none did, the one with the best assured return."""
    if passed := [trial for trial in trials if trial.passed]:
        return min(passed, key=lambda t: t.student.rules + t.student.terms)
    return max(trials, key=lambda t: t.returns.mean - t.returns.margin)
