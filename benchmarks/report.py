"""Timing, and writing a benchmark's table into docs/figures.md."""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from qlearn import KnowledgeBase

T = TypeVar("T")
FIGURES = Path(__file__).parents[1] / "docs" / "figures.md"


def timed(job: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The median seconds of ``job``, and its last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def size(kb: KnowledgeBase) -> str:
    return f"{len(kb)} / {kb.conditions} / {kb.terms}"


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print the table as its rows come, then put it between its markers in the docs."""
    lines = [_line(header), _line(["---", *["--:"] * (len(header) - 1)])]
    print(*lines, sep="\n", flush=True)
    for row in rows:
        lines.append(_line(row))
        print(lines[-1], flush=True)
    block = "\n".join([f"<!-- {name} -->", *lines, f"<!-- /{name} -->"])
    pattern = f"<!-- {name} -->.*<!-- /{name} -->"
    text = re.sub(pattern, lambda _: block, FIGURES.read_text("utf-8"), flags=re.DOTALL)
    FIGURES.write_text(text, "utf-8")


def _line(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"
