"""Exported Python and C, beside scikit-learn's tree without its input checks."""

from __future__ import annotations

import ctypes
import runpy
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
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
FLAGS = ["-std=c99", "-O2", "-shared", "-fPIC", "-fno-semantic-interposition"]
SENSORS = ["row", "column", "passenger", "destination"]
PLACES = ["red", "green", "yellow", "blue", "taxi"]

# It reads the same array as the tree does, and pays for filling in each state.
LOOP = """#include "policy.c"
void act_many(const float *x, long rows, int *actions) {
    for (long i = 0; i < rows; i++, x += %d)
        actions[i] = policy_act(&(policy_state){%s});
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
    kb: KnowledgeBase, states: list[Any], tree: Any, codes: NDArray[Any], *flags: str
) -> list[float]:
    fields = ", ".join(f"x[{place}]" for place in range(len(kb.sensors)))
    with tempfile.TemporaryDirectory() as folder:
        kb.save(Path(folder) / "policy.c")
        (Path(folder) / "loop.c").write_text(LOOP % (len(kb.sensors), fields))
        command = ["cc", *FLAGS, *flags, "loop.c", "-o", "loop.so"]
        subprocess.run(command, cwd=folder, check=True)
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
            ("C, without its index", lambda *own: many_rows(*own, "-DPOLICY_NO_INDEX")),
        ):
            yield _row(f"{job}; Taxi, {kind}", measure(kb, states, tree, codes))
    wide, labels = data.planted(40_000)
    codes = wide.astype(np.float32)
    kb = qlearn.extract(codes[:20_000], labels[:20_000], effort="quick")
    tree = DecisionTreeClassifier(random_state=0).fit(codes[:20_000], labels[:20_000]).tree_
    yield _row("C, a million rows; 20 sensors", many_rows(kb, codes.tolist(), tree, codes))


def _row(job: str, seconds: list[float]) -> list[str]:
    ours, theirs = seconds
    return [job, duration(ours), duration(theirs), f"{theirs / ours:.1f}x"]


if __name__ == "__main__":
    publish("exports", ["job", "export", "`tree_.predict`", "speed-up"], rows())
