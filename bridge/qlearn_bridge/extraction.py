"""Handing encoded states, or weighted facts, to Prolog's extraction."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import engine
from .columns import Column, from_set, planes, to_set
from .errors import InputError
from .knowledge_base import KnowledgeBase
from .terms import Term
from .values import Value, is_number, unknown

METHODS = ("compact", "paper")
EFFORTS = ("quick", "normal", "thorough")


def whole(name: str, value: Any, least: int) -> int:
    """``value`` as an int, or an error that names the option."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) < 2**63
    ):
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


@dataclass(frozen=True)
class Search:
    """How to extract.

    Under a budget, a rule or a condition must mend more than ``price`` states. ``work``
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


def extract_table(
    columns: Mapping[str, Column],
    actions: Sequence[Value],
    right: NDArray[np.bool_],
    copies: NDArray[np.intp],
    search: Search,
    progress: engine.Progress | None = None,
) -> tuple[KnowledgeBase, NDArray[np.bool_]]:
    """Rules for distinct states, and the states that they get wrong.

    ``right[a, s]`` says whether action a is a right one in state s. The states listed in
    ``copies`` count once more each time.
    """
    distinct = right.shape[1]
    rows = np.concatenate([np.arange(distinct), copies])
    terms = [
        Term(
            "column",
            name,
            "category" if name in search.categorical else _kind(column.values),
            Term("v", *column.values),
            planes(column.codes[rows], len(column.values)),
        )
        for name, column in columns.items()
    ]
    weights = [
        Term("-", action, [Term("-", 1, to_set(states[rows]))])
        for action, states in zip(actions, right, strict=True)
    ]
    table = Term("table", len(rows), distinct, terms, weights)
    kb, wrong = engine.run(Term("extract", table, search.terms()), progress)
    return KnowledgeBase.from_term(kb), from_set(wrong, distinct)


def _kind(values: Sequence[Any]) -> str:
    if not values or not is_number(values[-1]):  # numbers sort first
        return "category"
    return "integer" if all(value == int(value) for value in values) else "real"


@dataclass(frozen=True)
class Facts:
    """Weighted facts: the best pairs, and the Q-values of all actions in their states."""

    sensors: Sequence[str]
    best: Sequence[tuple[Sequence[Value | None], Value]]
    q: Sequence[tuple[Sequence[Value | None], Value, float]]

    def terms(self) -> list[Term]:
        best = [Term("best", *pair) for pair in self.best]
        return [Term("sensors", self.sensors), *best, *(Term("q", *entry) for entry in self.q)]

    def text(self) -> str:
        """The facts as a Prolog file for ``extract_file/3``."""
        return str(engine.run(Term("facts_text", self.terms())))


def extract_facts(
    facts: Facts, search: Search, progress: engine.Progress | None = None
) -> KnowledgeBase:
    kb, _ = engine.run(Term("extract_facts", facts.terms(), search.terms()), progress)
    return KnowledgeBase.from_term(kb)
