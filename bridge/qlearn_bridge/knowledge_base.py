"""The knowledge base that users hold: inference, questions, corrections, files and pictures."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .answers import Change, ChangedState, Difference, Objection, State, Verdict, WhyNot
from .base import RuleBase, StateLike
from .errors import InputError
from .rules import Condition, Premise, Range, Rule, condition_terms, read_premise
from .terms import Term
from .values import Value, key, listing, plain, storable, unknown

if TYPE_CHECKING:
    import networkx as nx

Conditions = Mapping[str, Any] | str | None
"""Sensors with a value or a Range each, or a premise as text: ``"y=0 & x < 7"``."""


class KnowledgeBase(RuleBase):
    """Rules with exceptions. The most specific rule that holds wins, then the heaviest."""

    def why_not(self, state: StateLike, action: Value) -> WhyNot:
        """Why ``action`` is not inferred in ``state``."""
        action = self._action(action)
        found = self.ask(
            Term("objections", condition_terms(self._state(state)), action), long=False
        )
        inferred = key(action) in map(key, self.infer(state))
        return WhyNot(action, inferred, tuple(map(self._objection, found)))

    def counterfactual(self, state: StateLike, action: Value | None = None) -> Change | None:
        """The smallest change of ``state`` that gives ``action``, or any other action.

        The fewest sensors change, to known values, and numbers move least. None if no
        change does it.
        """
        named = self._state(state)
        targets = [] if action is None else [self._action(action)]
        if not (found := self.ask(Term("smallest_change", condition_terms(named), targets))):
            return None
        changes = _read_state(found[0])
        return Change(changes, self._state({**named, **changes}), self._in_order(found[1]))

    def states_for(self, action: Value, when: Conditions = None, limit: int = 1000) -> list[State]:
        """Up to ``limit`` states of known values that meet ``when`` and give ``action``."""
        question = Term(
            "states_taking", self._conditions(when), self._action(action), _count(limit)
        )
        return list(map(_read_state, self.ask(question)))

    def ever(self, action: Value, when: Conditions = None) -> Verdict:
        """Is ``action`` taken in any state, seen or not, that meets ``when``?"""
        action = self._action(action)
        verdict = self.ask(Term("verdict", self._conditions(when), action))
        if verdict.name == "never":
            return Verdict(action, None, False, tuple(map(self._objection, verdict.args[0])))
        return Verdict(action, _read_state(verdict.args[0]), verdict.name == "unseen", ())

    def examples(self, most: int = 3) -> dict[Rule, list[State]]:
        """For each rule, up to ``most`` states of known values in which it fires."""
        found = dict(self.ask(Term("firing_states", _count(most))))
        return {rule: list(map(_read_state, found.get(i, []))) for i, rule in enumerate(self.rules)}

    def never_fire(self) -> tuple[Rule, ...]:
        """The rules that fire in no state of known values."""
        return tuple(rule for rule, states in self.examples(1).items() if not states)

    def known_values(self) -> dict[str, list[Value]]:
        """Each sensor's values; for a span, some from each stretch that the rules tell apart."""
        return dict(zip(self.sensors, self.ask("known_values"), strict=True))

    def revise(self, state: StateLike, action: Value) -> KnowledgeBase:
        """A knowledge base that gives ``action`` in ``state``, and is the same in all others."""
        return self.revise_many([(state, action)])

    def revise_many(self, pairs: Iterable[tuple[StateLike, Value]]) -> KnowledgeBase:
        """:meth:`revise` for each pair of a state and an action."""
        told: dict[object, tuple[State, Value]] = {}
        for given, wanted in pairs:
            state, action = self._complete(given), storable(wanted, "the action")
            earlier = told.setdefault(Premise(state).identity(), (state, action))[1]
            if key(earlier) != key(action):
                raise InputError(
                    f"{Premise(state)} is given two actions: {listing([earlier, action])}"
                )
        own = {key(action): action for action in self.actions}
        terms = [[condition_terms(s), own.get(key(a), a)] for s, a in told.values()]
        return self.from_term(self.ask(Term("revise", terms)))

    def diff(self, new: KnowledgeBase, limit: int = 1000) -> Difference:
        """The rules that ``new`` adds and removes, and up to ``limit`` states that it changes."""
        found = self.ask(Term("changed_states", new._number, _count(limit) + 1))
        changed = [
            ChangedState(_read_state(state), self._in_order(before), self._in_order(after))
            for state, before, after in found[:limit]
        ]
        shared = set(self.rules) & set(new.rules)
        added, removed = (tuple(r for r in kb.rules if r not in shared) for kb in (new, self))
        return Difference(added, removed, tuple(changed), len(found) <= limit)

    @cached_property
    def edges(self) -> tuple[tuple[int, int, str], ...]:
        """The lattice's edges: the positions of the general and the specific rule, and the kind."""
        return tuple(edge.args for edge in self.ask("edges"))

    def lattice(self) -> nx.DiGraph[int]:
        """The Hasse diagram of the rules, from general to specific.

        Node i is ``rules[i]``; each edge's ``kind`` is ``"exception"`` or ``"refinement"``.
        """
        from .pictures.lattice import lattice

        return lattice(self)

    def outline(self) -> str:
        """The rules as an indented "normally ... except when ..." text."""
        from .pictures.outline import outline

        return outline(self)

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Write the lattice as .svg, .png, .pdf, .dot, .graphml or .html."""
        from .pictures.lattice import draw

        draw(self, path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules, atomically, in the format that the extension names."""
        from .formats import save

        save(self, path)

    def _repr_html_(self) -> str:
        from .pictures.page import notebook_html

        return notebook_html(self)

    def _action(self, action: Value) -> Value:
        wanted = plain(action)
        for own in self.actions:
            if wanted is not None and key(own) == key(wanted):
                return own
        raise unknown("action", action, self.actions)

    def _conditions(self, when: Conditions) -> list[Term]:
        if isinstance(when, str):
            from .formats.text import parse_premise

            when = parse_premise(when)
        self._check_sensors(when or {})
        tests: dict[str, Condition] = {
            sensor: test if isinstance(test, Range) else storable(test, f"sensor {sensor!r}")
            for sensor, test in (when or {}).items()
            if sensor in self._known
        }
        return condition_terms(tests)

    def _complete(self, given: StateLike) -> State:
        state = self._state(given)
        if missing := [sensor for sensor in self.sensors if sensor not in state]:
            raise InputError(
                f"a correction needs a value for every sensor, or it would change other "
                f"states too; missing: {listing(missing)}"
            )
        return state

    def _objection(self, term: Term) -> Objection:
        rule = self.rules[term.args[0]]
        if term.name == "overridden":
            return Objection(rule, Premise(), self._rules_at(term.args[1]))
        return Objection(
            rule, read_premise(term.args[1]) if term.name == "unmet" else rule.premise, ()
        )


def _read_state(terms: Iterable[Term]) -> State:
    return dict(term.args for term in terms)


def _count(limit: int) -> int:
    if not isinstance(limit, int) or limit < 1:
        raise InputError(f"a limit must be a whole number of at least 1, not {limit!r}")
    return limit
