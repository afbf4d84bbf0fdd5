"""Without a stated model: episodes, which may show a counterexample but prove nothing."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..worlds.checking import Recording, record
from ..worlds.interrupts import interruptibly
from ..worlds.masks import Legal
from ..worlds.rollouts import Returns
from ..worlds.sensing import State
from .demands import Demands
from .forbidden import Flags
from .report import CONFIDENCE, Counterexample, Verification

MAX_STEPS = 200_000
"""No more episodes are begun after so many steps."""

Failure = tuple[int, str]
"""The steps until a run fails, and the kind of counterexample."""


class _Player:
    """It takes the first of tied actions, as ``policy`` does, or else any that a seed picks."""

    def __init__(self, demands: Demands, limit: int) -> None:
        self._demands, self._limit = demands, limit
        self.met_tie = False

    def runs(self, seeds: range, *, at_random: bool) -> list[Recording]:
        runs, steps = [], 0
        for seed in interruptibly(seeds):
            pick = random.Random(seed).choice if at_random else _first
            steer = partial(self._action, pick, {})
            runs.append(run := record(self._demands.world, seed, steer, self._limit))
            if (steps := steps + len(run.actions)) >= MAX_STEPS:
                break
        return runs

    def _action(
        self,
        pick: Callable[[Sequence[int]], int],
        picked: dict[tuple[State, Legal], int],
        state: State,
        legal: Legal,
    ) -> int | None:
        """It keeps to its pick in a state, since picking anew would escape from any circle."""
        if len(tied := self._demands.choices(state, legal)) < 2:
            return tied[0] if tied else None
        self.met_tie = True
        return picked.setdefault((state, legal), pick(tied))


def _first(actions: Sequence[int]) -> int:
    return actions[0]


def search(demands: Demands, limit: int | None, seeds: range, doubt: str) -> Verification:
    """The figures are for the first of tied actions. More episodes then try other choices."""
    horizon = limit or demands.world.max_steps
    player = _Player(demands, horizon)
    sample = player.runs(seeds, at_random=False)
    runs = sample + (player.runs(seeds, at_random=True) if player.met_tie else [])
    states = [state for run in runs for state in run.states]
    borders = np.cumsum([len(run.states) for run in runs])[:-1]
    met = np.split(demands.forbidden.among(states), borders)
    undecided = np.split(demands.forbidden.undecided(states), borders)
    failures = [
        _failure(demands, run, flags, horizon, timed=limit is not None)
        for run, flags in zip(runs, met, strict=True)
    ]
    # An episode that we gave up, or that a missing value obscures, may have been a failure.
    failed = sum(
        bool(failures[n] or undecided[n].any() or (demands.must_end and run.stop != "end"))
        for n, run in enumerate(sample)
    )
    returns = Returns(tuple(sum(run.rewards) for run in sample))
    unfinished = [len(run.actions) for run in sample if run.stop != "end"]
    return demands.report(
        _shortest(demands, runs, failures),
        doubt,
        limit=limit or (None if demands.must_end else min(unfinished, default=None)),
        model=None,
        states=len(set(states)),
        starts=len({run.states[0] for run in runs}),
        longest=None,
        chance=True,
        ties=player.met_tie,
        no_end_probability=len(unfinished) / len(sample),
        forbidden_probability=sum(bool(flags.any()) for flags in met[: len(sample)]) / len(sample),
        expected_return=returns.mean,
        episodes=len(sample),
        return_margin=returns.margin,
        failure_bound=upper_bound(failed, len(sample)),
    )


def upper_bound(failed: int, episodes: int) -> float:
    """Clopper and Pearson's exact one-sided bound on the chance of a failure."""
    from scipy.special import betaincinv  # slow to import

    if failed == episodes:
        return 1.0
    return float(betaincinv(failed + 1, episodes - failed, CONFIDENCE))


def _failure(
    demands: Demands, run: Recording, forbidden: Flags, horizon: int, *, timed: bool
) -> Failure | None:
    """Without a time limit, an episode that we gave up might yet have ended."""
    steps = len(run.actions)
    if forbidden.any():
        return int(forbidden.argmax()), "forbidden"
    if run.stop is None and steps < horizon:
        return steps, "stuck"
    if demands.must_end and (run.stop == "cut" or (run.stop is None and timed)):
        return steps, "timeout"
    return None


def _shortest(
    demands: Demands, runs: list[Recording], failures: list[Failure | None]
) -> Counterexample | None:
    if not (found := [(*failure, n) for n, failure in enumerate(failures) if failure]):
        return None
    steps, kind, number = min(found)
    run = runs[number]
    taken = list(zip(run.states, run.legal, run.actions[:steps], strict=False))
    return demands.counterexample(kind, taken, run.states[steps], shortest=False)
