"""Random worlds for the agents' benchmark."""

from __future__ import annotations

import random

import networkx as nx

from qlearn import GridWorld


def _world(cells: dict[tuple[int, int], str], width: int, height: int) -> GridWorld:
    return GridWorld(["".join(cells[x, y] for x in range(width)) for y in range(height)])


def watery(seed: int, water_seed: int | None = None, width: int = 12, height: int = 9) -> GridWorld:
    """Any start and goal, and a fifth of the cells water, with a dry way left.

    ``water_seed`` lays the water out anew around the same start and goal.
    """
    grid = nx.grid_2d_graph(width, height)
    start, goal = random.Random(seed).sample(sorted(grid), 2)
    dice = random.Random(f"{seed} {water_seed}")
    while True:
        cells = {cell: "~" if dice.random() < 0.2 else "." for cell in grid} | {
            start: "S",
            goal: "G",
        }
        if nx.has_path(grid.subgraph(c for c in grid if cells[c] != "~"), start, goal):
            return _world(cells, width, height)


def maze(seed: int, rooms: int = 7) -> GridWorld:
    """A random spanning tree of corridors, from one corner to the opposite one."""
    dice, grid, side = random.Random(seed), nx.grid_2d_graph(rooms, rooms), 2 * rooms - 1
    nx.set_edge_attributes(grid, {edge: dice.random() for edge in grid.edges}, "weight")
    cells = {(x, y): "#" if x % 2 or y % 2 else "." for x in range(side) for y in range(side)}
    for (x1, y1), (x2, y2) in nx.minimum_spanning_edges(grid, data=False):
        cells[x1 + x2, y1 + y2] = "."
    return _world(cells | {(0, 0): "S", (side - 1, side - 1): "G"}, side, side)
