"""Where episodes start, and whether that is known in full."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sized
from dataclasses import dataclass

from qlearn_bridge import LimitError

from ..knowledge.sensors import Span
from ..worlds.transitions import SEED, start_odds
from ..worlds.world import World
from .closed_loop import MAX_STATES, check_size
from .draws import Draws

SAMPLED = "its starts are not stated, so they were sampled"
_TRIAL_RESETS = 5
"""Enough to see that real-valued starts differ, without the cost of counting their odds."""
_MAX_LISTED = 4 * MAX_STATES
"""Observations that a core may go through to list its starts."""


@dataclass(frozen=True)
class Starts:
    """The odds of each first observation. Unless ``complete``, there may be others."""

    odds: dict[Hashable, float]
    complete: bool


def find_starts(world: World) -> Starts:
    """They are complete if resets bear out those that are stated, or draw no random number."""
    env = world.env
    _check_count(world)
    env.reset(seed=SEED)
    if world.sensing.real and not hasattr(world.core, "starts"):
        first = {world.sensing.key(env.reset()[0]) for _ in range(_TRIAL_RESETS)}
        if len(first) > 1:
            return Starts(dict.fromkeys(first, 1 / len(first)), complete=False)
    odds, stated = start_odds(world)
    if stated or len(odds) > 1:
        return Starts(odds, stated)
    draws = Draws()
    env.reset()
    return Starts(odds, not draws.happened())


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
