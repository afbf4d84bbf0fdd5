"""Whether a student keeps the teacher's return, on seeds that nothing is trained on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from qlearn_bridge import InputError

from ..worlds.rollouts import Returns
from . import tuning
from .arena import Arena, OutOfSteps
from .dagger import Recorder
from .student import Student
from .teachers import Teacher


@dataclass(frozen=True)
class Trial:
    student: Student
    returns: Returns
    passed: bool = False

    @property
    def assured(self) -> float:
        """The low end of the return's confidence interval."""
        return self.returns.mean - self.returns.margin

    @property
    def likely(self) -> float:
        """For ranking trials of few episodes beside those of many."""
        return self.returns.mean - self.returns.error


def training_seeds(rng: np.random.Generator, count: int) -> list[int]:
    return rng.integers(*tuning.TRAINING_SEEDS, size=max(1, count)).tolist()  # type: ignore[no-any-return]


class Judge:
    """Plays the teacher first. Students then play the same ``seeds``."""

    def __init__(
        self,
        arena: Arena,
        teacher: Teacher,
        rng: np.random.Generator,
        tolerance: float,
        target: float | None,
    ) -> None:
        self._arena, self._rng = arena, rng
        self.lessons = Recorder(arena.world, teacher)
        """The teacher's own episodes."""
        self.seeds: list[int] = []
        self._first: Trial | None = None
        self.trials: list[Trial] = []
        """Each student's latest, and all that passed."""
        self.teacher_returns = own = self._play_teacher()
        self.length = max(1.0, arena.spent / len(self.seeds))
        """Of the teacher's episodes, on average."""
        fair = own.mean - tolerance * abs(own.mean)
        self.target = fair - own.error if target is None else target
        """What a student must return, with the benefit of the doubt about the teacher."""
        self.aim = fair + own.margin if target is None else target
        """Once so much is assured, nothing is left to doubt."""

    def _new_seeds(self, count: int) -> list[int]:
        return self._rng.integers(*tuning.CHOOSING_SEEDS, size=count).tolist()  # type: ignore[no-any-return]

    def _play_teacher(self) -> Returns:
        arena, budget = self._arena, self._arena.allowed
        fewest, count = tuning.CHECKING_EPISODES
        returns, arena.allowed = Returns(()), int(budget * tuning.FIRST_EPISODE_SHARE)
        try:
            while len(self.seeds) < count and arena.spent <= budget * tuning.TEACHER_SHARE:
                returns += arena.score(self.lessons, seed := self._new_seeds(1))
                self.seeds += seed
                if len(self.seeds) == tuning.FIRST_EPISODES:
                    wanted = tuning.CHECKING_STEPS * len(self.seeds) // arena.spent
                    count = min(max(wanted, fewest), count)
                    visits = self.lessons.visits
                    if not returns.error and 10 * len({v[0] for v in visits}) < len(visits):
                        count = tuning.REPEATED_EPISODES
        except OutOfSteps:
            if not self.seeds:
                raise InputError(
                    "steps is too small: it must allow for four episodes, and the teacher's first "
                    f"had not ended after {arena.spent:,} steps"
                ) from None
        arena.allowed = budget
        return returns

    def reaches(self, play: Callable[[Sequence[int]], Returns]) -> tuple[Returns, bool]:
        """On the teacher's seeds, in batches, stopping once the target is out of reach."""
        returns, done = Returns(()), 0
        while done < len(self.seeds):
            returns += play(self.seeds[done : max(tuning.FIRST_BATCH, 2 * done)])
            done = len(returns.values)
            hopeless = returns.mean + tuning.HOPELESS_MARGINS * returns.margin < self.target
            if hopeless and done > tuning.FIRST_BATCH:
                return returns, False
        return returns, returns.mean >= self.target

    def check(self, student: Student) -> Trial:
        """Of many students one may pass by luck, so one that passes plays new seeds as well."""
        returns, passed = self.reaches(lambda seeds: self._arena.race([student], seeds)[0])
        doubtful = returns.mean - tuning.HOPELESS_MARGINS * returns.margin < self.aim
        if passed and doubtful and self._arena.left > 2 * self.length * len(self.seeds):
            (again,) = self._arena.race([student], self._new_seeds(len(self.seeds)))
            returns, passed = returns + again, again.mean + again.error >= self.target
        return self.note(Trial(student, returns, passed))

    def is_promising(self, trial: Trial) -> bool:
        """Whether it has come much of the way from the first student, which is the smallest."""
        first = self._first or trial
        start = first.returns.mean
        return trial.returns.mean - start >= tuning.PROMISING * (self.target - start)

    def note(self, trial: Trial) -> Trial:
        self._first = self._first or trial
        kept = (own for own in self.trials if own.passed or own.student is not trial.student)
        self.trials = [*kept, trial]
        return trial

    def play_off(self, trials: Sequence[Trial], seeds: Sequence[int]) -> list[Trial]:
        """The few best of ``trials``, best first, after they have played the same ``seeds``."""
        ranked = sorted(trials, key=lambda trial: -trial.likely)
        students = [trial.student for trial in ranked[: tuning.FINALISTS]]
        again = map(self.note, map(Trial, students, self._arena.race(students, seeds)))
        return sorted(again, key=lambda trial: -trial.returns.mean)
