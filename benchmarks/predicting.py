"""``fit`` beside a pruned tree and RIPPER, and rule budgets beside optimal trees.

Name ``accuracy`` or ``optimal`` to run only that part.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import data
import numpy as np
import peers
from report import publish, timed
from sklearn.model_selection import StratifiedKFold

import qlearn

TUNED_ON = [
    "australian",
    "bands",
    "breast",
    "bupa",
    "contraceptive",
    "crx",
    "german",
    "haberman",
    "heart",
    "led7digit",
    "mammographic",
    "marketing",
    "phoneme",
    "pima",
    "saheart",
    "segment",
    "spambase",
    "titanic",
    "vehicle",
    "yeast1",
]
OTHERS = [
    "banana",
    "hayes-roth",
    "ionosphere",
    "magic",
    "movement_libras",
    "page-blocks0",
    "penbased",
    "splice",
    "texture",
    "twonorm",
    "wdbc",
    "wisconsin",
]
BUDGETED = [
    "australian",
    "bupa",
    "german",
    "mammographic",
    "pima",
    "titanic",
    "banana",
    "crx",
    "led7digit",
    "marketing",
    "spambase",
    "wisconsin",
]
ROWS = 3750
"""So that four folds of five are 3,000 rows."""
DEPTHS = {4: 3, 8: 4, 16: 5}
"""For each number of leaves, the depth that STreeD may use."""
STREED_SECONDS = 20


def on_one_fold(train: Any, classes: Any, test: Any, truth: Any) -> list[float]:
    figures = [np.mean(truth == max(sorted(set(classes)), key=list(classes).count))]
    for peer in (peers.pruned_tree, peers.ripper_list):
        predict, conditions = peer(train, classes)
        figures += [np.mean(predict(test) == truth), conditions]
    seconds, kb = timed(lambda: qlearn.fit(train, classes), cpu=True)
    accuracy = np.mean(kb.act_many(test) == truth)
    return [*figures, accuracy, kb.conditions, kb.about["held_out"], seconds]


def accuracy_row(name: str, figures: Sequence[float]) -> list[str]:
    guess, *pairs, claimed, seconds = figures
    cells = (f"{a:.1%} ({c:.0f})" for a, c in zip(pairs[::2], pairs[1::2], strict=True))
    return [name, f"{guess:.1%}", *cells, f"{claimed:.1%}", f"{seconds:.1f} s"]


def accuracy_rows(names: Sequence[str]) -> Iterator[list[str]]:
    means = []
    for name in names:
        frame, classes = data.keel_frame(name, ROWS)
        folds = StratifiedKFold(5, shuffle=True, random_state=0).split(frame, classes)
        each = [on_one_fold(frame.iloc[a], classes[a], frame.iloc[b], classes[b]) for a, b in folds]
        means.append(np.mean(each, axis=0))
        yield accuracy_row(f"{name}, {len(frame):,} rows", means[-1])
    yield accuracy_row("mean", np.mean(means, axis=0))


def optimal_rows() -> Iterator[list[str]]:
    for name in BUDGETED:
        frame, classes = data.keel_frame(name, 3000)
        cells = []
        for size, depth in DEPTHS.items():
            theirs, proved = peers.optimal_tree_errors(frame, classes, size, depth, STREED_SECONDS)
            ours = (
                qlearn.extract(frame, classes, max_rules=size, plain=plain, validate=False)
                for plain in (True, False)
            )
            errors = " / ".join(str(np.sum(kb.act_many(frame) != classes)) for kb in ours)
            cells.append(f"{theirs}{'*' * (not proved)} / {errors}")
        yield [name, *cells]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "optimal" not in sys.argv:
        header = [
            "table",
            "commonest",
            "pruned tree",
            "RIPPER",
            "`fit`",
            "its own estimate",
            "time",
        ]
        publish("predicting", header, accuracy_rows(OTHERS))
        publish("predicting-tuned", header, accuracy_rows(TUNED_ON))
    if "accuracy" not in sys.argv:
        publish(
            "optimal", ["table", *(f"{size} leaves or rules" for size in DEPTHS)], optimal_rows()
        )
