"""The time and memory of ``verify``, beside the same check written with networkx."""

from __future__ import annotations

import math
import multiprocessing
import resource
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import data
import gymnasium as gym
import networkx as nx
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from report import duration, publish, timed

import qlearn
from qlearn.worlds import World
from qlearn.worlds.rollouts import rule_actions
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


TIED = "x < {} -> east", "y < {} -> north"
CASES: dict[str, Callable[[], Case]] = {
    "Taxi": taxi,
    "Taxi in the rain": partial(taxi, is_rainy=True),
    "a map, 50 x 50, with a tie in each cell": partial(open_field, 50, *TIED),
    "the same, 500 x 500": partial(open_field, SIDE, *TIED),
    "the same, with a circle": partial(open_field, SIDE, *TIED, "x={0} & y=400 -> west"),
    "a slippery lake, 500 x 500": partial(lake, SIDE),
    "a corridor, by copies": partial(corridor, SIDE * SIDE),
}


def by_networkx(kb: qlearn.KnowledgeBase, env: Any) -> bool:
    """Only whether the rules can circle, on trust in the table: no odds, no shortest run."""
    world, graph = World(env), nx.DiGraph()
    actions, pending = rule_actions(kb, world), list(stated_starts(world))
    graph.add_nodes_from(pending)
    for key in pending:
        for action in actions(world.sensing.state(key)):
            for _, after, _, ended in world.core.P[key][action]:
                if not ended:
                    pending += [after] * (after not in graph)
                    graph.add_edge(key, after)
    return nx.is_directed_acyclic_graph(graph)


def measured(name: str) -> list[str]:
    kb, env = CASES[name]()
    limit = math.inf if "rain" in name else None
    ours, report = timed(lambda: qlearn.verify(kb, env, max_steps=limit), cpu=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peer = ""
    if not report.chance and hasattr(env.unwrapped, "P"):
        seconds, holds = timed(lambda: by_networkx(kb, env), cpu=True)
        assert holds == report.holds
        peer = duration(seconds)
    answer = report.counterexample.kind if report.counterexample else "holds"
    assert report.exact and (not report.holds or report.expected_return is not None)
    return [name, f"{report.states:,}", answer, duration(ours), f"{peak >> 10} MB", peer]


def rows() -> Iterator[list[str]]:
    for name in CASES:  # each in a new process, for its peak memory
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            yield pool.apply(measured, (name,))


if __name__ == "__main__":
    header = ["world", "states", "answer", "`verify`", "peak memory", "networkx, cycles only"]
    publish("verification", header, rows())
