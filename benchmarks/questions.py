"""How the time of questions and corrections grows with their size."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import data
from report import duration, publish, timed

import qlearn
from qlearn import KnowledgeBase, Premise, Rule

Sized = tuple[int, Callable[[], object]]


def planted(rows: int) -> KnowledgeBase:
    return qlearn.extract(*data.planted(rows, seed=7, lowest=1), effort="quick")


def corrections(count: int) -> Sized:
    pairs = list(zip(*data.planted(count, seed=3), strict=True))
    return count, partial(planted(1000).revise_many, pairs)


def idle_rules(rows: int) -> Sized:
    return len(kb := planted(rows)), kb.never_fire


def smallest_change(count: int, start: float) -> Sized:
    rules = [Rule(Premise(), "a"), *(Rule(Premise({"x": x}), "b") for x in range(count))]
    state = {"x": round(start * count)}
    return count, partial(KnowledgeBase.from_rules(rules).counterfactual, state)


def rows() -> Iterator[list[str]]:
    cases: dict[str, list[Sized]] = {
        "`revise_many`, by corrections": [corrections(n) for n in (400, 4000)],
        "`never_fire`, by rules": [idle_rules(n) for n in (600, 24_000)],
        "`counterfactual` to the nearest rule": [smallest_change(n, 1) for n in (1000, 10_000)],
        "`counterfactual` past half the rules": [smallest_change(n, 0.5) for n in (1000, 10_000)],
    }
    for name, jobs in cases.items():
        (few, short), (many, long) = ((size, timed(job, 5)[0]) for size, job in jobs)
        growth = f"{long / short:.1f}x for {many / few:.1f}x"
        yield [name, f"{few:,}: {duration(short)}", f"{many:,}: {duration(long)}", growth]


if __name__ == "__main__":
    publish("questions", ["question", "small", "large", "growth"], rows())
