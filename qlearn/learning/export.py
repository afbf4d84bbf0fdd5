"""What an agent has learned, as weighted facts and as rules."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from qlearn_bridge.engine import Progress

from ..extraction.facts import Facts, from_best, state_columns
from ..extraction.search import Search, extract_facts
from ..knowledge_base import KnowledgeBase
from .binning import in_own_units
from .learner import Learner, without_loops

Choices = Mapping[int, Sequence[int]]
"""The right actions in each state that rules are to describe."""


def best_sequence(learner: Learner) -> dict[int, int]:
    """The greedy path, unless the best episode, less its loops, is known to do better."""
    best, memory = learner.best, learner.memory
    start = best.pairs[0][0] if best else next(iter(memory.starts))
    path, ends = memory.path(start, learner.best_actions)
    if best is None or not best.terminated:
        return path
    cut = without_loops(best.pairs)
    if ends:  # SARSA's path is meant to differ from the best one
        by_q = learner.settings.algorithm == "sarsa" or memory.has_chance()
        return path if by_q or _path_value(learner, path) >= _path_value(learner, cut) else cut
    return cut if _path_value(learner, cut) >= _path_value(learner, path, loops=True) else path


def _path_value(learner: Learner, path: Mapping[int, int], *, loops: bool = False) -> float:
    """The discounted return of ``path`` by the remembered rewards, loop included."""
    seen, gamma = learner.memory.seen, learner.settings.gamma
    if not all(seen[state][action] for state, action in path.items()):
        return -math.inf
    state, total = next(iter(path)), 0.0
    for step in range(len(path) + 1000 * loops):
        if state not in path:
            break
        state, (count, paid) = learner.memory.likeliest(state, path[state])
        total += gamma**step * paid / count
    return total


def one_sequence_tells_all(learner: Learner) -> bool:
    return len(learner.memory.starts) == 1 and not learner.memory.has_chance()


def behaviour(learner: Learner) -> Choices:
    """The best sequence or, with several starts or chance, every state that the policy reaches."""
    if one_sequence_tells_all(learner):
        return {state: [action] for state, action in best_sequence(learner).items()}
    greedy = learner.best_actions
    return {state: greedy(state) for state in learner.memory.reached(greedy)}


def weighted_facts(learner: Learner, choices: Choices) -> Facts:
    """The one export from learning: the chosen pairs, and the Q-values in their states."""
    world = learner.world
    best = np.zeros((len(choices), len(world.actions)), bool)
    q = np.full(best.shape, np.nan)
    for row, (state, actions) in enumerate(choices.items()):
        best[row, list(actions)] = True
        for action in learner.memory.legal[state]:
            q[row, action] = learner.q[state][action]
    columns = state_columns(list(map(learner.state, choices)), world.sensors)
    return from_best(columns, world.actions, best, q if learner.agent.keeps_q else None)


def world_rules(
    learner: Learner, facts: Facts, search: Search, progress: Progress | None = None
) -> KnowledgeBase:
    """Rules in the sensors' own units, which know all of the world's values and actions."""
    world, (found, _) = learner.world, extract_facts(facts, search, progress)
    edges = {world.sensors[position]: own for position, own in learner.bins.edges.items()}
    rules = [in_own_units(rule, edges) for rule in found.rules]
    types = dict.fromkeys(world.sensing.real, "real")
    return KnowledgeBase.from_rules(rules, world.sensing.domains, world.actions, found.about, types)
