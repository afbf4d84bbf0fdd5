"""Optional dependencies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from qlearn_bridge import MissingDependencyError


@contextmanager
def needs(extra: str, purpose: str) -> Iterator[None]:
    """Around an import: if it fails, name the extra that provides it."""
    try:
        yield
    except ImportError as error:
        raise MissingDependencyError(
            f"{purpose} needs the extra {extra!r} ({error}). In qlearn's folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
