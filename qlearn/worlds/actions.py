"""An action space as a few moves, each with the name that rules give it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..knowledge.values import Value, is_number

MAX_ACTIONS = 1000

Moves = tuple[tuple[Any, ...], tuple[Value, ...]]
"""What ``step`` takes for each action, and the action's name."""


def is_continuous(space: spaces.Space[Any]) -> bool:
    return isinstance(space, spaces.Box)


def discrete_moves(space: spaces.Space[Any]) -> Moves:
    if isinstance(space, spaces.Discrete):
        choices = [range(int(space.start), int(space.start + space.n))]
    elif isinstance(space, spaces.MultiDiscrete):
        starts = space.start.ravel().tolist()
        choices = [
            range(low, low + n) for low, n in zip(starts, space.nvec.ravel().tolist(), strict=True)
        ]
    elif isinstance(space, spaces.MultiBinary):
        choices = [range(2)] * int(np.prod(space.shape))
    elif is_continuous(space):
        raise InputError(
            "the actions are continuous, but a rule ends in one of a few discrete actions. Train "
            "a policy and distil it, which cuts them into levels"
        )
    else:
        raise InputError(
            f"the actions are of type {type(space).__name__}, but a rule ends in one of a few "
            "discrete actions"
        )
    combinations = list(
        itertools.islice(
            itertools.product(*(c[: MAX_ACTIONS + 1] for c in choices)), MAX_ACTIONS + 1
        )
    )
    if len(combinations) > MAX_ACTIONS:
        raise InputError(f"there are more than {MAX_ACTIONS:,} actions")
    if isinstance(space, spaces.Discrete):
        return tuple(choices[0]), tuple(choices[0])
    moves = tuple(np.array(each, space.dtype).reshape(space.shape) for each in combinations)
    return moves, tuple(",".join(map(str, each)) for each in combinations)


def level_name(numbers: Iterable[float]) -> Value:
    """A continuous action as rules name it: its number, or its numbers with commas between."""
    plain = [int(own) if float(own).is_integer() else float(own) for own in numbers]
    return plain[0] if len(plain) == 1 else ",".join(map(str, plain))


def level_moves(space: Any, levels: Iterable[Value]) -> Moves:
    """The points of a continuous space that ``levels`` name."""
    names = tuple(levels)
    return tuple(_point(space, name) for name in names), names


def _point(space: spaces.Box, name: Value) -> NDArray[Any]:
    try:
        numbers = [name] if is_number(name) else list(map(float, str(name).split(",")))
    except ValueError:
        numbers = []
    if len(numbers) != (size := math.prod(space.shape)):
        wanted = "a number" if size == 1 else f"{size} numbers with commas between them"
        raise InputError(f"the actions are continuous, so each must be {wanted}, not {name!r}")
    exact = np.array(numbers, float).reshape(space.shape)
    with np.errstate(all="ignore"):
        point = exact.astype(space.dtype)
    if not (np.isfinite(exact).all() and np.allclose(point, exact) and space.contains(point)):
        raise InputError(f"the action {name!r} is not in {space}")
    return point
