"""Small worlds whose best actions depend on how sensors stand to each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

Solved = tuple[dict[str, NDArray[Any]], NDArray[np.bool_]]
"""The sensors' columns, and whether each action is a best one in each state."""

_MOVES = (0, 1), (0, -1), (1, 0), (-1, 0)


def go_to_goal(size: int) -> Solved:
    x, y, goal_x, goal_y = cells = np.indices([size] * 4, np.int8).reshape(4, -1)
    best = np.column_stack([y < goal_y, y > goal_y, x < goal_x, x > goal_x])
    away = best.any(axis=1)
    return dict(zip(("x", "y", "goal_x", "goal_y"), cells[:, away], strict=True)), best[away]


def key_and_door(size: int) -> Solved:
    """The middle column is a wall with a locked door, and the goal is the top right corner."""
    wall, goal = size // 2, (size - 1, size - 1)
    line = range(size)
    states = [
        (x, y, key_x, key_y, door_y, has_key)
        for key_x, key_y, door_y, x, y, has_key in product(
            range(wall), line, line, line, line, (0, 1)
        )
        if (x < wall or has_key) and (x != wall or y == door_y) and (x, y) != goal
    ]

    def successors(state: Sequence[int]) -> list[tuple[int, ...] | None]:
        x, y, *rest = state
        moved = [None if (x + a, y + b) == goal else (x + a, y + b, *rest) for a, b in _MOVES]
        return [*moved, (*state[:-1], state[-1] or int(rest[:2] == [x, y]))]

    names = "x", "y", "key_x", "key_y", "door_y", "has_key"
    return dict(zip(names, np.array(states).T, strict=True)), _shortest(states, successors)


def _shortest(states: Sequence[Any], successors: Callable[[Any], list[Any]]) -> NDArray[np.bool_]:
    """The actions on a shortest way to None. A step to no state stays where it is."""
    numbers = {state: number for number, state in enumerate([*states, None])}
    after = np.array([[numbers.get(t, numbers[s]) for t in successors(s)] for s in states])
    steps = np.append(np.full(len(states), np.inf), 0)
    while (steps[:-1] != (shorter := 1 + steps[after].min(axis=1))).any():
        steps[:-1] = shorter
    return steps[after] == steps[:-1, None] - 1
