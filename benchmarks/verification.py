"""The time and memory of ``verify``, beside the Storm model checker and networkx."""

from __future__ import annotations

import math
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import data
import gymnasium as gym
import networkx as nx
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from report import duration, publish, timed

import qlearn
from qlearn.worlds import World
from qlearn.worlds.rule_policy import RulePolicy
from qlearn.worlds.transitions import stated_starts

SIDE = 500
Case = tuple[qlearn.KnowledgeBase, Any]


def from_text(*lines: str) -> qlearn.KnowledgeBase:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "kb.rules").write_text("\n".join(lines))
        return qlearn.load(path)


def taxi(**options: Any) -> Case:
    states, q = data.taxi()
    places = ("red", "green", "yellow", "blue", "taxi")
    rows = [(row, column, places[p], places[d]) for row, column, p, d in states.tolist()]
    world = World(gym.make("Taxi-v4", **options))
    return qlearn.extract_q(rows, q, world.actions, world.sensors, effort="quick"), world.env


def open_field(side: int, *rules: str) -> Case:
    """Every cell is a start, and the goal is the top right corner."""
    rows = ["S" * (side - 1) + "G", *["S" * side] * (side - 1)]
    return from_text(*(rule.format(side - 1) for rule in rules)), qlearn.GridWorld(rows)


def lake(side: int) -> Case:
    env = gym.make("FrozenLake-v1", desc=generate_random_map(side, 0.99, seed=0)).unwrapped
    return from_text("true -> down", "row > column -> right"), env


class Corridor(gym.Env[Any, Any]):
    """It has no table, so it must be copied."""

    action_space = gym.spaces.Discrete(2)

    def __init__(self, length: int) -> None:
        self.observation_space, self.length = gym.spaces.Discrete(length), length

    def reset(self, **_: Any) -> tuple[int, dict[str, Any]]:
        self.place = 0
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.place = max(0, self.place + 2 * action - 1)
        return self.place, -1, self.place == self.length - 1, False, {}


def corridor(length: int) -> Case:
    return from_text("true -> 1"), Corridor(length)


class Field(gym.Env[Any, Any]):
    """No table either, and an array of what each cell costs, which its copies share."""

    sensor_names, action_names = ("x", "y"), ("east", "north")
    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.MultiDiscrete([SIDE, SIDE])
    costs = np.random.default_rng(0).integers(1, 9, (SIDE, SIDE))

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        self.place = np.zeros(2, int)
        return self.place.copy(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.place[action] += 1
        ended = self.place.min() == len(self.costs) - 1
        return self.place.copy(), -self.costs[tuple(self.place)], ended, False, {}


def field() -> Case:
    return from_text(*(rule.format(SIDE - 1) for rule in TIED)), Field()


TIED = "x < {} -> east", "y < {} -> north"
CASES: dict[str, Callable[[], Case]] = {
    "Taxi": taxi,
    "Taxi in the rain": partial(taxi, is_rainy=True),
    "a map, 50 x 50, with a tie in each cell": partial(open_field, 50, *TIED),
    "the same, 500 x 500": partial(open_field, SIDE, *TIED),
    "the same, with a circle": partial(open_field, SIDE, *TIED, "x={0} & y=400 -> west"),
    "a slippery lake, 500 x 500": partial(lake, SIDE),
    "a corridor, by copies": partial(corridor, SIDE * SIDE),
    "a field, 500 x 500, by copies": field,
}


def by_networkx(kb: qlearn.KnowledgeBase, env: Any) -> bool:
    """Only whether the rules can circle, on trust in the table: no odds, no shortest run."""
    world, graph = World(env), nx.DiGraph()
    actions, pending = RulePolicy(kb, world).inferred, list(stated_starts(world))
    graph.add_nodes_from(pending)
    for key in pending:
        for action in actions(world.sensing.state(key)):
            for _, after, _, ended in world.core.P[key][action]:
                if not ended:
                    pending += [after] * (after not in graph)
                    graph.add_edge(key, after)
    return nx.is_directed_acyclic_graph(graph)


def by_storm(kb: qlearn.KnowledgeBase, env: Any) -> tuple[float, bool, float | None]:
    """Storm's own seconds, whether an end is certain, and the expected return at the worst.

    It takes the table on trust, finds no counterexample, and iterates to its default precision.
    """
    import stormpy  # not before verify's memory has been measured
    from stormpy.datastructures import BitVector, SparseMatrixBuilder
    from stormpy.models import SparseMdp, SparseModelComponents, SparseRewardModel, StateLabeling

    world = World(env)
    actions, starts = RulePolicy(kb, world).inferred, stated_starts(world)
    keys = [None, *starts]  # state 0 is the end
    numbers = {key: number for number, key in enumerate(keys)}
    rows, columns, shares, groups, rewards = [0], [0], [1.0], [0], [0.0]
    for key in islice(keys, 1, None):
        groups.append(len(rewards))
        for action in actions(world.sensing.state(key)):
            odds, paid = {}, 0.0
            for share, after, reward, ended in world.core.P[key][action]:
                number = 0 if ended else numbers.setdefault(after, len(keys))
                keys += [after] * (number == len(keys))
                odds[number], paid = odds.get(number, 0) + share, paid + share * reward
            for number in sorted(odds):
                rows.append(len(rewards))
                columns.append(number)
                shares.append(odds[number])
            rewards.append(paid)
    began = time.process_time()
    matrix = SparseMatrixBuilder[float](force_dimensions=False, has_custom_row_grouping=True)
    matrix.add_next_values(rows, columns, shares, groups)
    labels = StateLabeling(len(keys))
    for name, own in {"end": [0], "init": range(1, len(starts) + 1)}.items():
        labels.add_label(name)
        labels.set_states(name, BitVector(len(keys), list(own)))
    paying = {"": SparseRewardModel[float](optional_state_action_reward_vector=rewards)}
    model = SparseMdp[float](SparseModelComponents[float](matrix.build(), labels, paying))

    def at_starts(formula: str) -> list[Any]:
        result = stormpy.model_checking(model, stormpy.parse_property(formula))
        return [result.get_value(number) for number in range(1, len(starts) + 1)]

    ends = min(at_starts('Pmin=? [F "end"]')) == 1
    total = np.dot(at_starts('Rmin=? [F "end"]'), list(starts.values())) if ends else None
    return time.process_time() - began, ends, total


def megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def measured(name: str) -> list[str]:
    kb, env = CASES[name]()
    limit, before = math.inf if "rain" in name else None, megabytes()
    options = {"max_steps": limit, "deterministic": "copies" in name}
    ours, report = timed(lambda: qlearn.verify(kb, env, **options), cpu=True)
    assert report.exact and (not report.holds or report.expected_return is not None)
    memory, storm, cycles = f"{megabytes()} MB ({before})", "", ""
    if hasattr(env.unwrapped, "P"):
        import_module("stormpy")
        seconds, (own, holds, total) = timed(lambda: by_storm(kb, env), cpu=True)
        assert holds == report.holds
        assert not holds or math.isclose(total, report.expected_return, rel_tol=1e-2)
        storm = f"{duration(seconds)} ({duration(own)})"
        if not report.chance:
            seconds, holds = timed(lambda: by_networkx(kb, env), cpu=True)
            assert holds == report.holds
            cycles = duration(seconds)
    answer = report.counterexample.kind if report.counterexample else "holds"
    return [name, f"{report.states:,}", answer, duration(ours), memory, storm, cycles]


def rows() -> Iterator[list[str]]:
    for name in CASES:  # each in a new process, for its peak memory
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            yield pool.apply(measured, (name,))


if __name__ == "__main__":
    header = ["world", "states", "answer", "`verify`", "peak memory (before `verify`)"]
    peers = ["Storm (its own share)", "networkx, cycles only"]
    publish("verification", header + peers, rows())
