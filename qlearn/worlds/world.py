"""An environment as the rest of qlearn sees it: named sensors, named actions, an end."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from qlearn_bridge import InputError, QlearnWarning

from ..knowledge.values import Value, key, unknown, whole
from .grid import GridWorld
from .known import NAMES, class_name, decoded_sensing
from .making import EnvLike, make_env
from .sensing import Sensing, State, space_sensing
from .wrappers import core_actions, time_limit, wrapper_attribute, wrappers

MAX_STEPS = 10_000
BRIEF_STEPS = 1000
"""Where scoring cuts episodes once one has run to MAX_STEPS: the policy is going in circles."""
MAX_ACTIONS = 1000

Chooser = Callable[[Any, tuple[int, ...]], int]
"""From an observation and the legal actions to an action's number."""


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
        self._asked = None if max_steps is None else whole("max_steps", max_steps, 1)
        self.time_limit = self._asked or time_limit(env)
        self.max_steps = self._asked or max(self.time_limit or 0, _own_limit(self.core))
        """Where we cut an episode that the environment has not ended."""
        self._brief = self.max_steps if self.time_limit else _brief_limit(self.core)
        self._ends_late: bool | None = None
        sensors, actions = NAMES.get(class_name(self.core), (None, None))
        self.moves, self.actions = _actions(env.action_space)
        self.core_actions = core_actions(env, self.moves)
        if (names := self._action_names(getattr(self.core, "action_names", actions))) is not None:
            if len(set(names)) != len(self.moves):
                raise InputError(f"action_names must be {len(self.moves)} distinct names")
            self.actions = tuple(names)
        self.sensing = self._sensing(sensors)
        self._numbers = {key(move): i for i, move in enumerate(self.moves) if isinstance(move, int)}
        self._numbers |= {key(action): i for i, action in enumerate(self.actions)}
        self.everything = tuple(range(len(self.moves)))
        self._masks: dict[object, tuple[int, ...]] = {}
        self.pickers: dict[tuple[int, ...], Callable[[list[float]], tuple[float, ...]]] = {}
        """For each mask met, what takes the legal actions' values from a row, as a tuple."""
        self.own_mask = self._own_mask()

    def _action_names(self, of_core: Sequence[Value] | None) -> Sequence[Value] | None:
        """The core's names follow its actions through the wrappers."""
        if (own := wrapper_attribute(self.env, "action_names")) is not None:
            return own  # type: ignore[no-any-return]
        numbers = self.core_actions
        if of_core is None or numbers is None or len(set(numbers)) < len(numbers):
            return None
        rearranged = numbers != sorted(numbers) or self.env.action_space != self.core.action_space
        return [of_core[n] for n in numbers if n < len(of_core)] if rearranged else of_core

    def _sensing(self, names: Sequence[str] | None) -> Sensing:
        if (own := wrapper_attribute(self.env, "sensor_names")) is not None:
            return space_sensing(self.env.observation_space).named(own)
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
            if self._mask_is_cores() and np.size(mask) > max(numbers := self.core_actions or [0]):
                mask = np.ravel(mask)[numbers]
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

    def _mask_is_cores(self) -> bool:
        """Whether actions are rearranged, by wrappers that pass the core's mask on as it is."""
        if self.core_actions is None or wrapper_attribute(self.env, "action_masks"):
            return False
        layers = [own for own in wrappers(self.env) if isinstance(own, gym.ActionWrapper)]
        return bool(layers) and all(type(own).step is gym.ActionWrapper.step for own in layers)

    def play(self, choose: Chooser, seed: int, limit: int) -> tuple[list[float], bool]:
        """The rewards of one episode, and whether it ended within ``limit`` steps."""
        observation, info = self.env.reset(seed=seed)
        rewards: list[float] = []
        ended = False
        while not ended and len(rewards) < limit:
            action = choose(observation, self.legal(observation, info))
            observation, reward, terminated, truncated, info = self.env.step(self.moves[action])
            rewards.append(float(reward))
            ended = bool(terminated or truncated)
        check_reward(sum(rewards))
        return rewards, ended

    def play_for_score(self, choose: Chooser, seed: int) -> tuple[list[float], bool]:
        """As :meth:`play`. The first long episode shows whether such ones end here at all."""
        limit = self._brief if self._ends_late is False else self.max_steps
        rewards, ended = self.play(choose, seed, limit)
        if self._ends_late is None and len(rewards) > self._brief:
            self._ends_late = ended
        return rewards if ended or self._ends_late else rewards[: self._brief], ended

    def warn_of_cuts(self, cut: int, episodes: int, limit: int, whose: str) -> None:
        """Nobody need be told of a limit that they set themselves."""
        if cut and self._asked is None:
            warnings.warn(
                f"{cut:,} of {whose} {episodes:,} episodes were cut at {limit:,} steps, as "
                f"{self.name} had not ended them; max_steps (--max-steps) sets that limit",
                QlearnWarning,
                stacklevel=4,
            )


def check_reward(total: float) -> None:
    if not math.isfinite(total):
        raise InputError(f"the environment paid a reward of {total}")


def _own_limit(core: Any) -> int:
    own = getattr(core, "max_steps", None)
    if isinstance(core, GridWorld):
        return core.max_steps
    return max(MAX_STEPS, own if isinstance(own, int) else 0)


def _brief_limit(core: Any) -> int:
    return max(BRIEF_STEPS, len(core.cells) if isinstance(core, GridWorld) else 0)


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
