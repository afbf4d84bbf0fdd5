"""Episodes on record, and whether they contradict a stated model.

Playing proves nothing. It only catches a statement that is often wrong.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from ..knowledge.answers import state_text
from .interrupts import interruptibly
from .masks import Legal
from .sensing import State
from .stated import Choices, Graph, NoModelError, Stop
from .world import World

CHECKING_STEPS = 10_000
"""For what a user states. As many resets are tried."""
SHIPPED_STEPS = 1000
"""For the tables of qlearn and Gymnasium, which only a patch of their classes can belie."""

Steering = Callable[[State, Legal], int | None]
"""To an action, or None to give up the episode."""


@dataclass(frozen=True, slots=True)
class Recording:
    """``states`` and ``legal`` have one entry more than there are steps."""

    states: list[State]
    legal: list[Legal]
    actions: list[int]
    rewards: list[float]
    stop: Stop


def record(world: World, seed: int | None, steer: Steering, limit: int) -> Recording:
    episode = world.reset(seed)
    states, masks, actions, rewards = [world.state(episode.observation)], [episode.legal], [], []
    stop: Stop = None
    steps = episode.steps(lambda _, legal: steer(states[-1], legal), limit)
    for action, reward, observation, legal, terminated, truncated in steps:
        states.append(world.state(observation))
        masks.append(legal)
        actions.append(action)
        rewards.append(reward)
        stop = "end" if terminated else "cut" if truncated else None
    return Recording(states, masks, actions, rewards, stop)


def trial_runs(
    world: World, choices: Choices, limit: int | None, *, shipped: bool
) -> list[Recording]:
    """Episodes that take any of the ``choices``, and then bare resets. One has no seed."""
    rng, runs = random.Random(0), []

    def steer(state: State, legal: Legal) -> int | None:
        return rng.choice(actions) if (actions := choices(state, legal)) else None

    left, resets = (SHIPPED_STEPS, 0) if shipped else (CHECKING_STEPS, CHECKING_STEPS)
    for seed in interruptibly(chain([0, None], count(1))):
        runs.append(run := record(world, seed, steer, min(left, limit or left)))
        if (left := left - max(len(run.actions), 1)) <= 0 and len(runs) >= resets:
            break
    return runs


def check_runs(
    world: World, graph: Graph, runs: Iterable[Recording], *, masks: bool = True
) -> None:
    """Raises NoModelError unless the runs are paths of ``graph``, about as often as it says."""

    def text(state: State) -> str:
        return state_text(dict(zip(world.sensors, state, strict=True)))

    starts = {_comparable(graph.sensed(number)): number for number in range(len(graph.start_odds))}
    begun, arrived = Counter[int](), defaultdict[int, Counter[int]](Counter)
    for run in runs:
        if (number := starts.get(_comparable(run.states[0]))) is None:
            raise NoModelError(f"a reset gave {text(run.states[0])}, which is no stated start")
        begun[number] += 1
        for step, action in enumerate(run.actions):
            here = run.states[step]
            if masks and run.legal[step] != graph.legal(number):
                raise NoModelError(f"its action mask at {text(here)} was not the stated one")
            choice = next((c for c in graph.choices_in(number) if graph.actions[c] == action), None)
            if choice is None or (number := _arrival(graph, choice, run, step)) is None:
                ending = " and an end" * _ends_at(run, step)
                raise NoModelError(
                    f"in play, {world.actions[action]} at {text(here)} gave "
                    f"{text(run.states[step + 1])}, the reward {run.rewards[step]:g}{ending}, "
                    "which its model rules out"
                )
            arrived[choice][number] += 1
    samples = [(counts, _odds(graph, choice)) for choice, counts in arrived.items()]
    if not _fits([(begun, dict(enumerate(graph.start_odds)))]) or not _fits(samples):
        raise NoModelError("in play, its outcomes did not come as often as it states")


def _comparable(state: State) -> tuple[object, ...]:
    """NaN is not equal to itself."""
    return tuple([None if isinstance(v, float) and math.isnan(v) else v for v in state])


def _ends_at(run: Recording, step: int) -> bool:
    return run.stop == "end" and step == len(run.actions) - 1


def _arrival(graph: Graph, choice: int, run: Recording, step: int) -> int | None:
    """The state of the graph that a step has led to."""
    arrived = _comparable(run.states[step + 1])
    for outcome in graph.outcomes_of(choice):
        after = graph.successors[outcome]
        if (
            _comparable(graph.sensed(after)) == arrived
            and (graph.stops[after] == "end") == _ends_at(run, step)
            and math.isclose(graph.rewards[outcome], run.rewards[step], rel_tol=1e-6, abs_tol=1e-9)
        ):
            return after
    return None


def _odds(graph: Graph, choice: int) -> dict[Hashable, float]:
    odds = defaultdict[Hashable, float](float)
    for outcome in graph.outcomes_of(choice):
        odds[graph.successors[outcome]] += graph.shares[outcome]
    return odds


def _fits(samples: Iterable[tuple[Counter[int], Mapping[Any, float]]]) -> bool:
    """Whether the counts follow the odds: a chi-squared test, at about six standard deviations."""
    statistic, freedom = 0.0, 0
    for counts, odds in samples:
        total = counts.total()
        expected = {outcome: total * p for outcome, p in odds.items() if total * p >= 3}
        statistic += sum((counts[outcome] - n) ** 2 / n for outcome, n in expected.items())
        freedom += min(len(expected), len(odds) - 1)
    return statistic <= freedom + 6 * math.sqrt(2 * freedom) + 10
