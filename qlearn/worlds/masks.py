"""Action masks, in the layouts of Gymnasium's ``Space.sample`` and of sb3-contrib.

==============  ==========================================  ==============================
actions         Gymnasium                                   sb3-contrib
==============  ==========================================  ==============================
Discrete        a flag for each action                      the same
MultiDiscrete   a tuple, with a block of flags for a part   the blocks, joined
MultiBinary     for each bit 0 or 1, or 2 to leave it free  two flags a bit: may be 0, 1
==============  ==========================================  ==============================

A mask of no such size may have a flag for each combination of the parts.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Hashable, Sequence
from functools import reduce
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from .actions import part_sizes
from .wrappers import Env, wrapper_attribute, wrappers

Legal = tuple[int, ...]
"""The numbers of the actions that a mask allows, ascending."""

_REMEMBERED = 10_000


class Masks:
    """Finds an environment's mask, and reads it."""

    def __init__(self, env: Env, core_actions: Sequence[int] | None) -> None:
        self._space, seen = env.action_space, env.observation_space
        self._observed = isinstance(seen, spaces.Dict) and "action_mask" in seen.spaces
        has_method = env.has_wrapper_attr("action_masks")
        self.method = env.get_wrapper_attr("action_masks") if has_method else None
        self._core_actions = list(core_actions) if core_actions and _passes_mask_on(env) else None
        self._known: dict[Hashable, Legal] = {}

    def with_env(self, env: Env) -> Masks:
        """Those of a copy of the environment."""
        twin = copy.copy(self)
        twin.method = self.method and env.get_wrapper_attr("action_masks")
        return twin

    @property
    def outside_info(self) -> bool:
        """Whether there is a mask even where ``info`` has none."""
        return self._observed or self.method is not None

    def legal(self, observation: Any, info: dict[str, Any]) -> Legal | None:
        """None if there is no mask."""
        if self._observed:
            mask = observation["action_mask"]
        else:
            mask = self.method() if self.method else info.get("action_mask")
        if mask is None:
            return None
        if (legal := self._known.get(key := _key(mask))) is None:
            if len(self._known) == _REMEMBERED:
                self._known.clear()
            legal = self._known[key] = tuple(np.flatnonzero(self._flags(mask)).tolist())
        return legal

    def _flags(self, mask: Any) -> NDArray[np.bool_]:
        if self._core_actions and not _has_blocks(mask) and np.size(mask) > max(self._core_actions):
            return _as_flags(mask)[self._core_actions]
        return action_flags(mask, self._space)


def _passes_mask_on(env: Env) -> bool:
    """Whether actions are rearranged, by wrappers that leave the core's mask as it is."""
    if wrapper_attribute(env, "action_masks"):
        return False
    layers = [layer for layer in wrappers(env) if isinstance(layer, gym.ActionWrapper)]
    return bool(layers) and all(type(layer).step is gym.ActionWrapper.step for layer in layers)


def _key(mask: Any) -> Hashable:
    """Bytes alone would not do: they depend on the type, and those of objects are addresses."""
    if type(mask) is np.ndarray and not (dtype := mask.dtype).hasobject:
        return dtype, mask.tobytes()
    return tuple(map(_key, mask)) if _has_blocks(mask) else _key(_numbers(mask))


def _has_blocks(mask: Any) -> bool:
    listed = isinstance(mask, tuple | list) or getattr(mask, "dtype", None) == np.object_
    return listed and len(mask) > 0 and np.iterable(mask[0])


def _blocks(mask: Any) -> list[NDArray[np.bool_]]:
    if _has_blocks(mask):
        return [block for part in mask for block in _blocks(part)]
    return [_as_flags(mask)]


def _numbers(mask: Any) -> NDArray[Any]:
    numbers = np.ravel(mask.tolist() if hasattr(mask, "tolist") else mask)
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"an action mask is an array of flags, not {mask!r}")
    return numbers


def _as_flags(mask: Any) -> NDArray[np.bool_]:
    numbers = _numbers(mask)
    if not (numbers >= 0).all():  # in a mask that is added to logits, 0 means allowed
        raise InputError(f"an action mask has 1 for allowed and 0 for forbidden, not {mask!r}")
    return numbers.astype(bool)


def action_flags(mask: Any, space: spaces.Space[Any]) -> NDArray[np.bool_]:
    """For each action of ``space``, whether ``mask`` allows it."""
    sizes = part_sizes(space)
    if isinstance(space, spaces.MultiDiscrete) and _has_blocks(mask):
        blocks = _blocks(mask)
        if list(map(len, blocks)) == sizes:
            return _combined(_with_defaults(blocks))
        if len(blocks) > 1:
            raise InputError(
                f"the action mask has blocks of {list(map(len, blocks))} entries, but the parts "
                f"of an action have {sizes} values"
            )
    flags = _as_flags(mask)
    if len(flags) == sum(sizes):
        return _combined(np.split(flags, np.cumsum(sizes)[:-1]))
    if len(flags) == math.prod(sizes):
        return flags
    if isinstance(space, spaces.MultiBinary) and len(flags) == len(sizes):
        return _combined(_bit_blocks(_numbers(mask)))
    wanted = f"{sizes[0]} actions" if len(sizes) == 1 else f"{space}, which needs {sum(sizes)}"
    raise InputError(f"the action mask has {len(flags)} entries for {wanted}")


def _with_defaults(blocks: list[NDArray[np.bool_]]) -> list[NDArray[np.bool_]]:
    """In Gymnasium, a part for which nothing is allowed takes its first value."""
    if not any(block.any() for block in blocks):
        return blocks
    return [block if block.any() else np.arange(len(block)) == 0 for block in blocks]


def _bit_blocks(codes: NDArray[Any]) -> list[NDArray[np.bool_]]:
    """Booleans are refused: True could mean that a bit may be set, or that it must be."""
    if codes.dtype == bool or not np.isin(codes, (0, 1, 2)).all():
        raise InputError(
            "a mask for MultiBinary has two flags for each bit (may be 0, may be 1), or one number "
            f"(0 or 1 to fix it, 2 to leave it free), not {codes.tolist()}"
        )
    return [np.array([code != 1, code != 0]) for code in codes]


def _combined(blocks: Sequence[NDArray[np.bool_]]) -> NDArray[np.bool_]:
    """An action is allowed if each of its parts is."""
    return np.ravel(reduce(np.logical_and.outer, blocks))
