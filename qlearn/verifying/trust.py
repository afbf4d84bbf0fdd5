"""Which code a table of transitions, or a list of starts, speaks for."""

from __future__ import annotations

import inspect
from typing import Any

import gymnasium as gym

from ..worlds.world import World
from ..worlds.wrappers import only_watched

_HOMES = "gymnasium.envs.", "qlearn."
_BESIDE_THE_STEPS = "__init__", "render", "close"


def is_familiar(world: World) -> bool:
    """Whether nothing but Gymnasium's or qlearn's own code takes the steps and the resets."""
    core = world.core
    inherited = {
        name
        for kind in filter(_is_at_home, type(core).__mro__)
        for name, own in vars(kind).items()
        if inspect.isfunction(own) or isinstance(own, property)
    }
    names = inherited.difference(_BESIDE_THE_STEPS) | {"step", "reset"}
    methods = (inspect.getattr_static(core, name) for name in names)
    return only_watched(world.env) and all(_is_at_home(getattr(m, "fget", m)) for m in methods)


def _is_at_home(code: object) -> bool:
    return str(getattr(code, "__module__", "")).startswith(_HOMES)


def speaks_for(core: Any, method: str, *statements: str) -> bool:
    """Whether the core's ``statements`` are meant for its ``method``.

    A class that overrides the method has inherited them, unless it makes one itself.
    """
    if method in vars(core):
        return False
    kinds = [vars(kind) for kind in type(core).__mro__ if kind is not gym.Env]
    defining = [place for place, own in enumerate(kinds) if method in own]
    return len(defining) < 2 or any(own.keys() & statements for own in kinds[: defining[0] + 1])


def leaves_its_table(core: Any) -> bool:
    """Taxi's fickle passenger is the one option in Gymnasium that its tables leave out."""
    return bool(getattr(core, "fickle_passenger", False))
