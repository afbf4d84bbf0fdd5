"""One seeded run of one agent, until its policy is stable."""

from __future__ import annotations

import copy
import time
from dataclasses import dataclass

from ..learning.auto import AutoSwitch
from ..learning.learner import Guide, Learner, Settings
from ..learning.switching import READINGS, FixedSwitch
from ..worlds.world import EnvLike, World
from .dyna import Dyna
from .judge import Judge

AGENTS = {
    "q": "Q-learning",
    "sarsa": "SARSA",
    "dyna": "Dyna-Q",
    "rules": "rule agent",
    "path": "best path, no rules",
}


@dataclass(frozen=True)
class Trial:
    """``agent`` is one of AGENTS, or a reading of the paper that switches after ``switch``."""

    agent: str
    seed: int
    alpha: float = Settings.alpha
    switch: int = 0
    max_episodes: int = 100_000
    max_steps: int = 1_000_000


@dataclass(frozen=True)
class Outcome:
    """The cost of a run up to stability or, if not ``stable``, up to its limit."""

    stable: bool
    episodes: int
    steps: int
    seconds: float
    final_return: float


def new_learner(world: World, trial: Trial) -> Learner:
    algorithm = "sarsa" if trial.agent == "sarsa" else "q"
    learner = Learner(world, Settings(trial.alpha, algorithm=algorithm), trial.seed)
    guide = Guide(learner)
    if trial.agent == "dyna":
        guide = Dyna(learner)
    elif trial.agent in ("rules", "path"):
        guide = AutoSwitch(learner, "compact", generalise=trial.agent == "rules")
    elif trial.agent in READINGS:
        guide = FixedSwitch(learner, trial.switch, "paper", READINGS[trial.agent])
    learner.guide = guide
    return learner


def until_stable(learner: Learner, judge: Judge, trial: Trial) -> Outcome:
    """The judge's own time does not count."""
    first_step, episodes, streak, look, seconds = learner.steps, 0, 0, 1, 0.0
    guide = learner.guide
    while streak < judge.streak and episodes < trial.max_episodes:
        if learner.steps - first_step >= trial.max_steps:
            break
        started = time.perf_counter()
        learner.episode()
        seconds += time.perf_counter() - started
        if (episodes := episodes + 1) >= look:
            streak = streak + 1 if judge.accepts(learner) else 0
            look = episodes + 1 + (0 if judge.exact else episodes // 50)
            if not streak and isinstance(guide, FixedSwitch) and guide.is_final:
                episodes = trial.max_episodes  # rules that never change will never do better
    final = judge.optimum if judge.exact and streak else judge.expected_return(learner)
    return Outcome(streak >= judge.streak, episodes, learner.steps - first_step, seconds, final)


def run_trials(env: EnvLike, judge: Judge, trials: list[Trial]) -> list[tuple[Trial, Outcome]]:
    world = World(copy.deepcopy(env))
    return [(trial, until_stable(new_learner(world, trial), judge, trial)) for trial in trials]
