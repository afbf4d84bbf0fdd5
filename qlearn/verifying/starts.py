"""Where the episodes of a world with a table start, and whether that is known in full."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sized
from contextlib import nullcontext
from dataclasses import dataclass

from qlearn_bridge import LimitError

from ..knowledge.sensors import Span
from ..worlds.transitions import start_odds
from ..worlds.world import World
from .closed_loop import MAX_STATES, check_size
from .draws import Draws
from .trust import is_familiar, speaks_for

_SAMPLED = "its starts are not stated, so they were sampled"
_WATCHED_RESETS = 100
_MAX_LISTED = 4 * MAX_STATES
"""Observations that a core may go through to list its starts."""


@dataclass(frozen=True)
class Starts:
    """The odds of each first observation. With a ``doubt``, there may be others."""

    odds: dict[Hashable, float]
    doubt: str | None


def find_starts(world: World) -> Starts:
    """They are known if resets bear out those that are stated, or draw no random number."""
    _check_count(world)
    odds, stated = start_odds(world)
    if not stated and len(odds) > 1:
        return Starts(odds, _SAMPLED)
    return Starts(odds, None if stated and is_familiar(world) else _doubt(world, odds, stated))


def _doubt(world: World, odds: dict[Hashable, float], stated: bool) -> str | None:
    """Only the core's own reset may draw, and only to choose among the starts that it states."""
    env, core = world.env, world.core
    own = len(odds) > 1 and speaks_for(core, "reset", "starts", "initial_state_distrib")
    with Draws() as draws, draws.except_in(core, "reset") if own else nullcontext():
        for _ in range(_WATCHED_RESETS):
            env.reset()
        if draws.happened():
            return "its resets draw more than the starts that it states" if stated else _SAMPLED
    seeded = {world.sensing.key(env.reset(seed=seed)[0]) for seed in range(_WATCHED_RESETS)}
    return None if seeded <= odds.keys() else _SAMPLED


def _check_count(world: World) -> None:
    """Starts that are worked out on demand could take for ever to list, so size comes first."""
    if isinstance(getattr(type(world.core), "starts", None), property):
        sizes = (
            own.high - own.low + 1 if isinstance(own, Span) else len(own or [0])
            for own in world.sensing.domains.values()
        )
        if (count := math.prod(sizes)) > _MAX_LISTED:
            raise LimitError(
                f"{world.name} has {count:,} possible observations, too many to list its starts; "
                f"the limit of verify is {_MAX_LISTED:,}"
            )
    if isinstance(listed := getattr(world.core, "starts", ()), Sized):
        check_size(len(listed))
