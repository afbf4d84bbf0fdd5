"""``fit`` beside a pruned tree, FIGS, JRip and PART, and rule budgets beside optimal trees.

Name ``aside``, ``noisy``, ``classes``, ``seeds``, ``time`` or ``optimal`` to run only that part.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import data
import numpy as np
import pandas as pd
import peers
import weka
from numpy.typing import NDArray
from report import duration, publish, timed
from sklearn.model_selection import RepeatedStratifiedKFold

import qlearn

ASIDE = {
    "modeldata/attrition": ["Attrition"],
    "modeldata/credit_data": ["Status"],
    "modeldata/lending_club": ["Class"],
    "modeldata/mlc_churn": ["churn"],
    "modeldata/wa_churn": ["churn"],
    "AER/HealthInsurance": ["insurance"],
    "AER/HMDA": ["deny"],
    "AER/SwissLabor": ["participation"],
    "carData/Arrests": ["released"],
    "carData/Mroz": ["lfp", "lwg"],
    "carData/Wells": ["switch"],
    "openintro/email": ["spam", "time"],
}
"""Tables of R packages: the target, and then the columns that restate it or name a row."""
NOISY = [
    "australian",
    "bands",
    "breast",
    "flare-F",
    "german",
    "led7digit",
    "mammographic",
    "saheart",
    "spambase",
    "vehicle1",
    "winequality-red-4",
    "yeast1",
]
"""Neither these nor ``ASIDE`` may guide any choice in prolog/fitting."""
MANY_CLASSES = ["marketing", "movement_libras", "penbased", "segment", "vowel"]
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
TIMED = ["banana", "letter", "magic", "optdigits", "satimage", "twonorm", *ASIDE]
ROWS = 1500
LONG = 5000
"""The rows that are taken of the tables of ``ASIDE``, and for timing."""
MEASURES = {"accuracy": peers.accuracy, "log_loss": peers.auc}
"""What each objective is judged by."""
DEPTHS = {4: 3, 8: 4, 16: 5}
"""For each number of leaves, the depth that STreeD may use."""
STREED_SECONDS = 20


Folds = Sequence[weka.Fold]
Answers = dict[str, list[tuple[NDArray[Any], int]]]
"""For each objective and fold, the probabilities for the test rows, and the conditions."""


def table(name: str, most: int) -> tuple[Any, NDArray[Any]]:
    """Its classes are numbered."""
    frame, classes = (
        data.r_frame(name, ASIDE[name], most) if name in ASIDE else data.keel_frame(name, most)
    )
    return frame, np.unique(classes, return_inverse=True)[1]


def numbers(frame: Any) -> NDArray[Any]:
    """FIGS takes no gaps, so each becomes the median, and gets a column that marks it."""
    gaps = frame.isna().loc[:, frame.isna().any()].add_suffix(" missing")
    filled = pd.get_dummies(frame.fillna(frame.median(numeric_only=True)))
    return pd.concat([filled, gaps], axis=1).to_numpy(float)


def by_fit(frame: Any, truth: Any, folds: Folds, objectives: Sequence[str]) -> Answers:
    answers: Answers = {objective: [] for objective in objectives}
    for objective in objectives:
        for seen, new in folds:
            kb = qlearn.fit(frame.iloc[seen], truth[seen], objective=objective)
            answers[objective].append((kb.probabilities(frame.iloc[new]), kb.conditions))
    return answers


def by_tuning(
    models: Callable[..., Any], frame: Any, truth: Any, folds: Folds, objectives: Sequence[str]
) -> Answers:
    np.random.seed(0)  # FIGS breaks ties by this generator, whatever its own random_state
    rows, measures = numbers(frame), [MEASURES[o] for o in objectives]
    answers: Answers = {objective: [] for objective in objectives}
    for seen, new in folds:
        best = peers.tuned(models(rows[seen], truth[seen]), rows[seen], truth[seen], measures)
        for objective, model in zip(objectives, best, strict=True):
            answers[objective].append((model.predict_proba(rows[new]), peers.conditions(model)))
    return answers


def by_weka(
    settings: Sequence[str], frame: Any, truth: Any, folds: Folds, objectives: Sequence[str]
) -> Answers:
    """The setting is chosen on the test rows, which favours Weka."""
    tried = [
        [(fold.probabilities, fold.conditions) for fold in learned]
        for learned in weka.learned(frame, truth, folds, settings)
    ]
    return {o: max(tried, key=partial(figures, o, truth, folds)) for o in objectives}


LEARNERS: dict[str, Callable[..., Answers]] = {
    "pruned tree": partial(by_tuning, peers.trees),
    "FIGS": partial(by_tuning, peers.figs),
    "JRip": partial(by_weka, ["JRip", "JRip -N 5", "JRip -P"]),
    "PART": partial(by_weka, ["PART", "PART -C 0.1", "PART -M 15"]),
    "`fit`": by_fit,
}


def figures(objective: str, truth: Any, folds: Folds, answers: Any) -> list[float]:
    """The measure and the conditions, as means of the folds; the calibration error; and the
    error that chance would leave if the probabilities were true."""
    shares, sizes = zip(*answers, strict=True)
    tested = [truth[new] for _, new in folds]
    measured = list(map(MEASURES[objective], tested, shares))
    given, rng = np.vstack(shares), np.random.default_rng(0)
    drawn = (rng.random((50, len(given), 1)) > given.cumsum(axis=1)[:, :-1]).sum(axis=2)
    error, *floor = (calibration_error(each, given) for each in (np.concatenate(tested), *drawn))
    return [float(np.mean(measured)), float(np.mean(sizes)), error, float(np.mean(floor))]


def calibration_error(truth: NDArray[Any], shares: NDArray[Any]) -> float:
    """How far a class's probability is from its share, in ten bins of equal width."""
    gaps = [
        np.abs(np.bincount((10 * share).astype(int).clip(max=9), share - (truth == number))).sum()
        for number, share in enumerate(shares.T)
    ]
    return float(np.mean(gaps) / len(truth))


def measured(name: str, learner: str, objectives: Sequence[str]) -> list[list[float]]:
    frame, truth = table(name, LONG if name in ASIDE else ROWS)
    repeats = 3 if name in MANY_CLASSES else 1  # with few rows a class, splits differ by points
    dealer = RepeatedStratifiedKFold(n_splits=3, n_repeats=repeats, random_state=0)
    folds = list(dealer.split(frame, truth))
    answers = LEARNERS[learner](frame, truth, folds, objectives)
    return [figures(objective, truth, folds, answers[objective]) for objective in objectives]


def compare(title: str, names: list[str], learners: list[str], objectives: list[str]) -> None:
    """A table for each objective; that for log loss also says how well ``fit`` is calibrated."""
    results = np.array([[measured(name, each, objectives) for each in learners] for name in names])
    results = np.vstack([results, results.mean(axis=0, keepdims=True)])
    for number, objective in enumerate(objectives):
        ranks = objective == "log_loss"
        rows = [
            [name, *(f"{q:{'.3f' if ranks else '.1%'}} ({size:.0f})" for q, size, *_ in row)]
            + [f"{row[-1, 2]:.3f} ({row[-1, 3]:.3f})"] * ranks
            for name, row in zip([*names, "mean"], results[:, :, number], strict=True)
        ]
        header = ["table", *learners] + ["its calibration error (by chance)"] * ranks
        publish(f"{title}-{objective}", header, rows)


def seed_rows() -> Iterator[list[str]]:
    """For each objective, the conditions that three seeds give."""
    for name in ASIDE:
        frame, truth = table(name, LONG)
        cells = []
        for objective in MEASURES:
            found = [qlearn.fit(frame, truth, objective=objective, seed=seed) for seed in range(3)]
            same = (
                len({frozenset((str(r.premise), r.action) for r in kb.rules) for kb in found}) == 1
            )
            sizes = ", ".join(str(kb.conditions) for kb in found)
            cells.append(f"{found[0].conditions}, the same rules" if same else sizes)
        yield [name, *cells]


def time_rows() -> Iterator[list[str]]:
    qlearn.fit(*table("bupa", ROWS))  # starts Prolog
    seconds = []
    for name in TIMED:
        frame, truth = table(name, LONG)
        if len(frame) > 0.8 * LONG:
            jobs = [partial(tuned_tree, numbers(frame), truth)]
            jobs += [partial(qlearn.fit, frame, truth, objective=each) for each in MEASURES]
            seconds.append([timed(job, cpu=True)[0] for job in jobs])
            yield [name, *map(duration, seconds[-1])]
    yield ["geometric mean", *map(duration, np.exp(np.log(seconds).mean(axis=0)))]


def tuned_tree(rows: NDArray[Any], truth: NDArray[Any]) -> object:
    return peers.tuned(peers.trees(rows, truth), rows, truth, [peers.accuracy])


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
    parts = sys.argv[1:] or ["aside", "noisy", "classes", "seeds", "time", "optimal"]
    if "aside" in parts:
        compare("aside", list(ASIDE), list(LEARNERS), list(MEASURES))
    if "noisy" in parts:
        compare("noisy", NOISY, list(LEARNERS), list(MEASURES))
    if "classes" in parts:
        compare("classes", MANY_CLASSES, ["pruned tree", "`fit`"], ["accuracy"])
    if "seeds" in parts:
        publish("fit-seeds", ["table", "accuracy", "log loss"], seed_rows())
    if "time" in parts:
        publish("fit-time", ["table", "pruned tree", "`fit`", "for log loss"], time_rows())
    if "optimal" in parts:
        publish(
            "optimal", ["table", *(f"{size} leaves or rules" for size in DEPTHS)], optimal_rows()
        )
