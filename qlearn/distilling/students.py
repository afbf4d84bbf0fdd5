"""Knowledge bases as students."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError, KnowledgeBase, Premise, Range, Rule
from qlearn_bridge.extraction import Search

from ..tables.decisions import from_mask
from ..worlds.rollouts import rule_chooser
from ..worlds.sensing import State
from ..worlds.world import World
from .dagger import Fit, Student

# By round: the share of the sample that a rule or a condition must mend.
_PRICES = (0.002, 0.01, 0.002, 0.02, 0.0, 0.005)


def rule_fit(world: World, seed: int) -> Fit[KnowledgeBase]:
    def fit(
        states: list[State], best: NDArray[np.bool_], size: int, turn: int
    ) -> Student[KnowledgeBase]:
        price = _PRICES[turn % len(_PRICES)] * len(states) * min(1, 4 / size) ** 2
        search = Search(
            seed=seed + turn, max_rules=size, price=price, work=min(0.05 + size / 100, 0.3)
        )
        found, _ = from_mask(states, best, world.actions, world.sensors).extract(search)
        domains = {name: own or found.domains[name] for name, own in world.sensing.domains.items()}
        kb = KnowledgeBase(domains, world.actions, found.rules, {"method": "distil"})
        return _Sample(world, states, best).student(kb)

    return fit


def nudged(threshold: float, spread: float, rng: np.random.Generator) -> float:
    """A round number near ``threshold``, by a step that is small beside its sensor's ``spread``."""
    step = rng.normal() * spread * rng.choice([0.03, 0.1, 0.3])
    return round(float(threshold + step), -math.floor(math.log10(abs(step) or 1)))


@dataclass(frozen=True)
class _Sample:
    """The states that some rules were extracted from, by which they are weighed."""

    world: World
    states: list[State]
    best: NDArray[np.bool_]

    @cached_property
    def _distinct(self) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        states, rows = np.unique(np.array(self.states, float), axis=0, return_index=True)
        return states, self.best[rows]

    def student(self, kb: KnowledgeBase) -> Student[KnowledgeBase]:
        choose = rule_chooser(kb, self.world)
        return Student(kb, choose, len(kb), kb.conditions, lambda rng: self._varied(kb, rng))

    def _varied(self, kb: KnowledgeBase, rng: np.random.Generator) -> Student[KnowledgeBase] | None:
        bounds = [
            (rule, sensor, test, side)
            for rule in kb.rules
            for sensor, test in rule.premise.items()
            if isinstance(test, Range) and sensor in self.world.sensing.real
            for side in ("low", "high")
            if getattr(test, side) is not None
        ]
        if not bounds:
            return None
        rule, sensor, test, side = bounds[rng.integers(len(bounds))]
        spread = np.nanstd(self._distinct[0][:, kb.sensors.index(sensor)])
        change: dict[str, Any] = {side: nudged(getattr(test, side), float(spread), rng)}
        try:
            moved = self._weighed(
                kb, Premise({**rule.premise, sensor: replace(test, **change)}), rule
            )
        except InputError:  # the bounds have crossed
            moved = rule
        rules = [moved if own is rule else own for own in kb.rules]
        return self.student(KnowledgeBase.from_rules(rules, kb.domains, kb.actions, kb.about))

    def _weighed(self, kb: KnowledgeBase, premise: Premise, old: Rule) -> Rule:
        """``old`` with another premise and its honest weight; unchanged if nothing matches."""
        states, best = self._distinct
        alone = KnowledgeBase(kb.domains, [old.action], [Rule(premise, old.action)], {})
        right = best[alone.infer_many(states)[:, 0], self.world.number(old.action)]
        if not len(right):
            return old
        return Rule(premise, old.action, Fraction(int(right.sum()), len(right)), len(right))
