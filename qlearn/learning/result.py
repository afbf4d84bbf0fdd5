"""What comes of learning: rules, and how far they can be relied on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
    """``basis`` says what it rests on, and ``fault`` why it cannot be called settled."""

    facts: Facts
    kb: KnowledgeBase
    sequence: list[tuple[State, int]]
    gamma: float
    coverage: Coverage
    basis: str
    fault: str | None


def coverage(
    learner: Learner, kb: KnowledgeBase, states: Sequence[State], mdp: Mdp, legal: Mask, best: Mask
) -> Coverage:
    gamma = 1 - 1 / (_FAR_SIGHTED * learner.horizon)
    rules = mdp.worth(first(inferred_actions(learner, kb, states, legal) & mdp.known), gamma)
    table = mdp.worth(first(best), gamma)
    known = mdp.known.any(axis=1)
    well = rules >= table - MARGIN * abs(table) - 1e-9
    return Coverage(int(well[known].sum()), int(known.sum()))


def nothing_to_seek(learner: Learner, mdp: Mdp) -> str | None:
    """Why no policy can be told from another, if there are several and that is so."""
    if not mdp.is_flat or all(len(legal) == 1 for legal in learner.memory.legal):
        return None
    cause = "no episode ended and all steps paid alike" if mdp.reward.any() else "no reward was met"
    return (
        f"{cause} in {learner.steps:,} steps, so the rules mean nothing; can the goal be reached?"
    )
