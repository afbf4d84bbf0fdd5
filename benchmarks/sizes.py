"""How many rules and conditions each effort needs, beside the tree and RIPPER."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import data
from peers import ripper, smallest_tree
from report import duration, publish, size, timed
from sklearn import datasets

import qlearn

TUNED_ON = ("tic-tac-toe", "monk-2", "mushroom", "chess")
OTHERS = {
    "housevotes": str,
    "breast": str,
    "splice": str,
    "wisconsin": float,
    "heart": float,
    "pima": float,
    "sonar": float,
    "ionosphere": float,
}


def cell(job: Callable[[], qlearn.KnowledgeBase], *, cpu: bool = False) -> str:
    seconds, kb = timed(job, cpu=cpu)
    assert kb.about["wrong"] == 0
    return f"{size(kb)} ({duration(seconds)})"


def pair(counts: tuple[int, int]) -> str:
    return f"{counts[0]} / {counts[1]}"


def efforts() -> Iterator[list[str]]:
    states, q = data.taxi()
    tree = pair(smallest_tree(states, q.argmax(axis=1), True))
    jobs: dict[str, tuple[str, str, Callable[..., qlearn.KnowledgeBase]]] = {
        "Taxi, first best action": (
            tree,
            "",
            partial(qlearn.extract, states, q.argmax(axis=1), categorical=True),
        ),
        "Taxi, all best actions": ("", "", partial(qlearn.extract_q, states, q, categorical=True)),
        "Taxi, all best actions, with ranges": ("", "", partial(qlearn.extract_q, states, q)),
    }
    for name in TUNED_ON:
        table = data.keel(name)
        jobs[name] = (
            pair(smallest_tree(*table, True)),
            pair(ripper(*table)),
            partial(qlearn.extract, *table, validate=False),
        )
    for name, (by_tree, by_ripper, job) in jobs.items():
        ours = [cell(partial(job, effort=effort)) for effort in ("quick", "normal", "thorough")]
        yield [name, by_tree, by_ripper, *ours]


def untuned() -> Iterator[list[str]]:
    """Both sides reproduce the table exactly, and each size stands beside its own time."""
    tables = {name: data.keel(name, kind) for name, kind in OTHERS.items()}
    for name in ("iris", "wine", "breast_cancer"):
        tables[name] = getattr(datasets, f"load_{name}")(return_X_y=True)
    for name, (states, actions) in tables.items():
        trees = partial(smallest_tree, states, actions, states.dtype.kind == "U")
        seconds, smallest = timed(trees, cpu=True)
        job = partial(qlearn.extract, states, actions, validate=False)
        ours = [cell(partial(job, effort=effort), cpu=True) for effort in ("quick", "normal")]
        yield [name, f"{pair(smallest)} ({duration(seconds)})", *ours]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    qlearn.extract(*data.keel("monk-2"), effort="quick")  # so that no row pays for the start
    if "efforts" not in sys.argv:
        publish("untuned", ["table", "smallest tree", "`quick`", "`normal`"], untuned())
    if "untuned" not in sys.argv:
        publish(
            "sizes", ["table", "tree", "RIPPER", "`quick`", "`normal`", "`thorough`"], efforts()
        )
