"""Rules from a small budget of steps, and what the agent needs without rules for effects."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any

import numpy as np
from report import duration, publish, timed
from worlds import go_to_goal

import qlearn
from qlearn.experiments.judge import MARGIN, Judge
from qlearn.experiments.runs import RunSpec, new_learner, run_all
from qlearn.worlds import World, make_env

SEEDS, ABLATION_SEEDS = range(100, 110), range(100, 103)
LOOK_GROWTH, MOST_STEPS = 1.15, 300_000
WORLDS: dict[str, tuple[str, dict[str, Any], int]] = {
    "go to a goal, 12 x 12": ("goal:12", {}, 1000),
    "go to a goal, 50 x 50": ("goal:50", {}, 5000),
    "key and door, 8 x 8": ("key-door:8", {}, 2000),
    "Taxi-v4": ("Taxi-v4", {}, 1200),
    "go to a goal, 12 x 12, one move in ten slips": ("goal:12", {"slip": 0.1}, 10_000),
}


def optimal_everywhere(kb: qlearn.KnowledgeBase) -> bool:
    """On 50 x 50, which is too large for the judge."""
    states, best = go_to_goal(50)
    actions = kb.act_many(states)
    taken = np.column_stack([actions == name for name in ("north", "south", "east", "west")])
    return bool((taken & best).any(axis=1).all())


def steps_until_good(env: Any, judge: Judge) -> float:
    specs = [RunSpec("rules", seed) for seed in SEEDS]
    return fmean(cost.good_steps for _, cost in run_all(env, judge, specs))


def steps_without_rules(env: Any, judge: Judge, seed: int) -> int:
    """At the last look that found its policy not yet good. Looks are slow here, so they are few."""
    learner, steps = new_learner(World(env), RunSpec("path", seed)), 0
    while steps < MOST_STEPS:
        while learner.steps <= LOOK_GROWTH * steps:
            learner.episode()
        if judge.accepts(learner):
            break
        steps = learner.steps
    return steps


def row(env: Any, steps: int, judge: Judge | None) -> list[object]:
    good: Callable[[qlearn.KnowledgeBase], bool] = optimal_everywhere
    ablation = ["", "", ""]
    if judge:
        least = judge.optimum - MARGIN * abs(judge.optimum)
        good = lambda kb: judge.rules_return(kb) >= least  # noqa: E731
        ours = steps_until_good(env, judge)
        without = fmean(steps_without_rules(env, judge, seed) for seed in ABLATION_SEEDS)
        over, without = "over " * (without >= MOST_STEPS), min(without, MOST_STEPS)
        ablation = [f"{ours:,.0f}", f"{over}{without:,.0f}", f"{over}{without / ours:.1f}x"]
    passed = sum(good(qlearn.learn(env, steps=steps, seed=seed).kb) for seed in SEEDS)
    seconds, run = timed(lambda: qlearn.learn(env, seed=SEEDS[0]), cpu=True)
    ending = "" if run.settled and good(run.kb) else ", not settled or not good"
    settling = f"{duration(seconds)}, {run.steps:,} steps, {len(run.kb)} rules{ending}"
    return [f"{steps:,}", f"{passed} of {len(SEEDS)}", *ablation, settling]


def rows() -> Iterator[list[object]]:
    for title, (name, options, steps) in WORLDS.items():
        env = make_env(name, **options)
        yield [title, *row(env, steps, None if name == "goal:50" else Judge(World(env)))]


if __name__ == "__main__":
    header = ["world", "budget", "good rules", "steps until good", "without rules", "fewer by"]
    publish("few_steps", [*header, "to settle"], rows())
