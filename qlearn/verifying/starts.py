"""Where episodes start, and whether that is known in full."""

from __future__ import annotations

from collections.abc import Hashable, Sized
from dataclasses import dataclass

from ..worlds.transitions import SEED, start_odds
from ..worlds.world import World
from .closed_loop import check_size
from .draws import Draws

SAMPLED = "its starts are not stated, so they were sampled"
_TRIAL_RESETS = 5
"""Enough to see that real-valued starts differ, without the cost of counting their odds."""


@dataclass(frozen=True)
class Starts:
    """The odds of each first observation. Unless ``complete``, there may be others."""

    odds: dict[Hashable, float]
    complete: bool


def find_starts(world: World) -> Starts:
    """They are complete if resets bear out those that are stated, or draw no random number."""
    env, listed = world.env, getattr(world.core, "starts", ())
    if isinstance(listed, Sized):
        check_size(len(listed))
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
