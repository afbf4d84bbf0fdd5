"""What an agent has learned, as weighted facts and as rules."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from qlearn_bridge import KnowledgeBase
from qlearn_bridge.engine import Progress
from qlearn_bridge.extraction import Facts, Search, extract_facts

from ..tables.decisions import from_mask
from .binning import in_own_units
from .learner import Learner, without_loops

Choices = Mapping[int, Sequence[int]]
"""The right actions in each state that rules are to describe."""

_LONGEST_SEQUENCE = 500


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
        return path if by_q or _worth(learner, path) >= _worth(learner, cut) else cut
    return cut if _worth(learner, cut) >= _worth(learner, path, loops=True) else path


def _worth(learner: Learner, path: Mapping[int, int], *, loops: bool = False) -> float:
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
    """A pair without Q-values weighs 1."""
    names = learner.world.actions
    best = [(learner.state(s), names[a]) for s, actions in choices.items() for a in actions]
    q = [
        (learner.state(s), names[a], learner.q[s][a])
        for s in choices
        for a in learner.memory.legal[s]
    ]
    return Facts(learner.world.sensors, best, q if learner.guide.keeps_q else [])


def extract_choices(
    learner: Learner, choices: Choices, search: Search, progress: Progress | None = None
) -> KnowledgeBase:
    """Rules in the sensors' own units, which know all of the world's values and actions."""
    world, found = learner.world, _extract(learner, choices, search, progress)
    edges = {world.sensors[position]: own for position, own in learner.bins.edges.items()}
    rules = [in_own_units(rule, edges) for rule in found.rules]
    return KnowledgeBase.from_rules(rules, world.sensing.domains, world.actions, found.about)


def _extract(
    learner: Learner, choices: Choices, search: Search, progress: Progress | None
) -> KnowledgeBase:
    """A sequence goes to Prolog as facts; a whole policy goes faster as a table."""
    world = learner.world
    if len(choices) <= _LONGEST_SEQUENCE and len(learner.memory.starts) == 1:
        return extract_facts(weighted_facts(learner, choices), search, progress)
    right = np.zeros((len(choices), len(world.actions)), bool)
    for row, actions in enumerate(choices.values()):
        right[row, list(actions)] = True
    states = [learner.state(state) for state in choices]
    return from_mask(states, right, world.actions, world.sensors).extract(
        search, progress=progress
    )[0]
