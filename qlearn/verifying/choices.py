"""What the rules may do in a world's state, and which states are forbidden."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError, QlearnWarning

from ..knowledge.conditions import as_test
from ..knowledge.rule_base import derived_sensors
from ..knowledge.rules import Premise, Rule
from ..knowledge.syntax import Names, parse_premise
from ..knowledge.values import Value, unknown
from ..knowledge_base import KnowledgeBase
from ..worlds.rollouts import rule_actions
from ..worlds.sensing import State
from ..worlds.world import World

Never = str | Iterable[str] | None


class Choices:
    """Where a mask forbids all that is inferred, the rules of the legal actions decide alone."""

    def __init__(self, kb: KnowledgeBase, world: World, *, masks: bool) -> None:
        self._kb, self._world, self.masks = kb, world, masks
        self._inferred = rule_actions(kb, world)
        self._legal_rules: dict[tuple[int, ...], KnowledgeBase] = {}
        self.overruled: set[State] = set()
        """The states in which a mask has forbidden an inferred action."""

    def __call__(self, state: State, legal: tuple[int, ...]) -> Sequence[int]:
        """The tied actions; none if no rule applies."""
        actions = self._inferred(state)
        if not self.masks or legal is self._world.everything:
            return actions
        if len(allowed := [action for action in actions if action in legal]) < len(actions):
            self.overruled.add(state)
        if allowed or not actions:
            return allowed
        return list(map(self._world.number, self._within(legal).infer(self._named(state))))

    def fired(self, steps: Sequence[tuple[State, tuple[int, ...], int]]) -> list[Rule]:
        """The rule behind each step, which is a state, its legal actions and the action taken."""
        found: dict[int, Rule] = {}
        by_mask: dict[tuple[int, ...], list[int]] = {}
        for place, (_, legal, _) in enumerate(steps):
            by_mask.setdefault(legal if self.masks else self._world.everything, []).append(place)
        for legal, places in by_mask.items():
            kb = self._within(legal)
            numbers = [self._world.number(rule.action) for rule in kb.rules]
            winners = kb.fired_many([self._named(steps[place][0]) for place in places])
            for place, own in zip(places, winners, strict=True):
                found[place] = next(kb.rules[i] for i in own if numbers[i] == steps[place][2])
        return [found[place] for place in range(len(steps))]

    def _within(self, legal: tuple[int, ...]) -> KnowledgeBase:
        if legal not in self._legal_rules:
            kb = self._kb
            rules = [rule for rule in kb.rules if self._world.number(rule.action) in legal]
            self._legal_rules[legal] = type(kb)(kb.domains, kb.actions, rules, kb.about, kb.types)
        return self._legal_rules[legal]

    def _named(self, state: State) -> dict[str, Value]:
        read = self._kb.sensors_read
        return {s: v for s, v in zip(self._world.sensors, state, strict=True) if s in read}


class Forbidden:
    """The states that meet any of some conditions, as rules of their own for Prolog to apply.

    A condition may name any sensor of the world, and those of the rules' background knowledge.
    """

    def __init__(self, never: Never, kb: KnowledgeBase, world: World) -> None:
        several = isinstance(never, Iterable) and not isinstance(never, str | Mapping)
        given: Any = () if never is None else never if several else [never]
        self.texts: tuple[str, ...] = tuple(given)
        self._about = {name: own for name, own in kb.about.items() if name == "background"}
        self._domains = world.sensing.domains
        self._types = dict.fromkeys(world.sensing.real, "real")
        self._rules = [self._as_rules(text, world) for text in self.texts]

    def _as_rules(self, text: str, world: World) -> KnowledgeBase:
        if not isinstance(text, str) or not text.strip():
            raise InputError(f'never must be a condition such as "y=0 & x < 7", not {text!r}')
        names = Names.declared(self._domains, self._types, derived_sensors(self._about))
        try:
            premise = parse_premise(text, names)
            _check_names(premise, names, world)
            rules = [Rule(premise, True)]
            kb = KnowledgeBase.from_rules(rules, self._domains, (), self._about, self._types)
        except InputError as error:
            raise InputError(f"never {text!r}: {error}") from None
        if not (met := kb.ever(True)).unknown and (not met or met.unseen):
            message = f"no state that {world.name} can show meets {text!r}, whatever the rules do"
            warnings.warn(message, QlearnWarning, stacklevel=5)
        return kb

    def among(self, states: Sequence[State]) -> NDArray[np.bool_]:
        met = np.zeros(len(states), bool)
        for kb in self._rules:
            met |= kb.infer_many(states)[:, 0]
        return met

    def met_in(self, state: State) -> str:
        return next(
            text for text, kb in zip(self.texts, self._rules, strict=True) if kb.infer(state)
        )


def _check_names(premise: Premise, names: Names, world: World) -> None:
    """A misspelt name is never met, so it would be proved at once."""
    for name in premise.sensors():
        if not names.declares(name):
            raise unknown("sensor", name, world.sensors)
    for name, labels in world.sensing.domains.items():
        if name in premise and name not in names.numeric and isinstance(labels, tuple):
            as_test(premise[name]).mapped(partial(_known_label, name, labels))


def _known_label(sensor: str, labels: Sequence[Value], label: Value) -> Value:
    if label not in labels:
        raise unknown(sensor, label, labels)
    return label
