"""The peers: scikit-learn's decision tree, RIPPER as wittgenstein has it, and STreeD."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import wittgenstein
from numpy.typing import NDArray
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier


def tree_size(tree: DecisionTreeClassifier) -> tuple[int, int]:
    """Its leaves, and the conditions on the paths to them."""
    depths = tree.tree_.compute_node_depths() - 1
    return int(tree.get_n_leaves()), int(depths[tree.tree_.children_left < 0].sum())


def encodings(states: NDArray[Any], categories: bool) -> list[NDArray[Any]]:
    if not categories:
        return [states]
    encoders = OrdinalEncoder(), OneHotEncoder(sparse_output=False)
    return [encoder.fit_transform(states) for encoder in encoders]


def smallest_tree(states: NDArray[Any], actions: NDArray[Any], categories: bool) -> tuple[int, int]:
    """The smallest of up to 20 exact trees: two criteria, two encodings, five seeds."""
    return min(
        tree_size(
            DecisionTreeClassifier(criterion=criterion, random_state=seed).fit(encoded, actions)
        )
        for encoded in encodings(states, categories)
        for criterion in ("gini", "entropy")
        for seed in range(5)
    )


def ripper(states: NDArray[Any], actions: NDArray[Any]) -> tuple[int, int]:
    """Rules for the rarer class, the default rule counted, and their conditions."""
    labels, counts = np.unique(actions, return_counts=True)
    model = wittgenstein.RIPPER(random_state=0)
    frame = pd.DataFrame(states, columns=[f"s{i}" for i in range(states.shape[1])])
    model.fit(frame, actions == labels[counts.argmin()], pos_class=True)
    return len(model.ruleset_.rules) + 1, model.ruleset_.count_conds()


Predictor = tuple[Callable[[pd.DataFrame], NDArray[Any]], int]
"""A function from rows to classes, and the number of its conditions."""


def _one_hot(train: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
    columns = pd.get_dummies(train).columns
    return lambda frame: pd.get_dummies(frame).reindex(columns=columns, fill_value=0).astype(float)


def pruned_tree(train: pd.DataFrame, classes: NDArray[Any]) -> Predictor:
    """CART, with its criterion and one of 20 cost-complexity prunings chosen by five folds."""
    encoded, grid = _one_hot(train), []
    for criterion in ("gini", "entropy"):
        tree = DecisionTreeClassifier(criterion=criterion, random_state=0)
        alphas = tree.cost_complexity_pruning_path(encoded(train), classes).ccp_alphas
        tried = np.geomspace(2 * alphas.max(), alphas[alphas > 1e-9].min() / 2, 20)
        grid.append({"criterion": [criterion], "ccp_alpha": tried})
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    best = (
        GridSearchCV(tree, grid, cv=folds).fit(encoded(train).to_numpy(), classes).best_estimator_
    )
    return lambda frame: best.predict(encoded(frame).to_numpy()), tree_size(best)[1]


def _thresholds(train: pd.DataFrame, count: int) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Each number as the answers to whether it is above some of its quantiles."""
    numbers = train.select_dtypes("number")
    shares = np.arange(1, count + 1) / (count + 1)
    cuts = [
        (n, cut)
        for n in numbers
        for cut in np.unique(np.quantile(train[n], shares, method="lower"))
    ]

    def encoded(frame: pd.DataFrame) -> pd.DataFrame:
        above = {f"{name}_{cut}": frame[name] > cut for name, cut in cuts}
        return pd.concat([frame.drop(columns=numbers.columns), pd.DataFrame(above)], axis=1)

    return encoded


def ripper_list(train: pd.DataFrame, classes: NDArray[Any]) -> Predictor:
    """Rules for each class in turn, the rarest first, as RIPPER is defined for several classes.

    By itself wittgenstein only tests whether a number is in one bin, so it is given thresholds.
    """
    encoded = _thresholds(train, 9)
    labels, counts = np.unique(classes, return_counts=True)
    *rarer, default = labels[counts.argsort(kind="stable")]
    rows, left, models = encoded(train).astype(str), np.ones(len(train), bool), {}
    for label in rarer:
        models[label] = wittgenstein.RIPPER(random_state=0)
        models[label].fit(rows[left].reset_index(drop=True), classes[left] == label, pos_class=True)
        left &= classes != label

    def predict(frame: pd.DataFrame) -> NDArray[Any]:
        own = encoded(frame).astype(str).reset_index(drop=True)
        holds = [np.array(model.predict(own), bool) for model in models.values()]
        return np.select(holds, list(models), default)

    return predict, sum(model.ruleset_.count_conds() for model in models.values())


def optimal_tree_errors(
    train: pd.DataFrame, classes: NDArray[Any], leaves: int, depth: int, seconds: float
) -> tuple[int, bool]:
    """STreeD's training errors on nine thresholds a number, and whether it finished in time."""
    from pystreed import STreeDClassifier

    bits = pd.get_dummies(_thresholds(train, 9)(train)).to_numpy(int)
    numbers = np.unique(classes, return_inverse=True)[1]
    tree = STreeDClassifier(max_depth=depth, max_num_nodes=leaves - 1, time_limit=seconds)
    tree.fit(bits, numbers)
    return int((tree.predict(bits) != numbers).sum()), bool(tree.fit_result.is_optimal())
