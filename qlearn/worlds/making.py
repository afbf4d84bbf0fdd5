"""From a name, a map file or an id to an environment."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import gymnasium as gym

from qlearn_bridge import InputError, MissingDependencyError

from .grid import read_map, scenario

EnvLike = Any
"""``"scenario1"``, ``"scenario2"``, a map file, a Gymnasium id or a ``gymnasium.Env``."""


def make_env(source: EnvLike) -> gym.Env[Any, Any]:
    if isinstance(source, gym.Env):
        return source
    if not isinstance(source, str | Path):
        raise InputError(
            f"expected an environment, its id or a map file, not {type(source).__name__}"
        )
    if named := re.fullmatch(
        r"scenario([12])(?::(\d{1,6})x(\d{1,6}))?", str(source), re.IGNORECASE
    ):
        return scenario(*(int(part) for part in named.groups() if part))
    if isinstance(source, Path) or (source not in gym.registry and Path(source).is_file()):
        return read_map(source)
    try:
        return gym.make(source)
    except gym.error.DependencyNotInstalled as error:
        raise MissingDependencyError(f"{source}: {error}") from error
    except (gym.error.Error, ImportError, ValueError) as error:
        raise InputError(
            f"{source!r} is not scenario1, scenario2, a map file or a Gymnasium id: {error}"
        ) from None
