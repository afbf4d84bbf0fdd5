"""The peers: scikit-learn's decision tree, imodels' FIGS, Weka's RIPPER, and STreeD."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import weka
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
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
    """JRip's rules, the default rule counted, and their conditions."""
    rows = np.arange(len(actions))
    [[learned]] = weka.learned(pd.DataFrame(states), actions, [(rows, rows[:1])], ["JRip"])
    return learned.rules, learned.conditions


def accuracy(truth: NDArray[Any], probabilities: NDArray[Any]) -> float:
    return float(np.mean(probabilities.argmax(axis=1) == truth))


def auc(truth: NDArray[Any], probabilities: NDArray[Any]) -> float:
    """The mean of each class against the others. ``truth`` has the classes' numbers."""
    return float(np.mean([roc_auc_score(truth == c, probabilities[:, c]) for c in set(truth)]))


Measure = Callable[[NDArray[Any], NDArray[Any]], float]


def tuned(
    models: Sequence[Any], rows: NDArray[Any], truth: NDArray[Any], measures: Sequence[Measure]
) -> list[Any]:
    """For each measure, the model that does best by it in three folds, fitted to all rows."""
    scores = np.zeros((len(models), len(measures)))
    for seen, new in StratifiedKFold(3, shuffle=True, random_state=0).split(rows, truth):
        for number, model in enumerate(models):
            shares = clone(model).fit(rows[seen], truth[seen]).predict_proba(rows[new])
            scores[number] += [measure(truth[new], shares) for measure in measures]
    return [clone(models[best]).fit(rows, truth) for best in scores.argmax(axis=0)]


def trees(rows: NDArray[Any], truth: NDArray[Any]) -> list[DecisionTreeClassifier]:
    """CART with either criterion, and ten cost-complexity prunings of each."""
    models = []
    for criterion in ("gini", "entropy"):
        tree = DecisionTreeClassifier(criterion=criterion, random_state=0)
        alphas = tree.cost_complexity_pruning_path(rows, truth).ccp_alphas
        tried = np.geomspace(alphas.max(), alphas[alphas > 1e-9].min() / 2, 10)
        models += [clone(tree).set_params(ccp_alpha=alpha) for alpha in tried]
    return models


def figs(_: NDArray[Any], truth: NDArray[Any]) -> list[Any]:
    """Sums of trees, with more splits for more classes."""
    from imodels import FIGSClassifier

    return [FIGSClassifier(max_rules=splits * len(set(truth))) for splits in (3, 6, 12, 24)]


def conditions(model: Any) -> int:
    """Those on the paths to all leaves, of a tree or of FIGS."""

    def below(node: Any, depth: int) -> int:
        if node.left is None:
            return depth
        return below(node.left, depth + 1) + below(node.right, depth + 1)

    if isinstance(model, DecisionTreeClassifier):
        return tree_size(model)[1]
    return sum(below(tree, 0) for tree in model.trees_)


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
