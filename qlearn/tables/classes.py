"""The part of ``fit`` that is for classes: from rows to rules with probabilities."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from qlearn_bridge.engine import Progress

from ..extraction.facts import Facts, Integers, check_actions
from ..extraction.search import Search
from ..extraction.validated import Aim, Fold, Tried, validated_rules
from ..knowledge.columns import Column, Stored
from ..knowledge.gaps import gaps_text
from ..knowledge.values import Value
from ..knowledge_base import KnowledgeBase
from ..warning import warn
from .cases import Amounts, Cases, cases_of
from .folds import Split, folds_of
from .held_out import answered
from .shares import with_counted_shares
from .sizes import size_of, sizes_text
from .smoothing import Smoother

_BEYOND_CHANCE = 2
"""Standard errors by which rules must beat the commonest action, or get a warning."""
_ENOUGH_ROWS = 2000
_ENOUGH_OTHERS = 400
"""No more folds are tried after so many held-out rows, with so many not of the commonest class."""


def fit_classes(
    columns: Mapping[str, Column],
    taken: Column,
    weight: Amounts,
    count: Amounts,
    split: Split | None,
    aim: Aim,
    search: Search,
    progress: Progress | None,
) -> KnowledgeBase:
    amounts = weight * count
    rng = np.random.default_rng(search.seed)
    cases = cases_of({**columns, "\0": split.keys} if split else columns, taken, weight, count, rng)
    folds, case_weight = folds_of(split, cases, taken, rng)
    if split is None and search.effort != "thorough":
        folds = _enough(folds, taken.codes[cases.rows])
    facts = _case_facts(columns, taken, cases)
    commonest = _commonest(taken, amounts, count, cases)
    if search.min_support > 1:
        search = replace(search, min_support=math.ceil(search.min_support * cases.weights.mean()))
    smooth = None
    if aim.objective == "log_loss":
        classes = taken.picked(cases.rows).codes - 1
        smooth = Smoother(facts.columns.values(), classes, cases.weights).labels
    kb, tried, telling = validated_rules(
        facts, folds, smooth, commonest, case_weight, aim, search, progress
    )

    known = np.unique(taken.codes[cases.rows])
    codes = known[answered(kb, columns, np.arange(len(amounts)))]
    gaps = [name for name, c in columns.items() if c.values and not c.codes[amounts > 0].all()]
    about: dict[str, Value] = {
        "rows": int(count[weight > 0].sum()),
        "fidelity": float(np.average(codes == taken.codes, weights=amounts)),
        "baseline": float(np.bincount(taken.codes, amounts).max() / amounts.sum()),
        "gaps": gaps_text(gaps),
    }
    if telling:
        about["telling_gaps"] = gaps_text(telling)
    if cases.merged:
        about["copied_rows"] = True
    if split:
        about["held_out_by"] = split.kind
        about |= {f"{split.kind}_column": split.name} if split.name else {}
    if aim.objective != "accuracy":
        about["objective"] = aim.objective
    if folds:
        held_out = np.any([fold.held_out for fold in folds], axis=0)
        totals = np.bincount(taken.codes[cases.rows[held_out]], cases.weights[held_out])
        about |= _estimates(tried, float(totals.sum()), aim)
        if not held_out.all():  # the two shares must be of the same rows
            about["baseline"] = float(totals.max() / totals.sum())
        if len(kb) > 1 and (doubt := _doubt(about, totals / case_weight)):
            warn(f"these rules may rest on chance: {doubt}")

    rows = np.flatnonzero(np.isin(taken.codes, known))
    states = {name: Stored([None, *c.values], c.codes[rows]) for name, c in columns.items()}
    places = np.searchsorted(known, taken.codes[rows])
    prior_rows = next(each.prior_rows for each in tried if each.chosen)
    kb = with_counted_shares(kb, states or [{}] * len(rows), places, amounts[rows], prior_rows)
    return kb._copy_of(kb, **about)


def _enough(folds: list[Fold], classes: Integers) -> list[Fold]:
    others = classes != np.bincount(classes).argmax()
    held_out = np.zeros(len(classes), bool)
    for count, fold in enumerate(folds, 1):
        held_out |= fold.held_out
        if held_out.sum() >= _ENOUGH_ROWS and others[held_out].sum() >= _ENOUGH_OTHERS:
            return folds[:count]
    return folds


def _estimates(tried: list[Tried], held_out_weight: float, aim: Aim) -> dict[str, Value]:
    sizes = [size_of(each, held_out_weight) for each in tried]
    chosen = next(size for size in sizes if size.chosen)
    about: dict[str, Value] = {"held_out": chosen.accuracy}
    if aim.objective == "log_loss":
        about["held_out_log_loss"] = chosen.log_loss
        about |= {} if chosen.auc is None else {"held_out_auc": chosen.auc}
    if aim.sizes:
        about["sizes"] = sizes_text(sizes)
    return about


def _doubt(about: Mapping[str, Any], totals: Amounts) -> str | None:
    """Why the lead on guessing could be chance. ``totals`` has each class's independent rows."""
    rows, guess = totals.sum(), totals.max() / totals.sum()
    if (auc := about.get("held_out_auc")) is not None:
        deviation = 1 / math.sqrt(12 * rows * guess * (1 - guess))  # as in Mann and Whitney's test
        if auc < 0.5 + _BEYOND_CHANCE * deviation:
            return f"their AUC on held-out rows is {auc:.3f}, and guessing gets 0.5"
    elif about["held_out"] < guess + _BEYOND_CHANCE * math.sqrt(guess * (1 - guess) / rows):
        return (
            f"they get {about['held_out']:.1%} of held-out rows right, "
            f"and always guessing the commonest action gets {about['baseline']:.1%}"
        )
    return None


def _commonest(taken: Column, amounts: Amounts, count: Amounts, cases: Cases) -> Value:
    """By weight; and of actions that weigh the same, as balanced ones do, by rows."""
    totals, rows = np.bincount(taken.codes, amounts), np.bincount(taken.codes, count)
    codes = np.unique(taken.codes[cases.rows])
    heaviest = codes[np.isclose(totals[codes], totals[codes].max(), atol=0)]
    return taken.values[int(heaviest[rows[heaviest].argmax()]) - 1]


def _case_facts(columns: Mapping[str, Column], taken: Column, cases: Cases) -> Facts:
    """Each case is a state by itself, so that any can be held out."""
    taken, size = taken.picked(cases.rows), len(cases.rows)
    check_actions(taken.values, size)
    weights = cases.weights.astype(np.min_scalar_type(int(cases.weights.max())))
    votes = (np.arange(1, len(taken.values) + 1)[:, None] == taken.codes) * weights
    picked = {name: column.picked(cases.rows) for name, column in columns.items()}
    return Facts(picked, taken.values, votes, np.arange(size), counts=cases.weights)
