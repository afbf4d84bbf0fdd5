"""Knowledge bases as students."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extraction.facts import from_best, state_columns
from ..extraction.search import Search, extract_facts
from ..knowledge.conditions import Range
from ..knowledge.relations import Subject, Sum, operands
from ..knowledge.rules import Premise, Rule
from ..knowledge_base import KnowledgeBase
from ..worlds.rollouts import rule_chooser
from ..worlds.sensing import State
from ..worlds.world import World
from . import tuning
from .dagger import Fit, Student


def rule_fit(world: World, base: Search) -> Fit[KnowledgeBase]:
    about = {"method": "distil"} | ({"background": base.background} if base.background else {})

    def fit(
        states: list[State], best: NDArray[np.bool_], size: int, round_number: int
    ) -> Student[KnowledgeBase]:
        price = tuning.PRICES[round_number % len(tuning.PRICES)] * len(states)
        least, per_rule, most = tuning.WORK
        search = replace(
            base,
            seed=base.seed + round_number,
            max_rules=size,
            price=price * min(1, tuning.FULL_PRICE_SIZE / size) ** 2,
            work=min(least + size * per_rule, most),
        )
        facts = from_best(state_columns(states, world.sensors), world.actions, best)
        found, _ = extract_facts(facts, search)
        domains = {name: own or found.domains[name] for name, own in world.sensing.domains.items()}
        types = dict.fromkeys(world.sensing.real, "real")
        kb = KnowledgeBase.from_rules(found.rules, domains, world.actions, about, types)
        return _Sample(world, states, best).student(kb)

    return fit


def perturbed(threshold: float, spread: float, rng: np.random.Generator) -> float:
    """A round number near ``threshold``, by a step that is small beside its sensor's ``spread``."""
    step = rng.normal() * spread * rng.choice(tuning.STEP_SIZES)
    return round(float(threshold + step), -math.floor(math.log10(abs(step) or 1)))


@dataclass(frozen=True)
class _Sample:
    """The states that some rules were extracted from, by which they are weighed."""

    world: World
    states: list[State]
    best: NDArray[np.bool_]

    @cached_property
    def _array(self) -> NDArray[Any]:
        return np.array(self.states, float)

    def student(self, kb: KnowledgeBase) -> Student[KnowledgeBase]:
        choose = rule_chooser(kb, self.world)
        return Student(kb, choose, len(kb), kb.terms, lambda rng: self._varied(kb, rng))

    def _varied(self, kb: KnowledgeBase, rng: np.random.Generator) -> Student[KnowledgeBase] | None:
        bounds = [
            (rule, sensor, test, side)
            for rule in kb.rules
            for sensor, test in rule.premise.items()
            if isinstance(test, Range) and set(operands(sensor)) <= set(self.world.sensing.real)
            for side in ("low", "high")
            if getattr(test, side) is not None
        ]
        if not bounds:
            return None
        rule, sensor, test, side = bounds[rng.integers(len(bounds))]
        change: dict[str, Any] = {side: perturbed(getattr(test, side), self._spread(sensor), rng)}
        try:
            moved = self._weighed(
                kb, Premise({**rule.premise, sensor: replace(test, **change)}), rule
            )
        except InputError:  # the bounds have crossed
            moved = rule
        rules = [moved if own is rule else own for own in kb.rules]
        return self.student(
            KnowledgeBase.from_rules(rules, kb.domains, kb.actions, kb.about, kb.types)
        )

    def _spread(self, subject: Subject) -> float:
        parts = subject.parts if isinstance(subject, Sum) else [(str(subject), 1)]
        place = self.world.sensors.index
        return float(np.nanstd(sum(own * self._array[:, place(name)] for name, own in parts)))

    def _weighed(self, kb: KnowledgeBase, premise: Premise, old: Rule) -> Rule:
        """``old`` with another premise and its honest weight; unchanged if nothing matches."""
        alone = KnowledgeBase(
            kb.domains, [old.action], [Rule(premise, old.action)], kb.about, kb.types
        )
        right = self.best[alone.infer_many(self._array)[:, 0], self.world.number(old.action)]
        if not len(right):
            return old
        return Rule(premise, old.action, Fraction(int(right.sum()), len(right)), len(right))
