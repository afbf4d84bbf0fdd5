"""``verify``: from every start and for every choice in a tie, do the rules end, and safely?"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from qlearn_bridge import InputError, engine
from qlearn_bridge.terms import Term

from ..knowledge.values import whole
from ..knowledge_base import KnowledgeBase
from ..worlds.making import EnvLike
from ..worlds.rollouts import fresh_seeds
from ..worlds.world import World
from ..worlds.wrappers import outer_time_limit, unwatched
from .choices import Choices, Forbidden, Never
from .closed_loop import ClosedLoop, Unknown
from .copies import Copies
from .demands import Demands
from .odds import Odds
from .report import Counterexample, Verification
from .sampling import estimate
from .tabled import Tabled
from .trust import is_familiar


def verify(
    kb: KnowledgeBase,
    env: EnvLike,
    never: Never = None,
    *,
    must_end: bool = True,
    max_steps: float | None = None,
    masks: bool = True,
    episodes: int = 1000,
    seed: int = 0,
) -> Verification:
    """Whether ``kb`` always leads ``env`` to an end, and never to a state that meets ``never``.

    ``never`` is a condition as text, or several of which none may be met. ``max_steps`` replaces
    the environment's time limit, and ``math.inf`` lifts it. Without ``masks`` the rules act even
    where an action mask forbids it. Where the transitions cannot be known, up to ``episodes``
    episodes give an estimate; ``holds`` is then None unless they show a counterexample.
    """
    if not isinstance(kb, KnowledgeBase):
        raise InputError(f"verify needs a knowledge base, not {type(kb).__name__}; see load")
    world = World(env, levels=kb.actions)
    fresh_seeds(seed, episodes)  # bad ones are refused whether they are needed or not
    limit = _limit(world, max_steps)
    world.env = unwatched(world.env)
    choices = Choices(kb, world, masks=masks)
    demands = Demands(world, choices, Forbidden(never, kb, world), bool(must_end))
    doubts = []
    sources: list[Callable[[], Tabled | Copies]] = [
        partial(Tabled, world, choices, limit),
        partial(Copies, world, choices, limit, demands.must_end),
    ]
    # Copies show all that unfamiliar code does, where a walk only samples it.
    for make in sources if is_familiar(world) else reversed(sources):
        try:
            source = make()
            loop = source.closed_loop()
        except Unknown as cause:
            doubts.append(str(cause))
            choices.overruled.clear()
        else:
            return _decided(demands, loop, source.checked, source.doubt)
    return estimate(demands, limit, episodes, seed, ", and ".join(doubts))


def _limit(world: World, asked: float | None) -> int | None:
    """A limit below a wrapper that changes steps counts other steps, so it stays where it is."""
    if asked is not None:
        return None if asked == math.inf else whole("max_steps", asked, 1)
    return outer_time_limit(world.env)


def _decided(demands: Demands, loop: ClosedLoop, source: str, doubt: str | None) -> Verification:
    states = list(map(loop.state, range(len(loop))))
    forbidden, count = demands.forbidden.among(states), len(set(states))
    del states  # the peak of memory is yet to come
    numbers = (np.flatnonzero(forbidden) + 1).tolist()
    asked = Term("demands", numbers, demands.must_end, loop.limit or "none")
    failure, longest, traps = engine.run(Term("verify", loop.term(), asked)).args
    longest = None if longest == "none" else longest
    odds = Odds(loop, longest, [number - 1 for number in traps])
    return demands.report(
        None if failure == "none" else _counterexample(demands, loop, failure, sure=not doubt),
        doubt,
        limit=loop.limit,
        source=source,
        states=count,
        starts=len(loop.start_odds),
        longest=longest,
        chance=odds.has_chance,
        ties=odds.has_ties,
        no_end_probability=odds.of_no_end(),
        forbidden_probability=odds.of_reaching(forbidden),
        expected_return=odds.expected_return(),
    )


def _counterexample(
    demands: Demands, loop: ClosedLoop, failure: Term, *, sure: bool
) -> Counterexample:
    kind, path, least = failure.args
    *steps, (last, _) = [(step.args[0] - 1, step.args[1] - 1) for step in path]
    run = [
        (
            *loop.source.seen_in(loop.situations[number]),
            loop.actions[loop.choices_in(number)[choice]],
        )
        for number, choice in steps
    ]
    return demands.counterexample(kind, run, loop.state(last), shortest=least and sure)
