"""Questions about all states, corrections and differences."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import groupby
from typing import Any, Self

from qlearn_bridge import InputError
from qlearn_bridge.terms import Term

from ..warning import warn
from .answers import Change, ChangedState, Difference, Objection, Region, State, Verdict, WhyNot
from .conditions import Test, as_test, condition_terms, read_conditions
from .formulas import Formula, action_term, read_action
from .inference import Inference, StateLike
from .relations import Relation, operands
from .rule_base import derived_sensors
from .rules import Premise, Rule, read_premise
from .syntax import Names, parse_premise
from .values import (
    Value,
    in_order,
    key,
    listing,
    plain,
    spell,
    storable,
    storable_action,
    unknown,
    whole,
)

Conditions = Mapping[Any, Any] | str | None
"""Sensors with a value or a condition each, or a premise as text: ``"y=0 & x < 7"``."""

_LEFT_OUT = {
    "doubt": "there may be more states, which were neither found nor ruled out",
    "abridged": "there are more states: a few values stand for each long stretch; "
    "regions_for gives such a stretch as a range",
}


class Questions(Inference):
    def why_not(self, state: StateLike, action: Value) -> WhyNot:
        """Why ``action`` is not inferred in ``state``."""
        action = self._action(action)
        question = Term("objections", condition_terms(self._state(state)), action_term(action))
        found = self._ask(question, long=False)
        winning = (rule.action for rule in self.explain(state).winners) if self.outputs else None
        inferred = key(action) in map(key, winning or self.infer(state))
        return WhyNot(action, inferred, tuple(map(self._objection, found)))

    def counterfactual(self, state: StateLike, action: Value | None = None) -> Change | None:
        """The smallest change of ``state`` that gives ``action``, or any other action.

        The fewest sensors change, and numbers move least. None if no change does it.
        """
        named = self._state(state)
        targets = [] if action is None else [action_term(self._action(action))]
        if not (found := self._ask(Term("smallest_change", condition_terms(named), targets))):
            return None
        changes = {s: None if v == [] else v for s, v in (term.args for term in found[0])}
        actions = in_order(map(read_action, found[1]))
        return Change(changes, self._state({**named, **changes}), actions, found[2])

    def states_for(self, action: Value, when: Conditions = None, limit: int = 1000) -> list[State]:
        """Up to ``limit`` states that meet ``when`` and give ``action``.

        The ends of a stretch of more than ``limit`` values stand for it. A warning tells
        whenever states are left out, or were neither found nor ruled out.
        """
        return list(map(_read_state, self._taking(action, when, "ends", limit)))

    def regions_for(
        self, action: Value, when: Conditions = None, limit: int = 1000
    ) -> list[Premise]:
        """As :meth:`states_for`, with such a stretch as a Range."""
        return list(map(read_premise, self._taking(action, when, "ranges", limit)))

    def _taking(self, action: Value, when: Conditions, form: str, limit: int) -> list[list[Term]]:
        most = whole("the limit", limit, 1)
        conditions, head = self._conditions(when), action_term(self._action(action))
        question = Term("states_taking", conditions, head, form, most)
        found: list[Any] = self._ask(question)
        while found and isinstance(found[-1], str):
            warn(_LEFT_OUT[found.pop()])
        if len(found) > most:
            message = f"there are more than {most:,} states; raise the limit to see them"
            warn(message)
        return found[:most]

    def ever(self, action: Value, when: Conditions = None) -> Verdict:
        """Is ``action`` taken in any state, seen or not, that meets ``when``?"""
        action = self._action(action)
        verdict = self._ask(Term("verdict", self._conditions(when), action_term(action)))
        if isinstance(verdict, Term) and verdict.name == "never":
            return Verdict(action, None, False, tuple(map(self._objection, verdict.args[0])))
        return _read_verdict(action, verdict)

    def examples(self, most: int = 3) -> dict[Rule, list[State]]:
        """For each rule, up to ``most`` states of known values in which it fires."""
        found = dict(self._ask(Term("firing_states", whole("most", most, 1))))
        return {rule: list(map(_read_state, found.get(i, []))) for i, rule in enumerate(self.rules)}

    def never_fire(self) -> tuple[Rule, ...]:
        """The rules that fire in no state of known values. A warning names the undecided ones."""
        idle, undecided = self.idle_rules()
        if undecided:
            named = "; ".join(map(str, undecided))
            message = f"it is undecided whether these rules ever fire: {named}"
            warn(message)
        return idle

    def idle_rules(self) -> tuple[tuple[Rule, ...], tuple[Rule, ...]]:
        """Those of :meth:`never_fire`, and those for which that could not be decided."""
        idle, doubtful = map(self._rules_at, self._ask("idle_rules"))
        return idle, doubtful

    def ever_fire(self, rules: Iterable[Rule]) -> list[Verdict]:
        """For each of ``rules``, whether it fires in any state, seen or not. There is no proof."""
        positions, asked = {rule: place for place, rule in enumerate(self.rules)}, list(rules)
        if strange := [rule for rule in asked if rule not in positions]:
            raise InputError(f"{strange[0]} is not one of the rules")
        found = self._ask(Term("firing_verdicts", [positions[r] for r in asked])) if asked else []
        return list(map(_read_verdict, (rule.action for rule in asked), found))

    def known_values(self) -> dict[str, list[Value]]:
        """Each sensor's listed values, and some from each stretch that the rules tell apart."""
        return dict(zip(self.sensors, self._ask("known_values"), strict=True))

    def revise(self, state: StateLike, action: Value) -> Self:
        """A knowledge base that gives ``action`` in ``state``, and is the same in all others.

        In place of a state, conditions such as ``"age < 18"`` stand for all that meet them.
        """
        return self.revise_many([(state, action)])

    def revise_many(self, pairs: Iterable[tuple[StateLike, Value]]) -> Self:
        """:meth:`revise` for each pair. Where conditions overlap, the later pair counts."""
        self._need_labels("revise")
        kb = self
        for conditional, run in groupby(pairs, lambda pair: _is_conditions(pair[0])):
            if not conditional:
                kb = kb._corrected(list(run))
                continue
            for conditions, action in run:
                kb = kb._overridden(conditions, storable_action(action))
        kb.source = self.source
        return kb

    def _overridden(self, when: Conditions, action: Value) -> Self:
        if isinstance(when, str) and not when.strip():
            raise InputError('a correction needs a state, or conditions such as "age < 18"')
        given, derived = self._premise(when), derived_sensors(self.about)
        action = next((known for known in self.actions if key(known) == key(action)), action)
        kb = self._naming_all([[s for s in Premise(given).sensors() if s not in derived]])
        terms = kb._conditions(given)
        for sensor, test in read_conditions(terms):
            if isinstance(sensor, str) and sensor in kb.domains:
                values = as_test(test).values()
                if unseen := [values[place] for place in kb._typed(sensor, values).unseen]:
                    message = f"sensor {spell(sensor)} had no value {listing(unseen)} until now"
                    warn(message)
        if any(kb.types.get(name) == "any" for name in Premise(given).sensors()):
            added = [*kb.rules, Rule(read_premise(terms), action)]  # which shows their types
            types = self.from_rules(added, kb.domains, (), kb.about, kb.types).types
            kb = self.from_rules(kb.rules, kb.domains, kb.actions, kb.about, types)
        return self._from_term(kb._ask(Term("override", terms, action)))

    def _corrected(self, pairs: list[tuple[StateLike, Value]]) -> Self:
        kb = self._naming_all(self._named(state) for state, _ in pairs if hasattr(state, "keys"))
        by_key = {key(action): action for action in self.actions}
        told: dict[object, tuple[Premise, Value]] = {}
        for given, wanted in pairs:
            state, action = kb._complete(given), storable_action(wanted)
            action = by_key.setdefault(key(action), action)
            earlier = told.setdefault(state.identity(), (state, action))[1]
            if key(earlier) != key(action):
                raise InputError(f"{state} is given two actions: {listing([earlier, action])}")
        terms = [Term("-", condition_terms(state), action) for state, action in told.values()]
        return self._from_term(kb._ask(Term("revise", terms)))

    def _naming_all(self, states: Iterable[Iterable[str]]) -> Self:
        """Rules that do not list their sensors, with all that ``states`` name among those."""
        named = (name for state in states for name in state)
        if not self.is_open or len(domains := dict.fromkeys([*self.sensors, *named])) == len(
            self.sensors
        ):
            return self
        return self.from_rules(
            self.rules, {**domains, **self.domains}, self.actions, self.about, self.types
        )

    def _complete(self, given: StateLike) -> Premise:
        state = self._state(given)
        if missing := [sensor for sensor in self.sensors if sensor not in state]:
            raise InputError(
                f"a correction needs a value for every sensor, or it would change other "
                f"states too; missing: {listing(missing)}. To change all the states that have "
                "these values, give them as conditions: as text in Python, or with --when"
            )
        return Premise(state.items())

    def diff(self, new: Questions, limit: int = 1000) -> Difference:
        """The rules that ``new`` adds and removes, and where its answers differ.

        Up to ``limit`` regions and states are listed.
        """
        if new.has_variables:
            raise InputError("diff does not work on rules with variables")
        self._need_labels("diff")
        new._need_labels("diff")
        question = Term("difference", new._number, whole("the limit", limit, 1))
        regions, total, size, states, counted = self._ask(question).args
        changed = [ChangedState(_read_state(s), *map(in_order, both)) for s, *both in states]
        shared = set(self.rules) & set(new.rules)
        added, removed = (tuple(r for r in kb.rules if r not in shared) for kb in (new, self))
        return Difference(
            added=added,
            removed=removed,
            regions=tuple(map(self._region, regions)),
            region_count=total,
            count=_read_size(size),
            counted=counted,
            changed=tuple(changed),
            complete=counted and size == len(changed),
        )

    def _region(self, term: Term) -> Region:
        alternatives, before, after, size = term.args
        read = map(read_conditions, alternatives)
        conditions = {pairs[0][0]: tuple(condition for _, condition in pairs) for pairs in read}
        return Region(conditions, in_order(before), in_order(after), _read_size(size))

    def _action(self, action: Value) -> Value:
        if not isinstance(action, Formula):
            self._need_labels("a question about an action")
        wanted = action if isinstance(action, Formula) else plain(action)
        for known in self.actions:
            if wanted is not None and key(known) == key(wanted):
                return known
        raise unknown("action", action, self.actions)

    def _premise(self, when: Conditions) -> Mapping[Any, Any]:
        derived = derived_sensors(self.about)
        names = Names() if self.is_open else Names.declared(self.domains, self.types, derived)
        return parse_premise(when, names) if isinstance(when, str) else when or {}

    def _conditions(self, when: Conditions) -> list[Term]:
        derived, tests = derived_sensors(self.about), {}
        for subject, test in self._premise(when).items():
            others = [name for name in operands(subject) if name not in derived]
            self._check_sensors(others)
            if all(name in self.domains for name in others):
                given_test = as_test(
                    test if isinstance(test, Test) else storable(test, f"sensor {subject!r}")
                )
                tests[subject] = given_test.mapped(partial(self._constant, subject))
        return condition_terms(tests)

    def _constant(self, subject: Any, value: Value) -> Value:
        typed = self._typed_value(subject, value) if subject in self.domains else value
        return storable(typed, f"sensor {subject!r}")

    def _objection(self, term: Term) -> Objection:
        rule = self.rules[term.args[0]]
        if term.name == "overridden":
            return Objection(rule, Premise(), self._rules_at(term.args[1]))
        unmet = read_premise(term.args[1]) if term.name == "unmet" else rule.premise
        return Objection(rule, unmet, ())


def _is_conditions(given: object) -> bool:
    """A mapping of plain values is a state."""
    pairs = given.items() if isinstance(given, Mapping) else ()
    tests = (isinstance(name, Relation) or isinstance(test, Test) for name, test in pairs)
    return isinstance(given, str) or any(tests)


def _read_verdict(action: Value, term: Term | str) -> Verdict:
    if isinstance(term, str):
        return Verdict(action, None, False, ())
    unknown, unseen = term.name == "unknown", term.name == "unseen"
    state = None if unknown else _read_state(term.args[0])
    return Verdict(action, state, unseen, (), unknown, term.args[-1] == "unknown")


def _read_state(terms: Iterable[Term]) -> State:
    return dict(term.args for term in terms)


def _read_size(size: int | str) -> int | None:
    return size if isinstance(size, int) else None
