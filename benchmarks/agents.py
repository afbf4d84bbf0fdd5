"""Environment steps to a stable policy, after a change and from a prior; and a step's cost."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import gymnasium as gym
import numpy as np
from maps import maze, watery
from report import duration, publish, timed

import qlearn
from qlearn.experiments.judge import Judge
from qlearn.experiments.runs import RunCost, RunSpec, new_learner, until_stable
from qlearn.experiments.summary import Row
from qlearn.learning.learner import Learner
from qlearn.learning.planning.agent import PlanningAgent
from qlearn.learning.settings import Settings
from qlearn.worlds import World, scenario


def steps(rows: Sequence[Row]) -> str:
    """Over several maps, the margin is that of the mean over those maps."""
    mean = fmean(row["steps"] for row in rows)
    margin = sum(row["steps_margin"] ** 2 for row in rows) ** 0.5 / len(rows)
    never = sum(row["never_stable"] for row in rows)
    good = fmean(row["good_steps"] for row in rows)
    return f"{good:,.0f} / {mean:,.0f} ± {margin:,.0f}" + f" ({never} never)" * (never > 0)


def from_scratch() -> Iterator[list[str]]:
    everyone, two = ["q", "dyna", "path", "rules"], ["q", "rules"]
    cases: dict[str, tuple[list[Any], int, list[str]]] = {
        "scenario 1": (["scenario1"], 50, everyone),
        "scenario 2": (["scenario2"], 50, everyone),
        "scenario 1, 32 x 24": (["scenario1:32x24"], 10, everyone),
        "scenario 2, 32 x 24": (["scenario2:32x24"], 10, everyone),
        "20 random maps with water": ([watery(seed) for seed in range(20)], 3, everyone),
        "10 mazes": ([maze(seed) for seed in range(10)], 3, everyone),
        "Taxi-v4": (["Taxi-v4"], 10, everyone),
        "FrozenLake-v1": (["FrozenLake-v1"], 20, two),
        "CliffWalkingSlippery-v1": (["CliffWalkingSlippery-v1"], 10, two),
        "Blackjack-v1": (["Blackjack-v1"], 10, two),
    }
    for name, (envs, runs, agents) in cases.items():
        results = [qlearn.compare(env, agents, runs=runs, max_steps=200_000).agents for env in envs]
        rows = dict(zip(agents, zip(*results, strict=True), strict=True))
        returns = [f"{fmean(r['final_return'] for r in rows[a]):.3g}" for a in two if a in rows]
        cells = [steps(rows[agent]) if agent in rows else "" for agent in everyone]
        yield [name, str(runs * len(envs)), *cells, " / ".join(returns)]


def after_change(
    agent: str, seed: int, before: qlearn.GridWorld, after: qlearn.GridWorld
) -> RunCost | None:
    """None if the agent's policy is still optimal, so that there is nothing to learn."""
    alpha = 1.0 if agent == "q" else None  # the best without chance
    spec, world = (
        RunSpec(agent, seed, alpha, max_steps=200_000),
        World(qlearn.GridWorld(before.rows)),
    )
    learner = new_learner(world, spec)
    until_stable(learner, Judge(world), spec)
    world.core.redraw(after.rows)
    judge = Judge(world)
    return None if judge.accepts(learner) else until_stable(learner, judge, spec)


def with_prior(prior: qlearn.KnowledgeBase | None, seed: int) -> RunCost:
    learner = Learner(world := World("scenario2"), Settings(), seed)
    learner.agent = PlanningAgent(learner, "compact", prior)
    return until_stable(learner, Judge(world), RunSpec("rules", seed))


def contrast(
    name: str, baseline: str, pairs: Sequence[tuple[RunCost | None, RunCost | None]]
) -> list[str]:
    both = [(a, b) for a, b in pairs if a and b]
    means = [fmean(pair[side].steps for pair in both) for side in (0, 1)]
    never = [sum(not pair[side].stable for pair in both) for side in (0, 1)]
    cells = [
        f"{mean:,.0f}" + f" ({n} never)" * (n > 0) for mean, n in zip(means, never, strict=True)
    ]
    return [name, str(len(both)), baseline, *cells, f"{means[0] / means[1]:.2f}x"]


def transfer() -> Iterator[list[str]]:
    raised = qlearn.GridWorld(["........"] * 4 + [".~~~~~~.", "S......G"])
    higher = qlearn.GridWorld(["........"] * 4 + [".~~~~~~.", "S~~~~~~G"])
    changes = {
        "scenario 2's water moves up a row": [(s, scenario(2), raised) for s in range(40)],
        "scenario 2's water rises by a row": [(s, scenario(2), higher) for s in range(40)],
        "water moves on random maps": [(s, watery(s), watery(s, 1)) for s in range(40)],
    }
    carrying_on = "Q-learning carrying on"
    for name, cases in changes.items():
        yield contrast(
            name, carrying_on, [(after_change("q", *c), after_change("rules", *c)) for c in cases]
        )
    east, seeds = qlearn.learn("scenario1").kb, range(100)
    pairs = [(after_change("q", s, scenario(1), scenario(2)), with_prior(east, s)) for s in seeds]
    yield contrast("a prior from scenario 1 in scenario 2", carrying_on, pairs)
    for action in ("west", "north"):
        wrong = qlearn.KnowledgeBase.from_rules([qlearn.Rule(qlearn.Premise(), action)])
        pairs = [(with_prior(None, s), with_prior(wrong, s)) for s in seeds]
        yield contrast(f"the wrong prior `true -> {action}`", "rule agent, no prior", pairs)


def tutorial_loop(env: gym.Env[Any, Any], shape: tuple[int, ...], count: int) -> int:
    """Q-learning as tutorials write it, on a numpy array."""
    q, done = np.zeros((*shape, env.action_space.n)), 0  # type: ignore[attr-defined]
    while done < count:
        state, _ = env.reset()
        over = False
        while not over:
            explores = np.random.random() < 0.1
            action = env.action_space.sample() if explores else np.argmax(q[state])
            after, reward, terminated, truncated, _ = env.step(action)
            target = float(reward) + 0.9 * np.max(q[after]) * (not terminated)
            q[state][action] += 0.1 * (target - q[state][action])
            state, over, done = after, terminated or truncated, done + 1
    return done


class Recording(gym.Wrapper[Any, Any, Any, Any]):
    """Keeps what the environment says, and can say it again at next to no cost."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.resets: list[Any] = []
        self.steps: list[Any] = []

    def reset(self, **options: Any) -> Any:
        self.resets.append(self.env.reset(**options))
        return self.resets[-1]

    def step(self, action: Any) -> Any:
        self.steps.append(self.env.step(action))
        return self.steps[-1]

    def replay(self) -> None:
        resets, steps = iter(self.resets), iter(self.steps)
        self.reset, self.step = lambda **_: next(resets), lambda _: next(steps)  # type: ignore[method-assign,assignment]


def our_loop(env: gym.Env[Any, Any], agent: str, count: int) -> int:
    learner = new_learner(World(env), RunSpec(agent, 0))
    while learner.steps < count:
        learner.episode()
    return learner.steps


def step_costs() -> Iterator[list[str]]:
    """Each loop is timed on a replay of its own run, which leaves out the environment's cost."""
    for name, shape in (("scenario2", (8, 6)), ("Taxi-v4", (500,)), ("FrozenLake-v1", (16,))):
        costs = []
        for agent in ("tutorial", "q", "rules"):
            env = Recording(World(name).env)

            def loop(
                env: Recording = env, agent: str = agent, shape: tuple[int, ...] = shape
            ) -> int:
                return (
                    tutorial_loop(env, shape, 200_000)
                    if agent == "tutorial"
                    else our_loop(env, agent, 200_000)
                )

            loop()
            env.replay()
            seconds, count = timed(loop)
            costs.append(seconds / count)
        yield [
            name,
            duration(costs[0]),
            *(f"{duration(c)} ({c / costs[0]:.2f}x)" for c in costs[1:]),
        ]


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["steps", "transfer", "agents"]
    if "steps" in wanted:
        publish(
            "steps",
            ["environment", "numpy tutorial loop", "our Q-learning", "our rule agent"],
            step_costs(),
        )
    if "transfer" in wanted:
        publish(
            "transfer",
            ["case", "runs", "baseline", "its steps", "rule agent's", "fewer by"],
            transfer(),
        )
    if "agents" in wanted:
        header = ["world", "runs", "Q-learning", "Dyna-Q", "planning, no rules", "rule agent"]
        publish("agents", [*header, "final return, Q / rules"], from_scratch())
