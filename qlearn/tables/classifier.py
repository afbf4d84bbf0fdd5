"""The rules as a scikit-learn classifier."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import QlearnWarning
from qlearn_bridge.values import key, storable

from ..extras import needs
from .extract import Categorical, extract

with needs("sklearn", "RuleClassifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits a knowledge base, ``kb_``. The parameters are those of :func:`qlearn.extract`."""

    def __init__(
        self,
        method: str = "compact",
        effort: str = "normal",
        categorical: Categorical = None,
        max_rules: int | None = None,
        min_support: int = 1,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.effort = effort
        self.categorical = categorical
        self.max_rules = max_rules
        self.min_support = min_support
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        array, y = validate_data(self, _as_array(X), y, dtype=None, ensure_all_finite=False)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        with warnings.catch_warnings():  # conflicts are usual here, and kb_.about counts them
            warnings.filterwarnings("ignore", ".* rows conflict", QlearnWarning)
            self.kb_ = extract(X if hasattr(X, "columns") else array, y, **self.get_params())
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        array = validate_data(self, _as_array(X), reset=False, dtype=None, ensure_all_finite=False)
        named = hasattr(X, "columns") and tuple(map(str, X.columns)) == self.kb_.sensors
        place = {key(storable(label, "a class")): i for i, label in enumerate(self.classes_)}
        classes: NDArray[Any] = self.classes_[[place[key(action)] for action in self.kb_.actions]]
        return classes[self.kb_.infer_many(X if named else array).argmax(axis=1)]  # type: ignore[no-any-return]


def _as_array(X: Any) -> Any:
    """Rows that mix text and numbers as objects; numpy would make it all text."""
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        return np.array(X, dtype=object)
    return X
