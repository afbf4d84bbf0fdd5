"""From a name, a map file or an id to an environment."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym

from qlearn_bridge import InputError, MissingDependencyError

from ..knowledge.values import unknown
from . import minigrid
from .grid import read_map, scenario
from .quests import GoToGoal, KeyAndDoor

EnvLike = Any
"""One of NAMED, perhaps with a size; a map file; a Gymnasium id; or a ``gymnasium.Env``."""

NAMED: dict[str, Callable[..., gym.Env[Any, Any]]] = {
    "scenario1": partial(scenario, 1),
    "scenario2": partial(scenario, 2),
    "goal": GoToGoal,
    "key-door": KeyAndDoor,
}
_NAME = re.compile(rf"({'|'.join(NAMED)})(?::(\d{{1,6}})(?:x(\d{{1,6}}))?)?")


def make_env(source: EnvLike, **options: Any) -> gym.Env[Any, Any]:
    """``options`` go to ``gymnasium.make``; our own worlds take ``slip`` or ``is_slippery``."""
    if isinstance(source, gym.Env) and not options:
        return source
    if type(getattr(source, "action_space", None)).__module__.partition(".")[0] == "gym":
        raise InputError(
            f"{type(source).__name__} is an environment of the old Gym, not of Gymnasium; the "
            "package shimmy converts it"
        )
    if not isinstance(source, str | Path):
        raise InputError(
            "expected an environment (a gymnasium.Env), its id or a map file, not "
            f"{type(source).__name__}"
        )
    if named := _NAME.fullmatch(str(source).lower()):
        name, width, height = named.groups()
        size = (int(width), int(height or width)) if width else ()
        return NAMED[name](*size, slip=_slip(options))
    if isinstance(source, Path) or (source not in gym.registry and Path(source).is_file()):
        return read_map(source, _slip(options))
    minigrid.register(source)
    try:
        return gym.make(source, **options)
    except gym.error.DependencyNotInstalled as error:
        raise MissingDependencyError(f"{source}: {error}") from error
    except (gym.error.Error, ImportError, ValueError, TypeError, KeyError) as error:
        if options and not isinstance(error, gym.error.Error | ImportError):
            raise InputError(f"{source} does not take the options {options}: {error}") from None
        raise InputError(
            f"{source!r} is not {', '.join(NAMED)}, a map file or a Gymnasium id: {error}"
        ) from None


def _slip(options: dict[str, Any]) -> Any:
    """A slippery FrozenLake goes sideways in two moves of three."""
    for name in options.keys() - {"slip", "is_slippery"}:
        raise unknown("option", name, ("slip", "is_slippery"))
    if not isinstance(options.get("is_slippery", False), int):
        raise InputError(f"is_slippery is True or False, not {options['is_slippery']!r}")
    return options.get("slip", 2 / 3 if options.get("is_slippery") else 0)
