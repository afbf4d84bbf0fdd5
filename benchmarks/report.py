"""Timing, and writing a benchmark's table into the page that has its markers."""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from qlearn import KnowledgeBase

T = TypeVar("T")
PAGES = Path(__file__).parents[1] / "docs" / "figures.md", Path(__file__).with_name("README.md")


def timed(job: Callable[[], T], repeats: int = 1, *, cpu: bool = False) -> tuple[float, T]:
    """The median seconds of ``job``, and its last result."""
    seconds, clock = [], time.process_time if cpu else time.perf_counter
    for _ in range(repeats):
        started = clock()
        result = job()
        seconds.append(clock() - started)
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
    for page in PAGES:
        text = re.sub(pattern, lambda _: block, page.read_text("utf-8"), flags=re.DOTALL)
        page.write_text(text, "utf-8")


def _line(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"
