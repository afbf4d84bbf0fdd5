"""``fit``: rules that predict new rows, with their size chosen by cross-validation."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError, QlearnWarning
from qlearn_bridge.engine import Progress

from ..extraction.facts import Facts, Integers, check_actions, distinct_states
from ..extraction.search import Related, Search, read_background, validated_rules
from ..files import PathLike
from ..knowledge.columns import Column, Stored
from ..knowledge.values import Value
from ..knowledge_base import KnowledgeBase
from .extract import for_table, named_action, row_ids
from .held_out import FOLDS, folds_of
from .permitted import as_permitted
from .sensors import Categorical, action_column, sensor_columns

MAX_ROWS = 50_000
"""A longer table is sampled. Rules few enough to be read gain little from more."""
_BEYOND_CHANCE = 2
"""Standard errors by which rules must beat the commonest action, or get a warning."""
_MEAN_COPIES = 3
"""The search counts rows, so a weight becomes copies of its row: on average at most so many."""


def fit(
    states: Any,
    actions: Any,
    sensors: Iterable[Any] | None = None,
    weights: Any = None,
    *,
    counts: Any = None,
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

    ``weights`` say how much a mistake in each row matters, and ``counts`` for how many separate
    cases each row stands. The other arguments are those of :func:`extract`.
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
    for doubt in row_ids(columns, size):
        warnings.warn(doubt, QlearnWarning, stacklevel=2)
    rng = np.random.default_rng(seed)
    cases = _cases(columns, taken, weight, count, rng)
    folds, copies = folds_of(taken.codes[cases], rng), _copies(weight[cases], rng)
    rows, folds = np.repeat(cases, copies), np.repeat(folds, copies)
    facts = _row_facts(
        {name: own.picked(rows) for name, own in columns.items()}, taken.picked(rows)
    )
    held = [own for fold in range(FOLDS) if (own := folds == fold).any() and not own.all()]
    search = for_table(search, states, facts.columns, labels, related)
    heaviness = float(copies @ copies / len(rows))
    kb, errors = validated_rules(facts, held, heaviness, search, progress)
    about: dict[str, Value] = {"rows": int(count[weight > 0].sum()), **named_action(actions)}
    about["fidelity"] = _accuracy(kb, facts)
    about["baseline"] = baseline = float(facts.votes.sum(axis=1).max() / facts.size)
    if held:
        about["held_out"] = accuracy = 1 - errors / facts.size
        deviation = (baseline * (1 - baseline) * heaviness / facts.size) ** 0.5
        if len(kb) > 1 and accuracy < baseline + _BEYOND_CHANCE * deviation:
            warnings.warn(
                f"these rules may rest on chance: they get {accuracy:.1%} of held-out rows right, "
                f"and always guessing the commonest action gets {baseline:.1%}",
                QlearnWarning,
                stacklevel=2,
            )
    return kb.copy_of(kb, **about)


def row_amounts(given: Any, size: int, name: str) -> NDArray[np.float64]:
    """A number of at least 0 for each row; 1 if none are given."""
    try:
        amounts = np.ones(size) if given is None else np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, one for each row") from None
    if amounts.shape != (size,):
        raise InputError(f"there are {size:,} rows, but the {name} have shape {amounts.shape}")
    if (odd := np.flatnonzero(~(np.isfinite(amounts) & (amounts >= 0)))).size:
        raise InputError(f"{name} must be at least 0, but row {odd[0]} has {amounts[odd[0]]}")
    return amounts


def _cases(
    columns: Mapping[str, Column],
    taken: Column,
    weight: NDArray[np.float64],
    count: NDArray[np.float64],
    rng: np.random.Generator,
) -> Integers:
    """The row of each case, in an order that does not depend on that of the table."""
    number = np.zeros(len(weight), np.intp)
    if len(weight) <= 2 * MAX_ROWS:  # else the sample is drawn as the rows come
        number = distinct_states(columns, len(weight))[1]
    order = np.lexsort((weight, taken.codes, number))
    ends = np.cumsum(np.minimum(count, 2**40).astype(np.int64)[order] * (weight[order] > 0))
    total = int(ends[-1])
    drawn = np.arange(total) if total <= MAX_ROWS else rng.choice(total, MAX_ROWS, replace=False)
    return order[np.searchsorted(ends, np.sort(drawn), "right")]


def _copies(weight: NDArray[np.float64], rng: np.random.Generator) -> Integers:
    """Rounded systematically: what one row loses, the next like it gains."""
    shares = weight / weight.max()
    most = min(_MEAN_COPIES * len(weight), MAX_ROWS)
    scaled = shares * (
        most / shares.sum() if shares.sum() > most * shares.min() else 1 / shares.min()
    )
    order = np.argsort(weight, kind="stable")
    copies = np.empty(len(weight), np.intp)
    copies[order] = np.diff(np.floor(np.cumsum(scaled[order]) + rng.random()), prepend=0)
    return copies


def _row_facts(columns: dict[str, Column], taken: Column) -> Facts:
    """Each row is a state of its own, so that any can be held out."""
    size = len(taken.codes)
    check_actions(taken.values, size)
    distinct_states(columns, size)  # it refuses infinite values
    votes = np.arange(1, len(taken.values) + 1)[:, None] == taken.codes
    return Facts(columns, taken.values, votes.view(np.uint8), np.arange(size))


def _accuracy(kb: KnowledgeBase, facts: Facts) -> float:
    states = {name: Stored([None, *own.values], own.codes) for name, own in facts.columns.items()}
    answers = kb.infer_many(states or [{}] * facts.size).argmax(axis=1)
    return float(facts.votes[answers, np.arange(facts.size)].mean())
