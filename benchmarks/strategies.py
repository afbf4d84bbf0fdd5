"""Real controllers and strategies, beside dtControl and Espresso. Give it their folder."""

from __future__ import annotations

import contextlib
import io
import multiprocessing
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from dtcontrol.benchmark_suite import BenchmarkSuite
from dtcontrol.dataset.multi_output_dataset import MultiOutputDataset
from dtcontrol.dataset.single_output_dataset import SingleOutputDataset
from dtcontrol.decision_tree.decision_tree import DecisionTree
from dtcontrol.decision_tree.determinization.label_powerset_determinizer import (
    LabelPowersetDeterminizer,
)
from dtcontrol.decision_tree.impurity.entropy import Entropy
from dtcontrol.decision_tree.impurity.multi_label_entropy import MultiLabelEntropy
from dtcontrol.decision_tree.splitting.axis_aligned import AxisAlignedSplittingStrategy
from pyeda.boolalg.espresso import FTYPE, RTYPE, espresso
from report import duration, publish, size, timed

import qlearn

ESPRESSO_SECONDS = 20


def by_dtcontrol(path: Path) -> tuple[int, float, float]:
    """The leaves of its tree with one sensor a test, and the seconds of reading and of fitting."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path) as archive:
        name = next(n for n in archive.namelist() if n.endswith((".scs", ".storm.json")))
        scots = name.endswith(".scs")
        file = archive.extract(name, folder)
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            several = scots and BenchmarkSuite.is_multiout(file, ".scs")
            dataset = (MultiOutputDataset if several else SingleOutputDataset)(file)
            loading, _ = timed(dataset.load_if_necessary)
            impurity = MultiLabelEntropy() if scots else Entropy(LabelPowersetDeterminizer())
            tree = DecisionTree(
                [AxisAlignedSplittingStrategy()], impurity, "", early_stopping=scots
            )
            seconds, _ = timed(partial(tree.fit, dataset))
    return tree.root.num_nodes - tree.root.num_inner_nodes, loading, seconds


def _cubes(states: dict[str, Any], permitted: Any) -> int:
    """One bit for each value makes a cube a set of values for each sensor. The commonest action
    needs no cubes: like a top rule, it applies where no other does."""
    bits = [own == value for own in states.values() for value in np.unique(own)]
    inputs = 1 + np.column_stack([bit for bit in bits if not bit.all()]).astype(int)
    chosen = (permitted * permitted.sum(axis=0)).argmax(axis=1)
    others = [a for a in np.unique(chosen) if a != np.bincount(chosen).argmax()]
    outputs = np.where(chosen[:, None] == others, 1, 2 * permitted[:, others])
    cover = set(zip(map(tuple, inputs.tolist()), map(tuple, outputs.tolist()), strict=True))
    return 1 + len(espresso(inputs.shape[1], len(others), cover, intype=FTYPE | RTYPE))


def by_espresso(states: dict[str, Any], permitted: Any) -> str:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return str(pool.apply_async(_cubes, (states, permitted)).get(ESPRESSO_SECONDS))
        except multiprocessing.TimeoutError:
            return f"over {ESPRESSO_SECONDS} s"


def rows(folder: Path) -> Iterator[list[str]]:
    ours = theirs = 0.0
    qlearn.extract([[0, 0], [1, 2], [2, 1]], ["a", "b", "a"])  # so that Prolog has started
    for path in sorted(folder.glob("*.zip")):
        reading, table = timed(partial(qlearn.read_table, path))
        states = {name: np.array(list(own)) for name, own in table.states.items()}
        permitted, extract = table.actions.matrix, partial(qlearn.extract, states, table.actions)
        (quick_seconds, quick), (seconds, normal) = (
            timed(partial(extract, effort="quick")),
            timed(extract),
        )
        leaves, loading, tree_seconds = by_dtcontrol(path)
        ours, theirs = ours + quick_seconds, theirs + tree_seconds
        yield [
            path.name.split(".")[0],
            f"{len(permitted):,}",
            f"{leaves} ({duration(tree_seconds)})",
            by_espresso(states, permitted),
            f"{size(quick)} ({duration(quick_seconds)})",
            f"{size(normal)} ({duration(seconds)})",
            f"{duration(reading)} / {duration(loading)}",
        ]
    yield ["all", "", duration(theirs), "", f"{duration(ours)}, {theirs / ours:.1f}x", "", ""]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = ["controller", "states", "dtControl's leaves", "Espresso", "`quick`", "`normal`"]
    header.append("reading, ours / dtControl's")
    publish("strategies", header, rows(Path(sys.argv[1])))
