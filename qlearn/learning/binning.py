"""Learning on real-valued sensors: bins going in, the sensors' units coming out."""

from __future__ import annotations

import random
from dataclasses import replace
from typing import Any

import numpy as np

from ..knowledge.conditions import Missing, Present, Range
from ..knowledge.rules import Premise, Rule
from ..worlds.sensing import Bins, State, round_edges
from ..worlds.world import World

_SAMPLES = 5000
"""Steps of wandering: enough for the outer quantiles."""
_EPISODE_STEPS = 500
"""So that at least ten starts are seen."""
_SWITCHING = 0.5, 0.1
"""The chance of a new action, in each half: jitter finds the middle, and persistence the edges."""
_CELLS, _FEWEST, _MOST = 1000, 3, 16
"""A table of about so many cells is learnt in seconds; and the bins of one sensor."""
_LEAST_EVIDENCE, _WIDEST_GRID = 20, 100
"""Whole numbers get no bins if so many steps have shown no others, and they lie so close."""


def wander(world: World, seed: int, budget: int | None) -> list[State]:
    """The states met by a random agent that often repeats its action, in a fifth of ``budget``."""
    dice, action = random.Random(seed), 0
    samples = _SAMPLES if budget is None else min(_SAMPLES, budget // 5)
    states: list[State] = []

    def choose(observation: Any, legal: tuple[int, ...]) -> int:
        nonlocal action
        states.append(world.state(observation))
        if action not in legal or dice.random() < _SWITCHING[len(states) >= samples // 2]:
            action = dice.choice(legal)
        return action

    while left := samples - len(states):
        world.play(choose, dice.randrange(2**31), min(world.max_steps, _EPISODE_STEPS, left))
    return states


def needs_bins(world: World, states: list[State]) -> bool:
    """False if the real sensors have shown only a few whole numbers, as on a grid."""
    values = np.array([[state[place] for place in _real(world)] for state in states], float)
    counted = len(states) >= _LEAST_EVIDENCE and np.isfinite(values).all()
    return not (
        counted and (values % 1 == 0).all() and np.ptp(values, axis=0).max() <= _WIDEST_GRID
    )


def _real(world: World) -> list[int]:
    return [world.sensors.index(name) for name in world.sensing.real]


def choose_bins(world: World, states: list[State], count: int | None) -> Bins:
    """Round edges over the values in ``states``."""
    real = _real(world)
    count = count or max(_FEWEST, min(_MOST, round(_CELLS ** (1 / len(real)))))
    edges = {}
    for position in real:
        values = np.array([state[position] for state in states], float)
        values = values[np.isfinite(values)]
        low, high = np.quantile(values, [0.005, 0.995]) if len(values) else (0, 0)
        edges[position] = round_edges(float(low), float(high), count)
    return Bins(edges)


def in_sensor_units(rule: Rule, edges: dict[Any, list[float]]) -> Rule:
    """``rule``, with each condition on bin numbers as the range that those bins cover."""
    premise = {
        s: _range(test, edges[s])
        if s in edges and not isinstance(test, Missing | Present)
        else test
        for s, test in rule.premise.items()
    }
    return replace(rule, premise=Premise(premise))


def _range(test: Any, edges: list[float]) -> Range:
    if isinstance(test, Range):
        first = 0 if test.low is None else int(test.low)
        beyond = len(edges) + 1 if test.high is None else int(test.high)
    else:
        first, beyond = int(test), int(test) + 1
    low = edges[first - 1] if first else None
    high = edges[beyond - 1] if beyond <= len(edges) else None
    return Range(low, high) if edges else Range(-float(np.finfo(float).max))
