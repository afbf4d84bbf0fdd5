"""The options of an extraction, and the call that runs it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError, engine
from qlearn_bridge.sets import from_set
from qlearn_bridge.terms import Term

from ..knowledge.values import unknown, whole
from ..knowledge_base import KnowledgeBase
from .facts import Facts

METHODS = ("compact", "paper")
EFFORTS = ("quick", "normal", "thorough")


@dataclass(frozen=True)
class Search:
    """How to extract.

    Under a budget, a rule or a condition must fix more than ``price`` errors. ``work``
    scales the effort.
    """

    method: str = "compact"
    effort: str = "normal"
    seed: int = 0
    max_rules: int | None = None
    min_support: int = 1
    categorical: Collection[str] = ()
    price: float = 0
    work: float = 1

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if self.effort not in EFFORTS:
            raise unknown("effort", self.effort, EFFORTS)
        self.terms()
        if self.method == "paper" and self.budgeted:
            raise InputError("max_rules and min_support need the compact method")

    @property
    def budgeted(self) -> bool:
        return self.max_rules is not None or self.min_support != 1

    def terms(self) -> list[Term]:
        terms = [
            Term("method", self.method),
            Term("effort", self.effort),
            Term("seed", whole("seed", self.seed, 0)),
            Term("min_support", whole("min_support", self.min_support, 1)),
            Term("categorical", list(self.categorical)),
            Term("price", self.price),
            Term("work", self.work),
        ]
        if self.max_rules is not None:
            terms.append(Term("max_rules", whole("max_rules", self.max_rules, 1)))
        return terms


def extract_facts(
    facts: Facts, search: Search, progress: engine.Progress | None = None
) -> tuple[KnowledgeBase, NDArray[np.bool_]]:
    """Rules for ``facts``, and which of its states they get wrong."""
    # Exact compact rules follow from the right actions alone, so the Q-values can stay here.
    table = facts.table(with_q=search.budgeted or search.method == "paper")
    kb, wrong = engine.run(Term("extract", table, search.terms()), progress)
    return KnowledgeBase.from_term(kb), from_set(wrong, facts.size)
