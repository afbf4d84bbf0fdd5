"""How the rules of ``extract`` would do on rows that they have not seen."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..extraction.facts import Facts, Integers, from_log
from ..extraction.search import Search, extract_facts
from ..knowledge.columns import Column, Stored
from ..knowledge_base import KnowledgeBase
from .folds import FOLDS, dealt

_LEAST_ROWS = 60
"""Fewer cannot tell a gap from chance, and are mostly a decision table written by hand."""
_SUSPECT_SIZE = 0.07
"""Rules and terms for each row. On public tables, shorter rules lost under ten points."""
_ENOUGH_ROWS = 300
"""No more folds are tried after so many held-out rows, which settle it to about three points."""


def answered(kb: KnowledgeBase, columns: Mapping[str, Column], rows: Integers) -> Integers:
    """For each of ``rows``, the place in ``kb.actions`` of the action that ``kb.act`` gives."""
    states = {name: Stored([None, *c.values], c.codes[rows]) for name, c in columns.items()}
    places: Integers = kb.infer_many(states or [{}] * len(rows), warn=False).argmax(axis=1)
    return places


def is_sample(facts: Facts) -> bool:
    """Whether there are new rows to come, which a table of most possible states does not have."""
    possible = math.prod(max(1, len(column.values)) for column in facts.columns.values())
    return facts.rows >= _LEAST_ROWS and (2 * facts.size <= possible or facts.conflicts > 0)


def may_not_carry_over(kb: KnowledgeBase, facts: Facts) -> bool:
    """Rules that compress a table well hold for new rows too."""
    return is_sample(facts) and len(kb) + kb.terms > _SUSPECT_SIZE * facts.rows


def held_out_accuracy(facts: Facts, search: Search) -> float:
    """That of quick rules from four fifths of a log's rows, on the other fifth."""
    actions, states = np.repeat(facts.votes.nonzero(), facts.votes[facts.votes > 0], axis=1)
    folds = dealt(actions, np.random.default_rng(search.seed))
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
