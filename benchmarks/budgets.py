"""Under a rule budget: the return when a mistake costs its regret, and when each counts one."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from report import publish

from qlearn.extraction.facts import best_by_q, from_best, state_columns
from qlearn.extraction.search import Search, extract_facts
from qlearn.worlds import World

BUDGETS = {"Taxi-v4": (10, 18, 20, 22, 24), "FrozenLake8x8-v1": (3, 5, 8, 12)}
SEEDS = range(5)


class Solved:
    """A toy-text world's optimal Q (gamma 0.99), and the exact return of any policy."""

    def __init__(self, name: str) -> None:
        self.world = World(name)
        table = self.world.core.P
        self.rewards = np.zeros((len(table), len(self.world.moves)))
        self.odds = np.zeros((*self.rewards.shape, len(table)))
        for state, row in table.items():
            for action, outcomes in row.items():
                for share, successor, reward, ends in outcomes:
                    self.rewards[state, action] += share * reward
                    self.odds[state, action, successor] += share * (not ends)
        self.q = np.zeros(self.rewards.shape)
        for _ in range(2000):
            self.q = self.rewards + 0.99 * self.odds @ self.q.max(axis=1)
        self.states = [self.world.state(state) for state in table]
        self.starts = self.world.core.initial_state_distrib
        reached, links = self.starts > 0, self.odds.sum(axis=1)
        for _ in table:
            reached |= reached @ links > 0
        self.reachable = np.flatnonzero(reached)

    def mean_return(self, policy: NDArray[Any]) -> float:
        every, values = np.arange(len(policy)), np.zeros(len(policy))
        rewards, odds = self.rewards[every, policy], self.odds[every, policy]
        for _ in range(self.world.time_limit or 0):
            values = rewards + odds @ values
        return float(self.starts @ values)

    def rules_return(self, budget: int, seed: int, *, by_regret: bool) -> float:
        q = self.q[self.reachable]
        columns = state_columns([self.states[s] for s in self.reachable], self.world.sensors)
        facts = from_best(columns, range(q.shape[1]), best_by_q(q, 1e-9), q if by_regret else None)
        kb, _ = extract_facts(facts, Search(seed=seed, max_rules=budget))
        return self.mean_return(kb.act_many(self.states))


def rows() -> Iterator[list[str]]:
    for name, budgets in BUDGETS.items():
        solved = Solved(name)
        best = solved.mean_return(solved.q.argmax(axis=1))
        for budget in budgets:
            means = [
                fmean(solved.rules_return(budget, seed, by_regret=by_regret) for seed in SEEDS)
                for by_regret in (False, True)
            ]
            yield [name, str(budget), *(f"{value:.3g}" for value in (*means, best))]


if __name__ == "__main__":
    publish("budgets", ["world", "rules", "counting wrong states", "by regret", "all of Q"], rows())
