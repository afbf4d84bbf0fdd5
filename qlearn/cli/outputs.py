"""A command's files: checked before its work starts, and written without losing its result."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qlearn_bridge import InputError, QlearnError

from ..knowledge_base import KnowledgeBase
from .console import note

Job = tuple[Path | None, Callable[[Path], object]]
"""A path, if one was asked for, and what to do with it."""


def check_outputs(checks: Iterable[Job], inputs: Iterable[Path | str | None] = ()) -> None:
    """Each path can be written, and is neither an input nor another output."""
    taken = {Path(given): "the input" for given in inputs if given and os.path.exists(given)}
    for path, check in checks:
        if path is not None:
            check(path)
            for other, role in taken.items():
                if _same_file(path, other):
                    raise InputError(f"writing {path} would overwrite {role}; choose another name")
            taken[path] = "another output"


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.is_file() and one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


@contextmanager
def writing(writes: Iterable[Job], kb: KnowledgeBase | None = None) -> Iterator[None]:
    """Try every write, let the result be printed, and only then report those that failed.

    If one did, ``kb`` is saved among the temporary files, since printing rounds its weights.
    """
    failures = []
    for path, write in writes:
        try:
            if path is not None:
                write(path)
        except QlearnError as error:
            failures.append(str(error))
    if failures and kb is not None:
        with suppress(OSError, QlearnError):
            kb.save(spare := Path(tempfile.mkdtemp(prefix="qlearn-")) / "kb.pl")
            note(f"note: a copy of the rules is in {spare}")
    yield
    if failures:
        raise InputError("; ".join(failures))
