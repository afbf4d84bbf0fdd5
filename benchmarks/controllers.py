"""Distilled rules beside scikit-learn trees that are distilled by the same loop."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import teachers
from numpy.typing import NDArray
from peers import tree_size
from report import duration, publish, size, timed
from sklearn.tree import DecisionTreeClassifier

import qlearn
from qlearn.distilling.dagger import Dagger, Student, best_trial
from qlearn.distilling.students import perturbed
from qlearn.distilling.teachers import make_teacher
from qlearn.distilling.tuning import SIZES
from qlearn.worlds import World
from qlearn.worlds.rollouts import fresh_seeds, roll_out
from qlearn.worlds.sensing import State


def fit_tree(
    states: list[State], best: NDArray[np.bool_], size: int, round_number: int
) -> Student[None]:
    criterion = ("gini", "entropy")[round_number % 2]
    tree = DecisionTreeClassifier(
        criterion=criterion, max_leaf_nodes=size, random_state=round_number
    )
    tree.fit(states, best.argmax(axis=1))
    return tree_student(tree, np.array(states).std(axis=0))


def tree_student(tree: DecisionTreeClassifier, spread: NDArray[Any]) -> Student[None]:
    labels = tree.classes_[tree.tree_.value[:, 0].argmax(axis=1)].tolist()

    def choose(observation: Any, _: tuple[int, ...]) -> int:
        return int(labels[tree.tree_.apply(observation[None])[0]])

    def vary(rng: np.random.Generator) -> Student[None]:
        other = copy.deepcopy(tree)
        node = rng.choice(np.flatnonzero(other.tree_.children_left >= 0))
        thresholds = other.tree_.threshold
        thresholds[node] = perturbed(thresholds[node], spread[other.tree_.feature[node]], rng)
        return tree_student(other, spread)

    return Student(None, choose, *tree_size(tree), vary)


def by_tree(policy: Any, env: str, seed: int, target: float | None) -> str:
    world = World(env)
    dagger = Dagger(world, make_teacher(policy, world), seed)
    trials = dagger.search(fit_tree, SIZES[1:], dagger.target(0.02) if target is None else target)
    student = best_trial(trials).student
    returns = roll_out(world, student.choose, fresh_seeds(seed, 100))
    return f"{student.rules} / {student.terms}: {returns.mean:.0f}"


def rows() -> Iterator[list[str]]:
    cases = [
        ("CartPole-v1", teachers.cartpole, None),
        ("MountainCar-v0", teachers.mountain_car, None),
        ("Acrobot-v1", teachers.acrobot, None),
        ("LunarLander-v3", teachers.lunar_lander(), 210.0),
    ]
    for env, policy, target in cases:
        for seed in (10, 11, 12)[: 2 if target else 3]:
            seconds, result = timed(partial(qlearn.distil_report, policy, env, seed, target=target))
            yield [
                f"{env}, seed {seed}",
                f"{result.teacher_returns.mean:.0f}",
                by_tree(policy, env, seed, target),
                f"{size(result.kb)}: {result.returns.mean:.0f}",
                f"{result.fidelity:.0%}",
                duration(seconds),
            ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    publish(
        "controllers", ["environment", "teacher", "tree", "rules", "fidelity", "our time"], rows()
    )
