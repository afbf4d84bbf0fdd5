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

    def tuned(self, finalists: Sequence[Trial]) -> Trial:
        """The first of ``finalists``, or something better of no more rules.

        Its conditions are first tuned as they are, since they are shorter than fused ones.
        """
        best = finalists[0]
        if self._is_enough(best):
            return best
        fused = [start for t in finalists[: self._effort.starts] if (start := t.student.fused())]
        for start, brief in [(best.student, bool(fused)), *((start, False) for start in fused)]:
            if not self._is_enough(best) and (trial := self._run(start, brief)):
                doubt = trial.returns.error * (trial.student.size > best.student.size)
                if (trial.passed, trial.returns.mean - doubt) > (best.passed, best.returns.mean):
                    best = trial
        return best

    def shortened(self, trial: Trial) -> Trial:
        """``trial`` with fewer terms, if that costs next to nothing."""
        if (student := self._pruned(trial.student)) is trial.student:
            return trial
        shorter = self._judge.check(student)
        as_good = shorter.returns.mean >= trial.returns.mean - _slack(trial.returns)
        return shorter if self._is_enough(shorter) or (shorter.passed and as_good) else trial

    def _is_enough(self, trial: Trial) -> bool:
        return trial.passed and trial.assured >= self._aim

    def _allowance(self) -> int:
        """Half of what is left, so that there is always some for a larger size."""
        return min(self._effort.run_steps, self._left // 2, self._arena.left // 2)

    def _generation(self, student: Student, steps: int) -> Generation | None:
        return Generation.fitting(student.parameters().count, self._judge.length, steps)

    def _run(self, start: Student, brief: bool) -> Trial | None:
        """One run of CMA-ES, up to a student that is enough, or else to its best."""
        arena, judge, steps = self._arena, self._judge, self._allowance()
        if not (shape := self._generation(start, steps)):
            return None
        patience = settings.BRIEF_PATIENCE if brief else self._effort.patience
        if brief:
            steps = min(steps, int(self._effort.run_steps * settings.BRIEF_SHARE))
        before, legs, checked = arena.spent, list[Trial](), list[Trial]()
        generations = evolve(start, arena, self._rng, shape)
        while leg := list(islice(generations, settings.LEG)):
            centres, returns = zip(*leg, strict=True)
            legs.append(latest := Trial(centres[-1], sum(returns, Returns(()))))
            if latest.returns.mean >= self._aim:
                checked.append(judge.check(latest.student))
                if self._is_enough(checked[-1]):
                    break
            best, spent = max(legs, key=lambda trial: trial.returns.mean), arena.spent - before
            if spent >= steps or best in legs[:-patience]:
                checked.append(judge.check(best.student))
                break
            self._progress(f"tuning {start.size[0]} rules", spent / steps)
        else:  # CMA-ES has converged
            checked.append(judge.check(legs[-1].student))
        self._left -= arena.spent - before
        return next((trial for trial in reversed(checked) if trial.passed), checked[-1])

    def _pruned(self, student: Student) -> Student:
        """Term by term, for as long as the return on some seeds stays close to the first one."""
        arena, count = self._arena, len(self._judge.seeds) * self._effort.starts
        few_numbers = 0 < student.parameters().count <= settings.MOST_PARAMETERS
        if self._judge.is_short or not few_numbers:  # a short check would miss what a term is for
            return student
        if not (untried := list(student.simpler())):
            return student
        stop = arena.spent + min(self._effort.run_steps, arena.left // 2)
        seeds, few = training_seeds(self._rng, count), max(1, count // 4)
        (unpruned,) = arena.race([student], seeds)
        least = unpruned.mean - _slack(unpruned)
        least_of_few = np.mean(unpruned.values[:few]) - _slack(unpruned) - unpruned.margin
        needed: set[object] = set()
        while untried and arena.spent < stop:
            self._progress("dropping terms", len(needed) / (len(needed) + len(untried)))
            term, other = untried.pop(0)
            (returns,) = arena.race([other], seeds[:few])
            if returns.mean >= least_of_few and seeds[few:]:
                returns += arena.race([other], seeds[few:])[0]
            if len(returns.values) == count and returns.mean >= least and other.size < student.size:
                student, untried = other, list(other.simpler())
            else:
                needed.add(term)
            untried = [pair for pair in untried if pair[0] not in needed]
        return student


def _slack(returns: Returns) -> float:
    """A loss that is slight, or that cannot be told from chance."""
    return settings.SLIGHT_LOSS * abs(returns.mean) + returns.error
