"""What relations, sets and background knowledge save, seed by seed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import data
import numpy as np
import worlds
from report import duration, publish, size, timed

import qlearn

SEEDS = range(5)
DEPOTS = Path(__file__).parents[1] / "examples" / "depots.pl"


def tables() -> dict[str, tuple[Any, Any, dict[str, Any]]]:
    states, q = data.taxi()
    places = np.array(["red", "green", "yellow", "blue", "taxi"])
    row, column, passenger, destination = states.T
    named = {
        "row": row,
        "column": column,
        "passenger": places[passenger],
        "destination": places[destination],
    }
    first = np.eye(6)[q.argmax(axis=1)]
    return {
        "go to a goal, 8 x 8": (*worlds.go_to_goal(8), {}),
        "key and door, 8 x 8": (*worlds.key_and_door(8), {}),
        "Taxi, all best actions, told where the depots are": (named, q, {"background": DEPOTS}),
        "Taxi, all best actions, as labels": (named, q, {"categorical": True}),
        "Taxi, first best action, as labels": (named, first, {"categorical": True}),
    }


def rows() -> Iterator[list[str]]:
    larger, best = worlds.go_to_goal(50)
    for name, (states, q, options) in tables().items():
        extract = partial(qlearn.extract_q, states, q, **options)
        plain_seconds, plain = timed(partial(extract, plain=True, background=None))
        seconds, found = zip(*(timed(partial(extract, seed=seed)) for seed in SEEDS), strict=True)
        if name.startswith("go to"):
            assert all((best >= kb.infer_many(larger, warn=False)).all() for kb in found)
        yield [
            name,
            f"{len(plain)} / {plain.conditions} ({duration(plain_seconds)})",
            f"{size(found[0])} ({duration(seconds[0])})",
            ", ".join(str(len(kb)) for kb in found),
        ]


if __name__ == "__main__":
    publish("relations", ["table", "`plain`", "default", "rules on five seeds"], rows())
