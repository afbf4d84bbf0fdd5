"""The errors and warnings that users meet."""


class QlearnError(Exception):
    """Base of every error that qlearn raises on purpose."""


class InputError(QlearnError, ValueError):
    """A state, table, file or option that cannot be used."""


class LimitError(InputError):
    """The job is past one of the stated limits."""


class RuleError(InputError):
    """One of some given rules cannot be used: the one at ``index``."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


class UndecidedError(QlearnError):
    """A question could be neither answered nor ruled out."""


class MissingDependencyError(QlearnError, RuntimeError):
    """SWI-Prolog or an optional package is not installed."""


class QlearnWarning(UserWarning):
    """The result stands, but something about it should be known."""
