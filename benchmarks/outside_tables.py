"""The compact search on public tables that none of its constants were chosen on.

Run it before and after a change to ``prolog/compact``. A heuristic earns its place only if taking
it out moves a mean by more than the seeds differ. Name ``aside`` for the tables that are kept for
one last look, and must not guide any choice.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from statistics import geometric_mean, mean

import data
from report import publish, timed

import qlearn

EXACT = {
    "tae": 150,
    "car-good": 1728,
    "kr-vs-k-zero-one_vs_draw": 2900,
    "flare-F": 1066,
    "ecoli1": 336,
    "vowel": 200,
    "letter": 250,
    "satimage": 300,
}
"""Each table's name, and how many of its rows the rules are made from."""
PREDICTED = {
    "ring": 400,
    "satimage": 400,
    "optdigits": 300,
    "yeast3": 500,
    "vehicle1": 400,
    "kr-vs-k-zero-one_vs_draw": 800,
    "car-good": 1000,
}
ASIDE = {
    "car-vgood": 1000,
    "glass1": 140,
    "vehicle2": 500,
    "segment0": 800,
    "kr-vs-k-zero_vs_eight": 800,
}
SEEDS = range(3)
MOST_ROWS = 3000

Maker = Callable[..., qlearn.KnowledgeBase]


def figures(make: Maker, tables: dict[str, int], seed: int) -> Sequence[str]:
    rules, terms, accuracies, seconds = [], [], [], 0.0
    for name, rows in tables.items():
        frame, classes = data.keel_frame(name, MOST_ROWS)
        spent, kb = timed(partial(make, frame[:rows], classes[:rows], seed=seed), cpu=True)
        rules.append(len(kb))
        terms.append(max(1, kb.terms))
        seconds += spent
        if rows < len(frame):
            accuracies.append((kb.act_many(frame[rows:]) == classes[rows:]).mean())
    sizes = (f"{geometric_mean(counts):.1f}" for counts in (rules, terms))
    return [*sizes, f"{mean(accuracies):.1%}", f"{seconds:.1f} s"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    exact = partial(qlearn.extract, validate=False)
    jobs: dict[str, tuple[Maker, dict[str, int]]] = {
        "`quick`": (partial(exact, effort="quick"), EXACT),
        "`normal`": (exact, EXACT),
        "`fit`": (qlearn.fit, PREDICTED),
    }
    publish(
        "aside" if "aside" in sys.argv else "outside",
        ["search", "seed", "rules", "terms", "other rows right", "time"],
        (
            [name, seed, *figures(make, ASIDE if "aside" in sys.argv else tables, seed)]
            for name, (make, tables) in jobs.items()
            for seed in SEEDS
        ),
    )
