"""Folds, and how the rules of ``extract`` would do on rows that they have not seen."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..extraction.facts import Facts, Integers, from_log
from ..extraction.search import Search, extract_facts
from ..knowledge.columns import Column, Stored
from ..knowledge_base import KnowledgeBase

FOLDS = 5
_LEAST_ROWS = 60
"""Fewer cannot tell a gap from chance, and are mostly a decision table written by hand."""
_SUSPECT_SIZE = 0.07
"""Rules and terms for each row. On public tables, shorter rules lost under ten points."""
_ENOUGH_ROWS = 300
"""No more folds are tried after so many held-out rows, which settle it to about three points."""


def folds_of(classes: NDArray[Any], rng: np.random.Generator) -> Integers:
    """A fold for each row, at random, with each class spread evenly."""
    shuffled = rng.permutation(len(classes))
    folds = np.empty(len(classes), np.intp)
    folds[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % FOLDS
    return folds


def answered(kb: KnowledgeBase, columns: Mapping[str, Column], rows: Integers) -> Integers:
    """For each of ``rows``, the place in ``kb.actions`` of the action that ``kb.act`` gives."""
    states = {name: Stored([None, *own.values], own.codes[rows]) for name, own in columns.items()}
    places: Integers = kb.infer_many(states or [{}] * len(rows)).argmax(axis=1)
    return places


def may_not_carry_over(kb: KnowledgeBase, facts: Facts) -> bool:
    """Rules that compress a table well hold for new rows too; and a full table has no new ones."""
    rows = len(facts.state_of_row)
    possible = math.prod(max(1, len(own.values)) for own in facts.columns.values())
    full = 2 * facts.size > possible and not facts.conflicts
    return rows >= _LEAST_ROWS and len(kb) + kb.terms > _SUSPECT_SIZE * rows and not full


def held_out_accuracy(facts: Facts, search: Search) -> float:
    """That of quick rules from four fifths of a log's rows, on the other fifth."""
    actions, states = (
        np.repeat(own, facts.votes[facts.votes > 0]) for own in facts.votes.nonzero()
    )
    folds = folds_of(actions, np.random.default_rng(search.seed))
    right = tried = 0
    for fold in range(FOLDS):
        seen, new = folds != fold, folds == fold
        columns = {n: Column(c.values, c.codes[states[seen]]) for n, c in facts.columns.items()}
        part = from_log(columns, Column(facts.actions, actions[seen] + 1))
        kb, _ = extract_facts(part, replace(search, effort="quick"))
        right += int((answered(kb, facts.columns, states[new]) == actions[new]).sum())
        if (tried := tried + int(new.sum())) >= _ENOUGH_ROWS:
            break
    return right / tried
