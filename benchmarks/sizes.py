"""How many rules and conditions each effort needs, beside the tree and RIPPER."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import data
import numpy as np
from peers import encodings, ripper, smallest_tree
from report import duration, publish, size, timed
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import qlearn

TUNED_ON = ("tic-tac-toe", "monk-2", "mushroom", "chess")
OTHERS = {
    "housevotes": str,
    "breast": str,
    "splice": str,
    "wisconsin": float,
    "heart": float,
    "pima": float,
    "sonar": float,
    "ionosphere": float,
}


def cell(job: Callable[[], qlearn.KnowledgeBase]) -> str:
    seconds, kb = timed(job)
    assert kb.about["wrong"] == 0
    return f"{size(kb)} ({duration(seconds)})"


def pair(counts: tuple[int, int]) -> str:
    return f"{counts[0]} / {counts[1]}"


def efforts() -> Iterator[list[str]]:
    states, q = data.taxi()
    tree = pair(smallest_tree(states, q.argmax(axis=1), True))
    jobs: dict[str, tuple[str, str, Callable[..., qlearn.KnowledgeBase]]] = {
        "Taxi, first best action": (
            tree,
            "",
            partial(qlearn.extract, states, q.argmax(axis=1), categorical=True),
        ),
        "Taxi, all best actions": ("", "", partial(qlearn.extract_q, states, q, categorical=True)),
        "Taxi, all best actions, with ranges": ("", "", partial(qlearn.extract_q, states, q)),
    }
    for name in TUNED_ON:
        table = data.keel(name)
        jobs[name] = (
            pair(smallest_tree(*table, True)),
            pair(ripper(*table)),
            partial(qlearn.extract, *table),
        )
    for name, (by_tree, by_ripper, job) in jobs.items():
        ours = [cell(partial(job, effort=effort)) for effort in ("quick", "normal", "thorough")]
        yield [name, by_tree, by_ripper, *ours]


def accuracy(model: Any, states: Any, actions: Any) -> float:
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return float(cross_val_score(model, states, actions, cv=folds, n_jobs=-1).mean())


def generality() -> Iterator[list[str]]:
    tables = {name: data.keel(name) for name in TUNED_ON}
    states, q = data.taxi()
    tables["Taxi, first best action"] = states, q.argmax(axis=1)
    tables |= {name: data.keel(name, kind) for name, kind in OTHERS.items()}
    for name in ("iris", "wine", "breast_cancer"):
        tables[name] = getattr(datasets, f"load_{name}")(return_X_y=True)
    for name, (states, actions) in tables.items():
        categories = states.dtype.kind == "U"
        leaves, conditions = smallest_tree(states, actions, categories)
        kb = qlearn.extract(states, actions)
        by_tree = [
            accuracy(
                DecisionTreeClassifier(random_state=seed),
                encodings(states, categories)[-1],
                actions,
            )
            for seed in range(5)
        ]
        yield [
            name,
            pair((leaves, conditions)),
            size(kb),
            f"{len(kb) / leaves:.0%} / {kb.conditions / conditions:.0%}",
            f"{np.mean(by_tree):.1%}",
            f"{accuracy(qlearn.RuleClassifier(exact=True), states, actions):.1%}",
        ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "efforts" not in sys.argv:
        header = ["table", "tree", "`normal`", "share", "tree's accuracy", "our accuracy"]
        publish("generality", header, generality())
    if "generality" not in sys.argv:
        publish(
            "sizes", ["table", "tree", "RIPPER", "`quick`", "`normal`", "`thorough`"], efforts()
        )
