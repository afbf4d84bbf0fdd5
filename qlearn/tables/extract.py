"""``extract`` and ``extract_q``: rules from data in memory."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import KnowledgeBase, QlearnWarning
from qlearn_bridge.answers import state_text
from qlearn_bridge.columns import Column
from qlearn_bridge.engine import Progress
from qlearn_bridge.extraction import Search
from qlearn_bridge.values import unknown

from .decisions import Decisions, best_by_q, from_log, from_mask

Categorical = bool | str | Iterable[str | int] | None


def extract(
    states: Any,
    actions: Any,
    sensors: Iterable[Any] | None = None,
    method: str = "compact",
    effort: str = "normal",
    *,
    categorical: Categorical = None,
    max_rules: int | None = None,
    min_support: int = 1,
    seed: int = 0,
    progress: Progress | None = None,
) -> KnowledgeBase:
    """Rules that give each of ``states`` the action most often taken in it.

    ``states`` are rows, mappings, a 2-D array or a data frame, with one of ``actions`` each.
    ``categorical`` names the sensors that get no ranges, or is True for all. With
    ``max_rules`` or ``min_support`` the rules may get states wrong; ``kb.about["fidelity"]``
    is the share of the rows that they agree with.
    """
    search = Search(method, effort, seed, max_rules, min_support)
    return _rules(from_log(states, actions, sensors), search, categorical, progress)


def extract_q(
    states: Any,
    q: Any,
    actions: Iterable[Any] | None = None,
    sensors: Iterable[Any] | None = None,
    method: str = "compact",
    effort: str = "normal",
    *,
    tolerance: float | None = None,
    mask: Any = None,
    categorical: Categorical = None,
    max_rules: int | None = None,
    min_support: int = 1,
    seed: int = 0,
    progress: Progress | None = None,
) -> KnowledgeBase:
    """Rules that give each state one of its best actions; ``q[i, j]`` is action j in state i.

    Actions within ``tolerance`` of the best count as best, and those for which ``mask`` is
    false never do. The other options are those of :func:`extract`.
    """
    search = Search(method, effort, seed, max_rules, min_support)
    best = best_by_q(q, tolerance, mask)
    names = getattr(q, "columns", range(best.shape[1])) if actions is None else actions
    return _rules(from_mask(states, best, names, sensors), search, categorical, progress)


def _rules(
    decisions: Decisions, search: Search, categorical: Categorical, progress: Progress | None
) -> KnowledgeBase:
    search = replace(search, categorical=categorical_sensors(categorical, list(decisions.columns)))
    for doubt in _doubts(decisions):
        warnings.warn(doubt, QlearnWarning, stacklevel=3)
    kb, wrong = decisions.extract(search, progress)
    if wrong.any() and not search.budgeted:
        shown = "; ".join(state_text(decisions.state(i)) for i in np.flatnonzero(wrong)[:5])
        warnings.warn(
            f"the paper method's rules get {wrong.sum():,} of the {len(wrong):,} states wrong "
            f"({shown}{'; ...' * int(wrong.sum() > 5)}); the compact method gets all right",
            QlearnWarning,
            stacklevel=3,
        )
    kb = KnowledgeBase(kb.domains, decisions.actions, kb.rules, kb.about)
    rows = len(decisions.state_of_row)
    facts = {
        "rows": rows,
        "conflicts": decisions.conflicts,
        "fidelity": _agreed(kb, decisions, wrong) / rows,
    }
    return KnowledgeBase(kb.domains, kb.actions, kb.rules, {**kb.about, **facts})


def _agreed(kb: KnowledgeBase, decisions: Decisions, wrong: NDArray[np.bool_]) -> int:
    """The rows whose action is the one that ``kb.act`` gives."""
    agreed = decisions.votes.max(axis=0)
    if wrong.any():
        states = {
            name: np.array([None, *column.values], object)[column.codes[wrong]]
            for name, column in decisions.columns.items()
        }
        agreed[wrong] = decisions.votes[kb.infer_many(states).argmax(axis=1), wrong]
    return int(agreed.sum())


def categorical_sensors(given: Categorical, sensors: Sequence[str]) -> set[str]:
    """The sensors that the option ``categorical`` names, by name or by position."""
    if given is None or isinstance(given, bool):
        return set(sensors) if given else set()
    chosen = set()
    for name in [given] if isinstance(given, str) else given:
        if str(name) in sensors:
            chosen.add(str(name))
        elif isinstance(name, int | np.integer) and 0 <= name < len(sensors):
            chosen.add(sensors[name])
        else:
            raise unknown("sensor", name, sensors)
    return chosen


def _doubts(decisions: Decisions) -> Iterator[str]:
    rows = len(decisions.state_of_row)
    if conflicts := decisions.conflicts:
        yield (
            f"{conflicts:,} of the {rows:,} rows conflict with others of the same state; "
            "each state gets its most frequent action"
        )
    for name, column in decisions.columns.items():
        if len(decisions.columns) > 1 and _like_row_id(name, column, rows):
            yield f"{name!r} looks like a row id; rules that read it will not hold elsewhere"


def _like_row_id(name: str, column: Column, rows: int) -> bool:
    values: list[Any] = column.values
    named_so = name.casefold().rpartition("_")[2] in ("id", "index", "row", "no", "")
    if len(values) < rows or rows < (3 if named_so else 10):
        return False
    if all(isinstance(value, int) for value in values):
        return bool(named_so or values[-1] - values[0] < 1.2 * rows)
    return all(isinstance(value, str) for value in values)
