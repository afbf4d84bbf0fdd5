"""The call for rules whose size is chosen on held-out states; see fitting/validation.pl."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import engine
from qlearn_bridge.sets import planes, to_set
from qlearn_bridge.terms import Term

from ..knowledge.values import Value, unknown, whole
from ..knowledge_base import KnowledgeBase
from .facts import Facts
from .search import Search

OBJECTIVES = ("accuracy", "log_loss")
_PARTS = 32
"""An average row is shared out among the classes in about so many parts."""

Smooth = Callable[[NDArray[np.bool_]], NDArray[np.float64]]
"""For some rows, the share of each that the search is to give to each class."""


@dataclass(frozen=True)
class Aim:
    """What is optimised, whether all ``sizes`` are reported, and any ``size`` that is asked for."""

    objective: str = "accuracy"
    sizes: bool = False
    size: int | None = None

    def __post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
            raise unknown("objective", self.objective, OBJECTIVES)
        self.terms()

    def terms(self) -> list[Term]:
        terms = [Term("objective", self.objective), Term("sizes", bool(self.sizes))]
        return terms if self.size is None else [*terms, Term("size", whole("size", self.size, 0))]


class Fold(NamedTuple):
    """The states that rules are fitted to, and those that they are then tried on."""

    training: NDArray[np.bool_]
    held_out: NDArray[np.bool_]


class Tried(NamedTuple):
    """The size of the rules at one price, and the folds' losses there on all that they hold out."""

    rules: int
    conditions: int
    chosen: bool
    errors: int
    log_loss: float
    aucs: list[float]
    """Of each class in each fold."""
    prior_rows: int
    """The average rows to add to those of each rule; see fitting/quality.pl."""


class Validated(NamedTuple):
    kb: KnowledgeBase
    tried: list[Tried]
    telling_gaps: list[str]
    """The sensors whose gaps in these rows stand for another action than the commonest."""


def validated_rules(
    facts: Facts,
    folds: Sequence[Fold],
    smooth: Smooth | None,
    commonest: Value,
    case_weight: float,
    aim: Aim,
    search: Search,
    progress: engine.Progress | None = None,
) -> Validated:
    """Each state is a row here. A tally of weights would pass for one of rows, so it is dropped."""
    options = [
        *search.terms(),
        *aim.terms(),
        Term("folds", [Term("-", *map(to_set, fold)) for fold in folds]),
        Term("commonest", commonest),
        Term("case_weight", case_weight),
    ]
    if smooth:
        trainings = [np.ones(facts.size, bool), *(fold.training for fold in folds)]
        options.append(Term("smoothed", [_criteria(facts, smooth, rows) for rows in trainings]))
    term, _ = engine.run(Term("extract", facts.table(with_q=False), options), progress)
    kb = KnowledgeBase._from_term(term)
    said: Any = kb.about
    about = {name: said[name] for name in ("method", "background") if name in said}
    rules = kb.rules if facts.rows == facts.size else [rule.with_tally(None) for rule in kb.rules]
    kb = KnowledgeBase(kb.domains, kb.actions, rules, about, kb.types)
    return Validated(kb, [Tried(*size) for size in said["sizes"]], said["telling_gaps"])


def _criteria(facts: Facts, smooth: Smooth, rows: NDArray[np.bool_]) -> list[list[Term]]:
    """For each class, its weight in each row, as in compact/criterion.pl."""
    weights = facts.votes.sum(axis=0)
    part = 2.0 ** round(np.log2(weights.mean() / _PARTS))  # so that sums of parts are exact
    parts = np.zeros(facts.votes.shape, np.intp)
    parts[:, rows] = np.rint(smooth(rows).T * weights[rows] / part)
    parts[:, rows] = np.maximum(parts[:, rows], facts.votes[:, rows] > 0)
    return [
        [
            Term("-", part * 2**bit, members)
            for bit, members in enumerate(planes(each, int(each.max())))
        ]
        for each in parts
    ]
