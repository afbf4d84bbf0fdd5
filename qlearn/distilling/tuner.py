"""Tuning a student on its return, and then dropping the terms that it can do without."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice

import numpy as np

from qlearn_bridge.engine import Progress

from ..worlds.rollouts import Returns
from . import settings
from .arena import Arena
from .evolution import Generation, evolve
from .judging import StudentJudge, Trial, training_seeds
from .student import Student


class Tuner:
    def __init__(
        self,
        arena: Arena,
        judge: StudentJudge,
        rng: np.random.Generator,
        effort: settings.Effort,
        progress: Progress,
    ) -> None:
        self._arena, self._judge, self._rng = arena, judge, rng
        self._effort, self._progress, self._left = effort, progress, effort.steps
        self._aim = math.inf if effort.endless else judge.aim

    def can_tune(self, student: Student) -> bool:
        return self._generation(student, self._allowance()) is not None

    def tuned(self, finalists: Sequence[Trial], brief: bool = False) -> Trial:
        """The first of ``finalists``, or something better of no more rules.

        Its start conditions are tuned first, since they are shorter than fused ones.
        """
        best = finalists[0]
        if self._is_enough(best):
            return best
        fused = [start for t in finalists[: self._effort.starts] if (start := t.student.fused())]
        runs = [(best.student, brief or bool(fused)), *((start, brief) for start in fused)]
        for start, short in runs:
            if not self._is_enough(best) and (trial := self._run(start, settings.SIGMA, short)):
                doubt = trial.returns.error * (trial.student.size > best.student.size)
                if (trial.passed, trial.returns.mean - doubt) > (best.passed, best.returns.mean):
                    best = trial
        return best

    def shortened(self, trial: Trial) -> Trial:
        """``trial`` with fewer terms, if that costs next to nothing."""
        student = self._pruned(trial.student)
        if student is trial.student:
            return trial
        least = trial.returns.mean - _slack(trial.returns)
        found = [self._judge.check(student)]
        if not self._is_enough(found[0]):
            found += filter(
                None, [self._run(student, settings.FINE_SIGMA, not self._effort.endless)]
            )
        best = max(found, key=lambda trial: (trial.passed, trial.returns.mean))
        return (
            best if self._is_enough(best) or (best.passed and best.returns.mean >= least) else trial
        )

    def _is_enough(self, trial: Trial) -> bool:
        return trial.passed and trial.assured >= self._aim

    def _allowance(self) -> int:
        """Half of what is left, so that there is always some for a larger size."""
        return min(self._effort.run_steps, self._left // 2, self._arena.left // 2)

    def _generation(self, student: Student, steps: int) -> Generation | None:
        return Generation.fitting(student.parameters().count, self._judge.length, steps)

    def _run(self, start: Student, sigma: float, brief: bool) -> Trial | None:
        """One run of CMA-ES, up to a student that is enough, or else to its best."""
        arena, judge, steps = self._arena, self._judge, self._allowance()
        if not (shape := self._generation(start, steps)):
            return None
        trial_period = min(steps, int(self._effort.run_steps * settings.BRIEF_SHARE))
        before, legs, checked = arena.spent, list[Trial](), list[Trial]()
        generations = evolve(start, arena, self._rng, shape, sigma)
        while leg := list(islice(generations, settings.LEG)):
            legs.append(
                latest := Trial(leg[-1][0], sum((returns for _, returns in leg), Returns(())))
            )
            if latest.returns.mean >= self._aim:
                checked.append(judge.check(latest.student))
                if self._is_enough(checked[-1]):
                    break
            best, spent = max(legs, key=lambda trial: trial.returns.mean), arena.spent - before
            long_shot = brief or not judge.is_promising(best)
            patience = settings.BRIEF_PATIENCE if long_shot else self._effort.patience
            if spent >= (trial_period if long_shot else steps) or best in legs[:-patience]:
                break
            self._progress(f"tuning {start.size[0]} rules", spent / steps)
        if not (checked and self._is_enough(checked[-1])):
            checked.append(judge.check(self._best_of(legs)))
        self._left -= arena.spent - before
        return next((trial for trial in reversed(checked) if trial.passed), checked[-1])

    def _best_of(self, legs: Sequence[Trial]) -> Student:
        judge = self._judge
        hopeful = [
            trial for trial in legs if trial.returns.mean + trial.returns.margin >= judge.target
        ]
        if len(hopeful) < 2:
            return max(legs, key=lambda trial: trial.returns.mean).student
        seeds = training_seeds(self._rng, len(judge.seeds) * self._effort.starts)
        return judge.play_off(hopeful, seeds)[0].student

    def _pruned(self, student: Student) -> Student:
        """Term by term, for as long as the return on some seeds stays close to the first one."""
        arena, count = self._arena, len(self._judge.seeds) * self._effort.starts
        if arena.left < settings.PRUNING_CHECKS * count * self._judge.length:
            return student
        stop = arena.spent + min(self._effort.run_steps, arena.left // 2)
        seeds, few = training_seeds(self._rng, count), max(1, count // 4)
        (unpruned,) = arena.race([student], seeds)
        slack = _slack(unpruned)
        least, least_of_few = (
            unpruned.mean - slack,
            np.mean(unpruned.values[:few]) - slack - unpruned.margin,
        )
        needed: set[object] = set()
        while arena.spent < stop:
            self._progress("dropping terms", len(needed) / max(1, len(needed), student.size[1]))
            term, other = next(((t, s) for t, s in student.simpler() if t not in needed), (0, None))
            if other is None:
                break
            (returns,) = arena.race([other], seeds[:few])
            if returns.mean >= least_of_few:
                returns += arena.race([other], seeds[few:])[0] if seeds[few:] else Returns(())
            if len(returns.values) == count and returns.mean >= least and other.size < student.size:
                student = other
            else:
                needed.add(term)
        return student


def _slack(returns: Returns) -> float:
    """A loss that is slight, or that cannot be told from chance."""
    return settings.SLIGHT_LOSS * abs(returns.mean) + returns.error
