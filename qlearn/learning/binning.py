"""Learning on real-valued sensors: bins going in, the sensors' own units coming out."""

from __future__ import annotations

import random
from dataclasses import replace
from typing import Any

import numpy as np

from qlearn_bridge import Premise, Range, Rule
from qlearn_bridge.rules import Condition

from ..worlds.sensing import Bins, State, round_edges
from ..worlds.world import World

_SAMPLES = 5000


def choose_bins(world: World, count: int | None, seed: int) -> Bins:
    """Round edges over the values met by a random agent that often repeats its action."""
    dice, action = random.Random(seed), 0
    states: list[State] = []

    def wander(observation: Any, legal: tuple[int, ...]) -> int:
        nonlocal action
        states.append(world.state(observation))
        if action not in legal or dice.random() < 0.1 + 0.4 * (len(states) < _SAMPLES // 2):
            action = dice.choice(legal)
        return action

    while len(states) < _SAMPLES:
        sum(world.play(wander, dice.randrange(2**31), min(world.max_steps, 500)))
    real = [world.sensors.index(name) for name in world.sensing.real]
    count = count or max(3, min(16, round(1000 ** (1 / len(real)))))
    edges = {}
    for position in real:
        values = np.array([state[position] for state in states], float)
        values = values[np.isfinite(values)]
        low, high = np.quantile(values, [0.005, 0.995]) if len(values) else (0, 0)
        edges[position] = round_edges(float(low), float(high), count)
    return Bins(edges)


def in_own_units(rule: Rule, edges: dict[str, list[float]]) -> Rule:
    """``rule``, with each condition on bin numbers as the range that those bins cover."""
    premise = {
        s: _range(test, edges[s]) if s in edges else test for s, test in rule.premise.items()
    }
    return replace(rule, premise=Premise(premise))


def _range(test: Condition, edges: list[float]) -> Range:
    if isinstance(test, Range):
        first = 0 if test.low is None else int(test.low)
        beyond = len(edges) + 1 if test.high is None else int(test.high)
    else:
        first, beyond = int(test), int(test) + 1
    low = edges[first - 1] if first else None
    high = edges[beyond - 1] if beyond <= len(edges) else None
    return Range(low, high) if edges else Range(-float(np.finfo(float).max))
