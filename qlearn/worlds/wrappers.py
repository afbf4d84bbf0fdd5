"""What an environment's wrappers change. Its core and its ``spec`` know nothing of that."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym

Env = gym.Env[Any, Any]

_INERT = {
    "TimeLimit",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "HumanRendering",
}


def wrappers(env: Env) -> Iterator[gym.Wrapper[Any, Any, Any, Any]]:
    """From the outermost in."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


def time_limit(env: Env) -> int | None:
    limited = (layer for layer in wrappers(env) if isinstance(layer, gym.wrappers.TimeLimit))
    return min((layer._max_episode_steps for layer in limited), default=None)


def only_watches(layer: Env) -> bool:
    """Whether it is a wrapper of Gymnasium that changes no step, but for a time limit."""
    kind = type(layer)
    return kind.__name__ in _INERT and kind.__module__.startswith("gymnasium.")


def wrapper_attribute(env: Env, name: str) -> Any:
    """What a wrapper says under ``name``; None if only the core does."""
    return next((getattr(layer, name) for layer in wrappers(env) if hasattr(layer, name)), None)


def core_actions(env: Env, moves: Sequence[Any]) -> list[int] | None:
    """For each of ``moves``, the number of the core's action that it becomes.

    None if that is not known. A wrapper that changes actions only now and then, as sticky
    actions do, leaves their meaning as it was.
    """
    layers = [copy.copy(layer) for layer in wrappers(env) if isinstance(layer, gym.ActionWrapper)]
    space, unchanged = env.unwrapped.action_space, list(range(len(moves)))
    if not layers or not isinstance(space, gym.spaces.Discrete):
        return unchanged if env.action_space == space else None

    def becomes(move: Any) -> int:
        for layer in layers:
            move = layer.action(move)
        return int(move) - int(space.start)

    try:
        trials = [list(map(becomes, moves)) for _ in range(20)]
    except Exception:  # it is the user's code, and may need an episode under way
        return None
    if any(trial != trials[0] for trial in trials):
        return unchanged if env.action_space == space else None
    return trials[0] if all(0 <= number < space.n for number in trials[0]) else None
