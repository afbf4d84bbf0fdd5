"""What comes of learning: rules, and how far they can be relied on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..extraction.facts import Facts
from ..knowledge_base import KnowledgeBase
from ..worlds.sensing import State
from .facts import BestActions, inferred_actions
from .learner import Learner
from .mdp import Mask, Mdp, first

MARGIN = 0.05
"""A return within this share of another is as good."""
_FAR_SIGHTED = 20
"""Horizons that a discount must look ahead to lose less than the margin."""

Extract = Callable[[BestActions], tuple[Facts, KnowledgeBase]]


class Coverage(NamedTuple):
    """Of the ``known`` states, from how many the rules do as ``well`` as the Q-table."""

    well: int
    known: int


@dataclass(frozen=True)
class Result:
    """``basis`` says what it rests on, and ``fault`` why it cannot be called settled.

    It is ``exhaustive`` if every pair within reach was tried, in a world without chance.
    """

    facts: Facts
    kb: KnowledgeBase
    sequence: list[tuple[State, int]]
    gamma: float
    coverage: Coverage
    basis: str
    fault: str | None
    choices: BestActions
    exhaustive: bool = False


def coverage(
    learner: Learner,
    kb: KnowledgeBase,
    states: Sequence[State],
    mdp: Mdp,
    legal: Mask,
    best: Mask,
    starts: list[int],
) -> Coverage:
    """A state in which all known actions earn the same flatters any rules. It counts
    for them only if they do well from every start, and there is something to earn."""
    gamma, known = 1 - 1 / (_FAR_SIGHTED * learner.horizon), mdp.known.any(axis=1)
    rules = mdp.worth(first(inferred_actions(learner, kb, states, legal) & mdp.known), gamma)
    table = mdp.worth(first(best), gamma)
    well = rules >= table - MARGIN * abs(table) - 1e-9
    q = mdp.by_state(mdp.reward + gamma * mdp.expected(mdp.ahead(table)))
    telling = np.any(mdp.known & (q < table[:, None] - 1e-9), axis=1)
    if not (well[starts].all() and telling[starts].any()):
        well &= telling
    return Coverage(int(well[known].sum()), int(known.sum()))


def nothing_to_seek(learner: Learner, mdp: Mdp) -> str | None:
    """Why no policy can be told from another, if there are several and that is so."""
    if not mdp.is_flat or all(len(legal) == 1 for legal in learner.memory.legal):
        return None
    cause = "no episode ended and all steps paid alike" if mdp.reward.any() else "no reward was met"
    return unrewarded(cause, learner.steps)


def unrewarded(cause: str, steps: int) -> str:
    return f"{cause} in {steps:,} steps, so the rules mean nothing; can the goal be reached?"
