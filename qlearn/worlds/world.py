"""An environment as the rest of qlearn sees it: named sensors, named actions, an end."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from qlearn_bridge import InputError, MissingDependencyError
from qlearn_bridge.values import Value, key, unknown

from .grid import read_map, scenario
from .known import NAMES, class_name, decoded_sensing
from .sensing import Sensing, State, space_sensing

MAX_STEPS = 10_000
MAX_ACTIONS = 1000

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


class World:
    """Actions are numbered from 0 here; ``actions`` names them and ``moves`` feeds ``step``.

    An environment may name things itself, with ``sensor_names`` and ``action_names``.
    """

    def __init__(self, source: EnvLike, max_steps: int | None = None) -> None:
        self.env = env = make_env(source)
        self.core: Any = env.unwrapped
        spec = env.spec
        self.name = (
            str(source) if env is not source else spec.id if spec else type(self.core).__name__
        )
        self.time_limit: int | None = max_steps or (spec.max_episode_steps if spec else None)
        self.max_steps: int = self.time_limit or getattr(self.core, "max_steps", MAX_STEPS)
        sensors, actions = NAMES.get(class_name(self.core), (None, None))
        self.moves, self.actions = _actions(env.action_space)
        if env.action_space == self.core.action_space:  # else a wrapper has changed their meaning
            actions = getattr(self.core, "action_names", actions)
            if actions is not None:
                if len(set(actions)) != len(self.moves):
                    raise InputError(f"action_names must be {len(self.moves)} distinct names")
                self.actions = tuple(actions)
        self.sensing = self._sensing(sensors)
        self._numbers = {key(move): i for i, move in enumerate(self.moves) if isinstance(move, int)}
        self._numbers |= {key(action): i for i, action in enumerate(self.actions)}
        self.everything = tuple(range(len(self.moves)))
        self._masks: dict[object, tuple[int, ...]] = {}
        self.pickers: dict[tuple[int, ...], Callable[[list[float]], tuple[float, ...]]] = {}
        """For each mask met, what takes the legal actions' values from a row, as a tuple."""
        self.own_mask = self._own_mask()

    def _sensing(self, names: Sequence[str] | None) -> Sensing:
        unchanged = self.env.observation_space == self.core.observation_space
        if unchanged and (decoded := decoded_sensing(self.core)):
            return decoded
        sensing = space_sensing(self.env.observation_space)
        names = getattr(self.core, "sensor_names", names)
        return sensing.named(names) if unchanged and names is not None else sensing

    def _own_mask(self) -> Callable[[Any], Any] | None:
        space = self.env.observation_space
        if isinstance(space, spaces.Dict) and "action_mask" in space.spaces:
            return lambda observation: observation["action_mask"]
        if self.env.has_wrapper_attr("action_masks"):
            masks = self.env.get_wrapper_attr("action_masks")
            return lambda _: masks()
        return None

    @property
    def sensors(self) -> tuple[str, ...]:
        return tuple(self.sensing.domains)

    @property
    def scoring_limit(self) -> int:
        """Without a time limit of its own, a world stops a looping policy early."""
        return self.time_limit or max(1000, len(getattr(self.core, "cells", ())))

    def state(self, observation: Any) -> State:
        return self.sensing.state(self.sensing.key(observation))

    def number(self, action: Value) -> int:
        """The number of an action, given by its name or as ``step`` takes it."""
        if (found := self._numbers.get(key(action))) is None:
            raise unknown("action", action, self.actions)
        return found

    def legal(self, observation: Any, info: dict[str, Any]) -> tuple[int, ...]:
        """The actions that the mask allows; the same tuple object for the same mask."""
        mask = self.own_mask(observation) if self.own_mask else info.get("action_mask")
        if mask is None:
            return self.everything
        name = mask.tobytes() if type(mask) is np.ndarray else tuple(mask)
        if (allowed := self._masks.get(name)) is None:
            if np.size(mask) != len(self.moves):
                raise InputError(
                    f"the action mask has {np.size(mask)} entries for {len(self.moves)} actions"
                )
            if not (allowed := tuple(np.flatnonzero(mask).tolist())):
                raise InputError("the action mask allows no action, but the episode has not ended")
            self._masks[name] = allowed
            self.pickers[allowed] = (
                itemgetter(*allowed, allowed[0]) if len(allowed) == 1 else itemgetter(*allowed)
            )
        return allowed

    def play(
        self, choose: Callable[[Any, tuple[int, ...]], int], seed: int, limit: int | None = None
    ) -> Iterator[float]:
        """The rewards of one episode, in which ``choose`` gets observation and legal actions."""
        observation, info = self.env.reset(seed=seed)
        for _ in range(limit or self.max_steps):
            action = choose(observation, self.legal(observation, info))
            observation, reward, terminated, truncated, info = self.env.step(self.moves[action])
            yield float(reward)
            if terminated or truncated:
                return


def _actions(space: spaces.Space[Any]) -> tuple[tuple[Any, ...], tuple[Value, ...]]:
    if isinstance(space, spaces.Discrete):
        choices = [range(int(space.start), int(space.start + space.n))]
    elif isinstance(space, spaces.MultiDiscrete):
        starts = space.start.ravel().tolist()
        choices = [
            range(low, low + n) for low, n in zip(starts, space.nvec.ravel().tolist(), strict=True)
        ]
    elif isinstance(space, spaces.MultiBinary):
        choices = [range(2)] * int(np.prod(space.shape))
    else:
        kind = "continuous" if isinstance(space, spaces.Box) else f"of type {type(space).__name__}"
        raise InputError(
            f"the actions are {kind}, but a rule ends in one of a few discrete actions"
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
