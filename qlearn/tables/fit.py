"""``fit``: rules that predict new rows, with their size chosen by cross-validation."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from qlearn_bridge import InputError, QlearnWarning
from qlearn_bridge.engine import Progress

from ..extraction.facts import Facts, check_actions
from ..extraction.search import Related, Search, read_background, validated_rules
from ..files import PathLike
from ..knowledge.columns import Column
from ..knowledge.values import Value
from ..knowledge_base import KnowledgeBase
from .cases import Sample, balancing, row_amounts, sample_of
from .extract import for_table, named_action
from .held_out import FOLDS, answered
from .permitted import as_permitted
from .sensors import Categorical, action_column, row_ids, sensor_columns, without_named_ids

_BEYOND_CHANCE = 2
"""Standard errors by which rules must beat the commonest action, or get a warning."""
_MANY_NUMBERS = 30
"""Actions that are more numbers than this are more likely an amount than classes."""


def fit(
    states: Any,
    actions: Any,
    sensors: Iterable[Any] | None = None,
    weights: Any = None,
    *,
    counts: Any = None,
    balanced: bool = False,
    effort: str = "normal",
    categorical: Categorical = None,
    max_rules: int | None = None,
    min_support: int = 1,
    seed: int = 0,
    plain: bool = False,
    background: PathLike | None = None,
    related: Related = None,
    progress: Progress | None = None,
) -> KnowledgeBase:
    """Rules that predict the actions of new rows. Each rule and condition must pay its way.

    ``kb.about["held_out"]`` is the accuracy of such rules on rows that they were not fitted to,
    and ``kb.about["baseline"]`` that of always guessing the commonest action.

    ``weights`` say how much a mistake in each row matters, and ``counts`` how often each row
    occurred. With ``balanced`` a rare action matters as much as a common one. The other
    arguments are those of :func:`extract`.
    """
    source = read_background(background)
    search = Search("compact", effort, seed, max_rules, min_support, plain=plain, background=source)
    columns, labels, size = sensor_columns(states, sensors, categorical)
    if as_permitted(actions, size) is not None:
        raise InputError("fit needs one action in each row; for a controller, use extract")
    taken = action_column(actions, size)
    weight, count = row_amounts(weights, size, "weights"), row_amounts(counts, size, "counts")
    if (count != np.round(count)).any():
        raise InputError("counts must be whole numbers; pass fractions as weights")
    if not (weight * count).any():
        raise InputError("every row has a weight or count of zero")
    if balanced:
        weight = weight * balancing(taken.codes, weight * count)
    columns = without_named_ids(columns, size)
    sample = sample_of(columns, taken, weight, count, seed)
    facts = _row_facts(columns, taken, sample)
    for doubt in _doubts(columns, taken):
        warnings.warn(doubt, QlearnWarning, stacklevel=2)
    held = [own for fold in range(FOLDS) if (own := sample.folds == fold).any() and not own.all()]
    search = for_table(search, states, facts.columns, labels, related)
    kb, errors = validated_rules(facts, held, sample.copies, search, progress)

    amounts = weight * count
    with warnings.catch_warnings(action="ignore", category=QlearnWarning):  # unsampled labels
        codes = np.unique(taken.codes[sample.rows])[answered(kb, columns, np.arange(size))]
    about: dict[str, Value] = {"rows": int(count[weight > 0].sum()), **named_action(actions)}
    about["fidelity"] = float(np.average(codes == taken.codes, weights=amounts))
    totals = np.bincount(taken.codes, amounts)
    about["baseline"] = baseline = float(totals.max() / totals.sum())
    if sample.merged:
        about["copied_rows"] = True
    if held:
        about["held_out"] = accuracy = 1 - errors / facts.size
        deviation = (baseline * (1 - baseline) * sample.copies / facts.size) ** 0.5
        if len(kb) > 1 and accuracy < baseline + _BEYOND_CHANCE * deviation:
            warnings.warn(
                f"these rules may rest on chance: they get {accuracy:.1%} of held-out rows right, "
                f"and always guessing the commonest action gets {baseline:.1%}",
                QlearnWarning,
                stacklevel=2,
            )
    return kb.copy_of(kb, **about)


def _row_facts(columns: Mapping[str, Column], taken: Column, sample: Sample) -> Facts:
    """Each row is a state of its own, so that any can be held out."""
    taken, size = taken.picked(sample.rows), len(sample.rows)
    check_actions(taken.values, size)
    votes = np.arange(1, len(taken.values) + 1)[:, None] == taken.codes
    picked = {name: own.picked(sample.rows) for name, own in columns.items()}
    return Facts(picked, taken.values, votes.view(np.uint8), np.arange(size))


def _doubts(columns: Mapping[str, Column], taken: Column) -> Iterator[str]:
    yield from row_ids(columns, len(taken.codes))
    if (count := sum(isinstance(own, int | float) for own in taken.values)) > _MANY_NUMBERS:
        yield (
            f"the actions are {count:,} different numbers, and each is taken as a class of its "
            "own; to predict an amount, first group it into a few ranges"
        )
