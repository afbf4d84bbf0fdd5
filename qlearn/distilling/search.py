"""The smallest student that keeps a teacher's return.

Sizes are tried from the smallest up, each for a few rounds of DAgger. Agreeing with the teacher is
not the aim, so the best student of a size that comes close is tuned on the return itself.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from qlearn_bridge.engine import Progress

from ..worlds.rollouts import Returns
from . import settings
from .arena import Arena, OutOfSteps
from .dagger import Dataset, Recorder, draw_sample
from .judging import StudentJudge, Trial, training_seeds
from .student import Fit, Student
from .teachers import Teacher
from .tuner import Tuner


class SizeSearch:
    def __init__(
        self,
        arena: Arena,
        teacher: Teacher,
        judge: StudentJudge,
        rng: np.random.Generator,
        effort: settings.Effort,
        progress: Progress | None = None,
        tie: float = 0,
    ) -> None:
        self._arena, self._teacher, self._judge, self._rng = arena, teacher, judge, rng
        self._progress = progress or (lambda stage, share: None)
        self._tuner = Tuner(arena, judge, rng, effort, self._progress)
        self._demonstrations = judge.demonstrations.dataset(rng, 2 * settings.SAMPLE)
        self._tie = tie
        self._recent: list[Dataset] = []
        self._latest: Student
        self.cut_short = False
        """Whether the steps ran out."""

    def run(self, fit: Fit, sizes: Sequence[int]) -> Trial:
        """The smallest student that passed or, if none did, the best."""
        judge = self._judge
        try:
            if best := self._first_to_pass(fit, sizes):
                return self._tuner.shortened(best)
            return judge.play_off(judge.trials, judge.seeds)[0]
        except OutOfSteps:
            self.cut_short = True
        if passed := [trial for trial in judge.trials if trial.passed]:
            return min(passed, key=lambda trial: (trial.student.size, -trial.assured))
        unplayed = Trial(self._latest, Returns(()))
        return max(judge.trials, key=lambda trial: trial.likely, default=unplayed)

    def _first_to_pass(self, fit: Fit, sizes: Sequence[int]) -> Trial | None:
        judge, step = self._judge, 0
        while step < len(sizes):
            before = self._arena.spent
            trials = self._imitate(fit, sizes[step], step / len(sizes))
            spent = self._arena.spent - before
            if passed := [trial for trial in trials if trial.passed]:
                return self._tuner.tuned([min(passed, key=lambda trial: trial.student.size)])
            if trials := [trial for trial in trials if self._tuner.can_tune(trial.student)]:
                seeds = training_seeds(self._rng, judge.play_off_episodes)
                finalists = judge.play_off(trials, seeds)
                if judge.is_promising(best := finalists[0]):
                    best = self._tuner.tuned(finalists)
                if best.passed:
                    return best
            # If the steps will not last for every size, leave some out rather than all large ones.
            ahead = len(sizes) - 1 - step
            spare = self._arena.left - settings.SPARE_CHECKS * judge.length * len(judge.seeds)
            step += max(1, min(ahead, int(spent * ahead / max(1, spare))))
        return None

    def _imitate(self, fit: Fit, size: int, share: float) -> list[Trial]:
        """The rounds of DAgger for one size."""
        world, judge = self._arena.world, self._judge
        first, checked = len(judge.trials), len(judge.seeds)
        episodes = max(
            min(settings.ROLLOUT_EPISODES, checked // 4), checked // settings.CHECKS_PER_ROLLOUT
        )
        rounds = settings.ROUNDS if world.sensing.real else settings.DISCRETE_ROUNDS
        smallest = None
        # Actions that are each harmless may lead in a circle together, so one round has no ties.
        ties = [self._tie] * rounds + [0.0] * bool(self._tie)
        for turn, tie in enumerate(ties if size > 1 else ties[:1]):
            self._progress(f"trying {size} rules", share)
            sample = draw_sample([self._demonstrations, *self._recent], self._rng, tie)
            self._latest = student = fit(*sample, size, turn)
            recorder = Recorder(world, self._teacher, student.chooser(world))
            seeds = training_seeds(self._rng, episodes)
            returns = self._arena.play(recorder, seeds, judge.horizon)
            dataset = recorder.dataset(self._rng, settings.SAMPLE // 4)
            self._recent = [*self._recent[-2 * settings.ROUNDS :], dataset]
            if smallest and student.size >= smallest:
                continue
            judge.note(Trial(student, returns))
            if returns.mean + returns.margin >= judge.target and judge.check(student).passed:
                smallest = student.size
        return judge.trials[first:]
