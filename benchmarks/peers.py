"""The peers: scikit-learn's decision tree, and RIPPER as wittgenstein has it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import wittgenstein
from numpy.typing import NDArray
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
