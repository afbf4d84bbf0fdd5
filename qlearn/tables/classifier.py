"""The rules as a scikit-learn classifier."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import QlearnWarning

from ..extraction.search import Related
from ..extras import needs
from ..files import PathLike
from ..knowledge.columns import split_columns
from ..knowledge.values import key, storable
from .extract import extract
from .sensors import Categorical

with needs("sklearn", "RuleClassifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data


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
        plain: bool = False,
        background: PathLike | None = None,
        related: Related = None,
    ) -> None:
        self.method = method
        self.effort = effort
        self.categorical = categorical
        self.max_rules = max_rules
        self.min_support = min_support
        self.seed = seed
        self.plain = plain
        self.background = background
        self.related = related

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of format version 1 lacks the later parameters."""
        super().__setstate__({"plain": True, "background": None, "related": None, **state})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        if hasattr(X, "columns"):  # a frame's columns keep their own types
            X, y = validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y, warn=True)
        else:
            X, y = validate_data(self, _as_array(X), y, dtype=None, ensure_all_finite=False)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        with warnings.catch_warnings():  # conflicts are usual here, and kb_.about counts them
            warnings.filterwarnings("ignore", ".* rows conflict", QlearnWarning)
            self.kb_ = extract(X, y, **self.get_params())
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        if hasattr(X, "columns"):  # scikit-learn checks the names, and they stand in order
            columns, _ = split_columns(
                validate_data(self, X, reset=False, skip_check_array=True), lambda _: ()
            )
            X = dict(zip(self.kb_.sensors, columns.values(), strict=True))
        else:
            X = validate_data(self, _as_array(X), reset=False, dtype=None, ensure_all_finite=False)
        place = {key(storable(label, "a class")): i for i, label in enumerate(self.classes_)}
        classes: NDArray[Any] = self.classes_[[place[key(action)] for action in self.kb_.actions]]
        return classes[self.kb_.infer_many(X).argmax(axis=1)]  # type: ignore[no-any-return]


def _as_array(X: Any) -> Any:
    """Rows of mixed types as objects; numpy would make them all text, or all numbers."""
    if not isinstance(X, list | tuple):
        return X
    objects = np.array(X, dtype=object)
    return objects if any(isinstance(cell, str | bool) for cell in objects.flat) else X
