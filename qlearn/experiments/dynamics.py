"""What an environment really does, wrappers and all, for the judge.

That is its table of transitions where one speaks for it, and else what a long walk measures.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from ..worlds.checking import Steering, check_runs, record, trial_runs
from ..worlds.interrupts import interruptibly
from ..worlds.masks import Legal
from ..worlds.sensing import State
from ..worlds.stated import Graph, NoModelError, Outcome, Stop
from ..worlds.transitions import TransitionTable
from ..worlds.world import World

_MEASURING_STEPS = 400_000
_MEASURING_RESETS = 20_000
_SEED = 2**30
"""Far from the seeds used in learning."""
_AT_RANDOM = 0.2
"""The share of a walk's steps that break the turns, which could else fall into a rhythm."""


@dataclass(frozen=True)
class Dynamics:
    """``graph`` has all that legal actions can reach. ``horizon`` is where episodes are cut."""

    graph: Graph
    horizon: int | None
    measured: bool


def world_dynamics(world: World) -> Dynamics:
    try:
        table = TransitionTable(world)
        graph = Graph(table, _all_legal)
        runs = trial_runs(world, _all_legal, world.max_steps, shipped=bool(table.maker))
        check_runs(world, graph, runs)
    except NoModelError:
        walk = _Walk(world)
        return Dynamics(Graph(walk, _all_legal), max(walk.cuts, default=world.time_limit), True)
    cuts = [len(run.actions) for run in runs if run.stop == "cut"]
    return Dynamics(graph, max(cuts, default=world.time_limit), False)


def _all_legal(_: State, legal: Legal) -> Legal:
    return legal


class _Walk:
    """A model whose probabilities are frequencies. Only the actions that were tried are legal."""

    def __init__(self, world: World) -> None:
        self._seen: dict[State, dict[int, dict[tuple[State, Stop], list[float]]]] = {}
        """By state and action, each arrival's count and total reward."""
        self.cuts: set[int] = set()
        steer, steps = _in_turn(), 0
        for episode in interruptibly(count()):
            if steps >= _MEASURING_STEPS:
                break
            run = record(world, None if episode else _SEED, steer, world.max_steps)
            steps += len(run.actions)
            for step, action in enumerate(run.actions, 1):
                stop: Stop = "end" if run.stop == "end" and step == len(run.actions) else None
                tried = self._seen.setdefault(run.states[step - 1], {})
                tally = tried.setdefault(action, {}).setdefault((run.states[step], stop), [0, 0.0])
                tally[0] += 1
                tally[1] += run.rewards[step - 1]
            if run.stop == "cut":
                self.cuts.add(len(run.actions))
        self.starts = self._counted_starts(world)

    def _counted_starts(self, world: World) -> dict[State, float]:
        """A tenth of the resets is enough to show that there is only one."""
        counts = defaultdict[State, int](int)
        for done in interruptibly(range(_MEASURING_RESETS)):
            if done == _MEASURING_RESETS // 10 and len(counts) == 1:
                break
            if (state := world.state(world.reset(None).observation)) in self._seen:
                counts[state] += 1
        total = sum(counts.values())
        return {state: times / total for state, times in counts.items()}

    def outcomes(self, state: State, action: int) -> Sequence[Outcome]:
        arrivals = self._seen[state][action]
        tries = sum(times for times, _ in arrivals.values())
        return [(n / tries, after, paid / n, stop) for (after, stop), (n, paid) in arrivals.items()]

    def legal(self, state: State) -> Legal:
        return tuple(sorted(self._seen.get(state, ())))

    def sensed(self, state: State) -> State:
        return state


def _in_turn() -> Steering:
    """Takes each state's actions in turn, which covers a world faster than chance does."""
    visits, rng = Counter[State](), random.Random(_SEED)

    def steer(state: State, legal: Legal) -> int:
        if rng.random() < _AT_RANDOM:
            return rng.choice(legal)
        visits[state] += 1
        return legal[visits[state] % len(legal)]

    return steer
