"""The only code that talks to SWI-Prolog: its engine, its terms, and sets of states."""

from .errors import (
    InputError,
    LimitError,
    MissingDependencyError,
    QlearnError,
    QlearnWarning,
    UndecidedError,
)

__all__ = [
    "InputError",
    "LimitError",
    "MissingDependencyError",
    "QlearnError",
    "QlearnWarning",
    "UndecidedError",
]
