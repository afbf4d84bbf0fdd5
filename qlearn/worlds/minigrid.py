"""MiniGrid's observations as readable sensors.

Its image has three numbers for each cell: the object, its colour and a door's state. Here a cell
is two sensors, such as ``ahead2_left1=key`` and ``ahead2_left1_colour=yellow``.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces

from qlearn_bridge import InputError

from ..extras import needs
from ..knowledge.sensors import Domain
from .sensing import MAX_SENSORS, Sensing, State
from .wrappers import Env, wrappers

ACTIONS = ("left", "right", "forward", "pickup", "drop", "toggle", "done")

# In the order of their numbers in minigrid.core.constants.
_OBJECTS = ("unseen", "empty", "wall", "floor", "door", "key", "ball", "box", "goal", "lava")
_COLOURS = ("red", "green", "blue", "purple", "yellow", "grey")
_DOORS = ("open_door", "closed_door", "locked_door")
_DIRECTIONS = ("east", "south", "west", "north")

_PAINTED = ("floor", "door", "key", "ball", "box")
"""The other objects have one colour each, and rules should name the object instead."""
_NONE = "none"
_KINDS = (*(name for name in _OBJECTS if name != "door"), *_DOORS)
_AGENTS = tuple(f"agent_{direction}" for direction in _DIRECTIONS)


def register(name: object) -> None:
    """MiniGrid's ids are known to Gymnasium only once it has been imported."""
    if isinstance(name, str) and name.startswith(("MiniGrid-", "BabyAI-")):
        with needs("minigrid", name):
            import minigrid  # noqa: F401


def is_minigrid(core: Any) -> bool:
    return any(kind.__module__ == "minigrid.minigrid_env" for kind in type(core).__mro__)


def minigrid_sensing(env: Env) -> Sensing | None:
    """None if a wrapper has made something else of the observation."""
    space = env.observation_space
    parts = dict(space.spaces) if isinstance(space, spaces.Dict) else {"image": space}
    image, core = parts.get("image"), env.unwrapped.observation_space
    layers = {type(layer).__name__ for layer in wrappers(env)}
    whole = "FullyObsWrapper" in layers
    if (
        not (isinstance(image, spaces.Box) and isinstance(core, spaces.Dict))
        or not parts.keys() <= {"image", "direction", "mission"}
        or not (image == core.get("image") or whole or "ViewSizeWrapper" in layers)
        or (image.dtype.name, image.shape[2:]) != ("uint8", (3,))
        or "SymbolicObsWrapper" in layers
    ):
        return None
    width, height, _ = image.shape
    domains: dict[str, Domain] = {}
    for x, y in np.ndindex(width, height):
        cell = f"x{x}_y{y}" if whole else _cell_name(height - 1 - y, x - width // 2)
        domains |= {cell: _KINDS + _AGENTS * whole, f"{cell}_colour": (*_COLOURS, _NONE)}
    named = isinstance(space, spaces.Dict)
    if turning := "direction" in parts:
        domains["direction"] = _DIRECTIONS
    if told := type(parts.get("mission")).__name__ == "MissionSpace":
        domains |= {"mission": None, "mission_object": None, "mission_colour": (*_COLOURS, _NONE)}
    if len(domains) > MAX_SENSORS:
        raise InputError(
            f"a view of {width} x {height} cells makes {len(domains)} sensors, and the limit is "
            f"{MAX_SENSORS}; use the agent's own view"
        )

    def key(observation: Any) -> Hashable:
        cells = np.asarray(observation["image"] if named else observation, np.uint8).tobytes()
        direction = (_DIRECTIONS[observation["direction"]],) if turning else ()
        return cells, direction + (_mission(observation["mission"]) if told else ())

    def state(copied: tuple[bytes, State]) -> State:
        cells, rest = copied
        values: list[str] = []
        for start in range(0, len(cells), 3):
            values += _cell(cells[start : start + 3])
        return (*values, *rest)

    return Sensing(domains, key, state)


def _cell_name(ahead: int, right: int) -> str:
    """In its own cell the agent sees what it carries."""
    steps = {"ahead": ahead, "left": -right, "right": right}
    return "_".join(f"{way}{count}" for way, count in steps.items() if count > 0) or "carrying"


@cache
def _cell(code: bytes) -> tuple[str, str]:
    number, colour, state = code
    if number == len(_OBJECTS):
        return _AGENTS[state], _NONE
    if number > len(_OBJECTS) or colour >= len(_COLOURS):
        raise InputError(f"the cell {list(code)} holds none of MiniGrid's own objects")
    kind = _OBJECTS[number]
    paint = _COLOURS[colour] if kind in _PAINTED else _NONE
    return _DOORS[state] if kind == "door" else kind, paint


def _mission(text: str) -> State:
    """The text, and the first object and colour that it names."""
    words = text.replace(",", " ").split()
    kind, colour = (next((w for w in words if w in known), _NONE) for known in (_OBJECTS, _COLOURS))
    return text, kind, colour
