"""Exported Python and C on Taxi, beside scikit-learn's tree without its input checks."""

from __future__ import annotations

import ctypes
import runpy
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import data
import numpy as np
from numpy.typing import NDArray
from report import duration, publish
from sklearn.tree import DecisionTreeClassifier

import qlearn
from qlearn import KnowledgeBase

ROWS, ROUNDS = 1_000_000, 15
SENSORS = ["row", "column", "passenger", "destination"]
PLACES = ["red", "green", "yellow", "blue", "taxi"]

# It reads the same array as the tree does, and pays for filling in each state.
LOOP = """#include "policy.c"
void act_many(const float *x, long rows, int *actions) {
    for (long i = 0; i < rows; i++, x += 4)
        actions[i] = policy_act(&(policy_state){x[0], x[1], x[2], x[3]});
}
"""


def side_by_side(*jobs: Callable[[], object]) -> list[float]:
    """Each job's least CPU time. They take turns, so that all meet the same load."""
    seconds = np.zeros((ROUNDS, len(jobs)))
    for turn, place in np.ndindex(seconds.shape):
        started = time.process_time()
        jobs[place]()
        seconds[turn, place] = time.process_time() - started
    return seconds.min(axis=0).tolist()


def one_state(kb: KnowledgeBase, states: list[Any], tree: Any, codes: NDArray[Any]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        kb.save(path := Path(folder) / "policy.py")
        act = runpy.run_path(str(path))["act"]
    mappings = [dict(zip(SENSORS, state, strict=True)) for state in states] * 20
    arrays, predict = [row[None] for row in codes] * 20, tree.predict
    assert list(map(act, mappings)) == list(map(kb.act, mappings))
    times = side_by_side(lambda: list(map(act, mappings)), lambda: list(map(predict, arrays)))
    return [seconds / len(mappings) for seconds in times]


def many_rows(
    kb: KnowledgeBase, states: list[Any], tree: Any, codes: NDArray[Any], entry: str = "policy_act"
) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        kb.save(Path(folder) / "policy.c")
        (Path(folder) / "loop.c").write_text(LOOP.replace("policy_act", entry))
        flags = ["-std=c99", "-O2", "-shared", "-fPIC", "-fno-semantic-interposition"]
        subprocess.run(["cc", *flags, "loop.c", "-o", "loop.so"], cwd=folder, check=True)
        library = ctypes.CDLL(str(Path(folder) / "loop.so"))
    picks = np.random.default_rng(0).integers(len(codes), size=ROWS)
    rows = codes[picks]

    def act_many() -> NDArray[Any]:
        actions = np.empty(ROWS, np.intc)
        library.act_many(rows.ctypes, ctypes.c_long(ROWS), actions.ctypes)
        return actions

    assert (act_many() == kb.act_many(states)[picks]).all()
    return side_by_side(act_many, lambda: tree.predict(rows))


def rows() -> Iterator[list[str]]:
    numbers, q = data.taxi()
    named = [
        (row, column, PLACES[one], PLACES[other]) for row, column, one, other in numbers.tolist()
    ]
    for kind, states in (("numbers", numbers.tolist()), ("named places", named)):
        kb = qlearn.extract_q(states, q, range(6), SENSORS)
        known = [kb.domains[name] if kind != "numbers" else None for name in SENSORS[2:]]
        codes = numbers.astype(np.float32)
        for column, labels in enumerate(known, 2):  # C takes a label as its place in the list
            if isinstance(labels, tuple):
                codes[:, column] = [labels.index(state[column]) for state in states]
        tree = DecisionTreeClassifier(random_state=0).fit(codes, kb.act_many(states)).tree_
        for job, measure in (
            ("Python, one state", one_state),
            ("C, a million rows", many_rows),
            ("C, without its shortcut", partial(many_rows, entry="policy_rules")),
        ):
            ours, theirs = measure(kb, states, tree, codes)
            yield [f"{job}; {kind}", duration(ours), duration(theirs), f"{theirs / ours:.1f}x"]


if __name__ == "__main__":
    publish("exports", ["Taxi", "export", "`tree_.predict`", "speed-up"], rows())
