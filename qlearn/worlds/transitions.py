"""A table of transitions as a stated model, and the rule for what a table speaks for.

A core states its transitions in ``P``, laid out as in Gymnasium's toy-text worlds; its starts in
``initial_state_distrib``, or in a sequence ``starts`` of equally likely observations; and any
action masks by a method ``action_mask(state)``, as Taxi does.
"""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from qlearn_bridge import LimitError

from .masks import Legal, action_flags
from .quests import Quest
from .stated import MAX_STATES, NoModelError, Outcome, check_size
from .world import World
from .wrappers import Env, only_watches, wrappers

_MAKERS = {"qlearn.worlds.": "qlearn", "gymnasium.envs.": "Gymnasium"}
_MAX_LISTED = 4 * MAX_STATES
"""Observations that a world may go through to list its starts."""
_MALFORMED = LookupError, TypeError, ValueError, AttributeError
"""What reading ``P`` or ``starts`` raises if the name means something else."""


class TransitionTable:
    """A state is an observation. A row is read only when it is asked for.

    ``maker`` is who ships the core's very class, and so vouches that it follows its table.
    """

    def __init__(self, world: World, *, masks: bool = True) -> None:
        check_table_applies(world)
        self._world, self._rows = world, world.core.P
        self.maker = maker_of(world.core)
        self.starts = stated_starts(world)
        if not self.starts:
            raise NoModelError("it does not state its starts")
        self.sensed = world.sensing.state
        self._columns = range(len(world.moves)) if world.takes_arrays else world.moves
        self._masked = masks and world.reset(0).legal is not world.everything
        if self._masked and not callable(getattr(world.core, "action_mask", None)):
            raise NoModelError("it has action masks, but no action_mask(state) that states them")

    def legal(self, state: Hashable) -> Legal:
        if not self._masked:
            return self._world.everything
        try:
            flags = action_flags(self._world.core.action_mask(state), self._world.env.action_space)
        except _MALFORMED:
            raise NoModelError(f"its action_mask({state!r}) gives no mask") from None
        return tuple(np.flatnonzero(flags).tolist())

    def outcomes(self, state: Hashable, action: int) -> Sequence[Outcome]:
        column, found, total = self._columns[action], list[Outcome](), 0.0
        try:
            for share, after, reward, ended in self._rows[state][column]:
                if share:
                    key = after if self.maker else self._world.sensing.key(after)
                    found.append((share, key, float(reward), "end" if ended else None))
                    total += share if share > 0 else math.nan
        except _MALFORMED:
            raise NoModelError(
                f"its P[{state!r}][{column}] is no list of (probability, state, reward, terminated)"
            ) from None
        if total != 1 and not _is_one(total, len(found)):
            raise NoModelError(
                f"the probabilities in its P[{state!r}][{column}] are negative or do not add up "
                f"to 1: {[float(outcome[0]) for outcome in found]}"
            )
        return found


def _is_one(total: Any, terms: int) -> bool:
    """Only rounding is allowed for: any other gap may be an outcome that was left out."""
    rounding = np.finfo(total).eps if isinstance(total, np.floating) else sys.float_info.epsilon
    return bool(abs(total - 1) <= 2 * terms * rounding)


def maker_of(core: Env) -> str | None:
    module = type(core).__module__
    return next((maker for home, maker in _MAKERS.items() if module.startswith(home)), None)


def check_table_applies(world: World) -> None:
    """A table speaks for the ``step`` and ``reset`` that it was written for, and for no others."""
    core = world.core
    if not hasattr(getattr(core, "P", None), "__getitem__") or world.continuous:
        raise NoModelError("it has no table of transitions")
    patched = (name for layer in (*wrappers(world.env), core) for name in _patched(layer))
    if method := replaced_method(world.env) or next(patched, None):
        raise NoModelError(f"its {method} has been replaced, which its table knows nothing of")
    for layer in wrappers(world.env):
        if not only_watches(layer):
            raise NoModelError(f"its table knows nothing of the wrapper {type(layer).__name__}")
    for method in ("step", "reset"):
        defining = [c for c in type(core).__mro__ if _defines(c, method)]
        if len(defining) > 1:
            raise NoModelError(
                f"{defining[0].__name__} overrides the {method} of {defining[1].__name__}, "
                "which its table knows nothing of"
            )
    if getattr(core, "fickle_passenger", False):  # the one option that Gymnasium's tables omit
        raise NoModelError("its table leaves out the fickle passenger")


def _defines(kind: type, method: str) -> bool:
    is_abstract = getattr(vars(kind).get(method), "__isabstractmethod__", False)
    return method in vars(kind) and kind is not gym.Env and not is_abstract


def replaced_method(env: Env) -> str | None:
    """A method that was set on one of the layers, and not by its class."""
    names = (name for layer in (*wrappers(env), env.unwrapped) for name in _set_on(layer))
    return next(names, None)


def _set_on(layer: Env) -> list[str]:
    return [name for name in ("step", "reset", "action_masks") if name in vars(layer)]


def _patched(layer: Env) -> list[str]:
    """The methods that the layer has from Gymnasium or qlearn, but that were written elsewhere."""
    return [
        name
        for kind in type(layer).__mro__
        for name in ("step", "reset")
        if name in vars(kind)
        and kind.__module__.startswith(("gymnasium.", "qlearn."))
        and getattr(vars(kind)[name], "__globals__", {}).get("__name__") != kind.__module__
    ]


def without_watchers(env: Env) -> tuple[Env, int | None]:
    """``env`` without the outer wrappers that change no step, and the time limit among those."""
    limits = []
    while isinstance(env, gym.Wrapper) and only_watches(env) and not _set_on(env) + _patched(env):
        if isinstance(env, gym.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    return env, min(limits, default=None)


def stated_starts(world: World) -> dict[Hashable, float]:
    """The probability of each start, as the core states them; empty if it does not."""
    core = world.core
    if isinstance(core, Quest):
        _check_few_places(world)
    starts = getattr(core, "starts", ())
    starts = starts if isinstance(starts, Collection) else ()
    check_size(len(starts))
    try:
        if hasattr(core, "initial_state_distrib"):
            odds = np.asarray(core.initial_state_distrib)
            possible = np.flatnonzero(odds).tolist()
            if odds.ndim != 1 or (odds < 0).any() or not _is_one(odds.sum(), len(possible)):
                return {}
            return {state: float(odds[state]) for state in possible}
        listed = Counter(map(world.sensing.key, starts))
    except _MALFORMED:
        return {}
    total = listed.total()
    return {key: count / total for key, count in listed.items()}


def _check_few_places(world: World) -> None:
    """A quest works its starts out on demand, which could take for ever."""
    if (count := math.prod(int(part.n) for part in world.core.observation_space)) > _MAX_LISTED:
        raise LimitError(
            f"{world.name} has {count:,} possible observations, too many to list its starts; "
            f"the limit is {_MAX_LISTED:,}"
        )
