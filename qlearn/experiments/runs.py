"""One seeded run of one agent, until its policy is stable."""

from __future__ import annotations

import copy
import time
from dataclasses import dataclass
from itertools import count

from ..learning.agents import AGENTS
from ..learning.agents.fixed_switch import READINGS, FixedSwitch
from ..learning.learner import Learner
from ..learning.settings import Settings
from ..worlds.interrupts import interruptibly
from ..worlds.making import EnvLike
from ..worlds.world import World
from .judge import Judge


@dataclass(frozen=True)
class RunSpec:
    """``agent`` is one of AGENTS, or a reading of the paper that switches after ``switch``."""

    agent: str
    seed: int
    alpha: float | None = None
    gamma: float | None = None
    switch: int = 0
    max_episodes: int = 100_000
    max_steps: int = 1_000_000


@dataclass(frozen=True)
class RunCost:
    """The cost of a run up to stability or, if not ``stable``, up to its limit."""

    stable: bool
    episodes: int
    steps: int
    seconds: float
    final_return: float
    cut_episodes: int
    good_steps: int
    """Until the policy was good for the first time in the streak that confirmed it."""


def new_learner(world: World, spec: RunSpec) -> Learner:
    if spec.agent in READINGS:
        learner = Learner(world, Settings(spec.alpha), spec.seed)
        learner.agent = FixedSwitch(learner, spec.switch, "paper", READINGS[spec.agent])
    else:
        kind = AGENTS[spec.agent]
        learner = Learner(
            world, Settings(spec.alpha, spec.gamma, algorithm=kind.algorithm), spec.seed
        )
        learner.agent = kind.make(learner)
    return learner


def until_stable(learner: Learner, judge: Judge, spec: RunSpec) -> RunCost:
    """The judge's time does not count."""
    first_step, episodes, streak, look, seconds = learner.steps, 0, 0, 1, 0.0
    agent, good_at = learner.agent, first_step
    for _ in interruptibly(count()):
        spent = episodes >= spec.max_episodes or learner.steps - first_step >= spec.max_steps
        if spent or streak >= judge.streak:
            break
        started = time.perf_counter()
        learner.episode()
        seconds += time.perf_counter() - started
        if (episodes := episodes + 1) >= look:
            streak = streak + 1 if judge.accepts(learner) else 0
            good_at = learner.steps if streak == 1 else good_at
            look = episodes + 1 + (0 if judge.exact else episodes // 50)
            if not streak and isinstance(agent, FixedSwitch) and agent.is_final:
                episodes = spec.max_episodes  # rules that never change will never do better
    final = judge.optimum if judge.exact and streak else judge.expected_return(learner)
    return RunCost(
        streak >= judge.streak,
        episodes,
        learner.steps - first_step,
        seconds,
        final,
        learner.cut_episodes,
        (good_at if streak >= judge.streak else learner.steps) - first_step,
    )


def run_all(env: EnvLike, judge: Judge, specs: list[RunSpec]) -> list[tuple[RunSpec, RunCost]]:
    world = World(copy.deepcopy(env))
    return [(spec, until_stable(new_learner(world, spec), judge, spec)) for spec in specs]
