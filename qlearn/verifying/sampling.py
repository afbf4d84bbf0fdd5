"""Where transitions are not known: episodes, which may find a counterexample but prove nothing."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..worlds.interrupts import interruptibly
from ..worlds.rollouts import Returns, fresh_seeds
from ..worlds.sensing import State
from ..worlds.world import check_reward
from .demands import Demands, Taken
from .report import Verification

MAX_STEPS = 200_000
"""No more episodes are begun after so many steps."""

TieBreak = Callable[[State, Sequence[int]], int]


@dataclass(frozen=True)
class _Episode:
    """``stop`` is "end", "stuck", "cut" by the environment, or "given up" at our limit."""

    run: list[Taken]
    last: State
    stop: str
    total: float
    tied: bool

    def states(self) -> list[State]:
        return [*(state for state, _, _ in self.run), self.last]


def estimate(
    demands: Demands, limit: int | None, episodes: int, seed: int, doubt: str
) -> Verification:
    """The figures are for the first of tied actions. More episodes then try other choices."""
    timed, limit = limit is not None, limit or demands.world.max_steps
    seeds = fresh_seeds(seed, episodes)
    first = list(_episodes(demands, limit, seeds, lambda _: lambda _, tied: tied[0]))
    ties = any(episode.tied for episode in first)
    played = first + (list(_episodes(demands, limit, seeds, _at_random)) if ties else [])
    states = [state for episode in played for state in episode.states()]
    lengths = [len(episode.run) + 1 for episode in played]
    met = np.split(demands.forbidden.among(states), np.cumsum(lengths)[:-1])
    failures = [(int(own.argmax()), 0, n, "forbidden") for n, own in enumerate(met) if own.any()]
    failing = {"stuck": "stuck"}
    if demands.must_end:  # without a time limit, an episode that we give up might yet have ended
        failing |= dict.fromkeys(["cut", "given up"] if timed else ["cut"], "timeout")
    failures += [
        (len(e.run), 1, n, failing[e.stop]) for n, e in enumerate(played) if e.stop in failing
    ]
    found = None
    if failures:
        steps, _, number, kind = min(failures)
        run, last = played[number].run[:steps], played[number].states()[steps]
        found = demands.counterexample(kind, run, last, shortest=False)
    returns = Returns(tuple(episode.total for episode in first))
    return demands.report(
        found,
        doubt,
        limit=limit,
        source="episodes",
        states=len(set(states)),
        starts=len({episode.states()[0] for episode in played}),
        longest=None,
        chance=True,
        ties=ties,
        no_end_probability=sum(episode.stop != "end" for episode in first) / len(first),
        forbidden_probability=sum(bool(own.any()) for own in met[: len(first)]) / len(first),
        expected_return=returns.mean,
        episodes=len(first),
        return_margin=returns.margin,
    )


def _at_random(seed: int) -> TieBreak:
    """It keeps to its choice in a state, since choosing anew would escape from any circle."""
    rng, chosen = random.Random(seed), dict[tuple[State, tuple[int, ...]], int]()
    return lambda state, tied: chosen.setdefault((state, tuple(tied)), rng.choice(tied))


def _episodes(
    demands: Demands, limit: int, seeds: range, breaker: Callable[[int], TieBreak]
) -> Iterator[_Episode]:
    steps = 0
    for seed in interruptibly(seeds):
        yield (episode := _episode(demands, limit, seed, breaker(seed)))
        if (steps := steps + len(episode.run)) >= MAX_STEPS:
            return


def _episode(demands: Demands, limit: int, seed: int, break_tie: TieBreak) -> _Episode:
    world = demands.world
    observation, info = world.env.reset(seed=seed)
    run: list[Taken] = []
    total, stop, tied = 0.0, "given up", False
    while len(run) < limit:
        state, legal = world.state(observation), world.legal(observation, info)
        if not (actions := demands.choices(state, legal)):
            stop = "stuck"
            break
        tied |= len(actions) > 1
        run.append((state, legal, action := break_tie(state, actions)))
        observation, reward, ended, cut, info = world.env.step(world.move(action))
        total += float(reward)
        if ended or cut:
            stop = "end" if ended else "cut"
            break
    check_reward(total)
    return _Episode(run, world.state(observation), stop, total, tied)
