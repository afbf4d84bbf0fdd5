"""Reading a CSV of about 100 MB, beside pandas. Each read has a process of its own."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from report import duration, publish

_TIMED = """
import re, time
{load}
started = time.perf_counter()
read({path!r})
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.perf_counter() - started, peak)
"""


def tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    rng = np.random.default_rng(0)
    yield "21 columns of digits", pd.DataFrame(rng.integers(0, 4, (2_400_000, 21))), {}
    yield "10 columns of long floats", pd.DataFrame(rng.normal(size=(520_000, 10))), {}
    yield "1,000 columns of floats", pd.DataFrame(rng.normal(size=(11_000, 1000)).round(6)), {}
    german = pd.DataFrame(rng.normal(size=(3_600_000, 4)) * 100).round(2)
    yield "semicolons and decimal commas", german, {"sep": ";", "decimal": ","}
    rows = 1_600_000
    moments = pd.to_datetime(rng.integers(1_600_000_000, 1_700_000_000, rows), unit="s")
    customers = {
        "id": [f"user-{i:08}" for i in range(rows)],
        "amount": [f"${amount:,.2f}" for amount in rng.random(rows) * 1e5],
        "at": moments.strftime("%d/%m/%Y %H:%M:%S"),
        "age": np.where(rng.random(rows) < 0.1, "NA", rng.integers(18, 90, rows).astype(str)),
        "region": rng.choice(["north", "south"], rows),
    }
    yield "ids, money, times and gaps", pd.DataFrame(customers), {}


def measured(load: str, path: Path) -> tuple[float, int]:
    """The best seconds of three, and the peak memory in MB."""
    command = [sys.executable, "-c", _TIMED.format(load=load, path=str(path))]
    runs = [subprocess.check_output(command, text=True).split() for _ in range(3)]
    return min(float(seconds) for seconds, _ in runs), int(runs[0][1]) >> 10


def rows(path: Path) -> Iterator[list[str]]:
    for name, frame, options in tables():
        frame.add_prefix("s").assign(action=frame.index % 3).to_csv(path, index=False, **options)
        ours = measured("from qlearn import read_table as read", path)
        theirs = measured(f"import pandas\nread = lambda p: pandas.read_csv(p, **{options})", path)
        cells = [f"{duration(seconds)}, {peak} MB" for seconds, peak in (ours, theirs)]
        ratios = " and ".join(f"{a / b:.1f}x" for a, b in zip(ours, theirs, strict=True))
        yield [name, f"{path.stat().st_size / 1e6:.0f} MB", *cells, ratios]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        header = ["table", "size", "`read_table`", "pandas", "ours, over pandas'"]
        publish("reading", header, rows(Path(folder) / "table.csv"))
