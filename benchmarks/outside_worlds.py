"""The default agent in other people's worlds: from a budget of steps, and until it settles.

Needs ``pip install gym-classics bsuite minigrid``. Each world gets its own coordinates as sensors.
A change to the agent is judged on ``TRIED``, with the same seeds before and after. ``ASIDE`` is
for one last look.
"""

from __future__ import annotations

import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import gym_classics
import gymnasium as gym
import numpy as np
from bsuite.environments.catch import Catch
from bsuite.environments.deep_sea import DeepSea
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.wrappers import TimeLimit, TransformAction, TransformObservation, TransformReward
from report import publish

import qlearn

Env = gym.Env[Any, Any]
SEEDS = range(5)
MOST_STEPS = 60_000

gym_classics.register("gymnasium")


def classic(name: str) -> Env:
    env = gym.make(name, max_episode_steps=200, disable_env_checker=True)
    core: Any = env.unwrapped
    return TransformObservation(env, core.decode, MultiDiscrete(core.dims))


def lake(size: int, seed: int, **options: Any) -> Env:
    return gym.make("FrozenLake-v1", desc=generate_random_map(size, 0.85, seed), **options)


class OneLayout(gym.Wrapper[Any, Any, Any, Any]):
    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        return self.env.reset(seed=0)


def minigrid(name: str) -> Env:
    """One layout, seen as the agent's pose and what it has done. Any success pays 1."""
    env = gym.make(f"minigrid:MiniGrid-{name}-v0", disable_env_checker=True)
    core: Any = env.unwrapped
    core.gen_obs = dict  # the view is slow to draw, and not used

    def pose(_: Any) -> tuple[int, ...]:
        doors = [thing for thing in core.grid.grid if thing and thing.type == "door"]
        opened = any(door.is_open for door in doors)
        return *core.agent_pos, core.agent_dir, core.carrying is not None, opened

    space = MultiDiscrete([core.width, core.height, 4, 2, 2])
    seen = TransformObservation(OneLayout(env), pose, space)
    kept = [0, 1, 2, 3, 5]  # the sensors would not show where a thing was dropped
    acting = TransformAction(seen, kept.__getitem__, Discrete(len(kept)))
    return TransformReward(acting, lambda reward: float(float(reward) > 0))


class Bsuite(gym.Env[Any, Any]):
    """A bsuite task whose ``sensors`` are attributes of it, with its optional reward noise."""

    def __init__(self, task: Any, sensors: dict[str, int], noise: float = 0) -> None:
        self.task, self.noise, self.sensor_names = task, noise, list(sensors)
        self.observation_space = MultiDiscrete(list(sensors.values()))
        self.action_space = Discrete(task.action_spec().num_values)

    def _observe(self) -> list[int]:
        return [int(getattr(self.task, f"_{name}")) for name in self.sensor_names]

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        if seed is not None:
            self.task._rng = np.random.RandomState(seed)
        self.task.reset()
        return self._observe(), {}

    def step(self, action: Any) -> Any:
        step = self.task.step(action)
        reward = step.reward + self.np_random.normal(0, self.noise)
        return self._observe(), reward, step.last(), False, {}


def catch(rows: int, columns: int, noise: float = 0) -> Env:
    sensors = {"ball_x": columns, "ball_y": rows, "paddle_x": columns}
    return TimeLimit(Bsuite(Catch(rows, columns), sensors, noise), rows)


def deep_sea(size: int, *, deterministic: bool = True) -> Env:
    task = DeepSea(size, deterministic, mapping_seed=0)
    return TimeLimit(Bsuite(task, {"row": size + 1, "column": size}), size + 1)


class Case(NamedTuple):
    make: Callable[[], Env]
    budget: int


TRIED = {
    "Dyna maze": Case(partial(classic, "DynaMaze-v0"), 250),
    "windy grid": Case(partial(classic, "WindyGridworld-v0"), 250),
    "windy grid, king's moves": Case(partial(classic, "WindyGridworldKings-v0"), 300),
    "firm lake, 10 x 10": Case(partial(lake, 10, 1, is_slippery=False), 600),
    "Catch": Case(partial(catch, 10, 5), 200),
    "deep sea, 10": Case(partial(deep_sea, 10), 600),
    "MiniGrid DoorKey-6x6": Case(partial(minigrid, "DoorKey-6x6"), 600),
    "classic grid": Case(partial(classic, "ClassicGridworld-v0"), 500),
    "sparse grid": Case(partial(classic, "SparseGridworld-v0"), 1000),
    "windy grid, gusts": Case(partial(classic, "WindyGridworldKingsStochastic-v0"), 2000),
    "lake, 6 x 6, one move in five slips": Case(partial(lake, 6, 2, success_rate=0.8), 2000),
    "Catch, noisy rewards": Case(partial(catch, 10, 5, 0.3), 1000),
    "deep sea, 6, with chance": Case(partial(deep_sea, 6, deterministic=False), 2000),
    "Taxi in the rain": Case(partial(gym.make, "Taxi-v4", is_rainy=True), 3000),
}
ASIDE = {
    "windy grid, king's moves or none": Case(partial(classic, "WindyGridworldKingsNoOp-v0"), 400),
    "MiniGrid DistShift1": Case(partial(minigrid, "DistShift1"), 1000),
    "Catch, 12 x 9": Case(partial(catch, 12, 9), 600),
    "lake, 8 x 8, one move in ten slips": Case(partial(lake, 8, 5, success_rate=0.9), 3000),
    "slippery lake, 5 x 5": Case(partial(lake, 5, 7), 4000),
}


class Score(NamedTuple):
    """``earned`` is the mean return of the rules, on fresh episodes."""

    earned: float
    length: float
    rules: int
    steps: int
    settled: bool
    seconds: float


def score(make: Callable[[], Env], steps: int, seed: int) -> Score:
    with warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        run = qlearn.learn(make(), steps=steps, seed=seed, effort="quick")
        seconds = time.process_time() - started
        env = gym.wrappers.RecordEpisodeStatistics(make())
        earned = qlearn.evaluate(run.kb, env, 100).mean
    return Score(
        earned, fmean(env.length_queue), len(run.kb), run.steps, bool(run.settled), seconds
    )


def mean(scores: Sequence[Score], measure: str) -> float:
    return fmean(getattr(one, measure) for one in scores)


def rows(cases: dict[str, Case]) -> Iterator[list[str]]:
    for name, (make, budget) in cases.items():
        early = [score(make, budget, seed) for seed in SEEDS]
        late = [score(make, MOST_STEPS, seed) for seed in SEEDS]
        yield [
            name,
            f"{mean(early, 'earned'):.3g} in {budget:,}",
            f"{mean(late, 'earned'):.3g} in {mean(late, 'steps'):,.0f}",
            f"{sum(one.settled for one in late)} of {len(late)}",
            f"{mean(late, 'rules'):.1f}",
        ]


if __name__ == "__main__":
    header = ["world", "return from a budget of steps", "at the end", "settled", "rules"]
    publish("outside_worlds", header, rows(ASIDE if sys.argv[1:] == ["aside"] else TRIED))
