"""A knowledge base's content, and inference on it."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from . import engine
from .answers import Explanation, State
from .cells import Cells, Index, sensor_cells
from .errors import InputError
from .rules import (
    Domain,
    Rule,
    condition_terms,
    domain_term,
    read_domain,
    read_rule,
    rule_term,
)
from .terms import Term
from .values import Value, finite, key, plain, unknown, wrong_length

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .batch import Answers

StateLike = Any
"""A mapping from sensors to values, or the values in sensor order."""


def kb_term(
    domains: Mapping[str, Domain],
    actions: Iterable[Value],
    rules: Iterable[Rule],
    about: Mapping[str, Value],
) -> Term:
    sensors = [Term("sensor", name, domain_term(domain)) for name, domain in domains.items()]
    return Term("kb", sensors, list(actions), list(map(rule_term, rules)), condition_terms(about))


class RuleBase:
    """Immutable. Prolog holds a copy from the first question until this object is dropped."""

    def __init__(
        self,
        domains: Mapping[str, Domain],
        actions: Iterable[Value],
        rules: Iterable[Rule],
        about: Mapping[str, Value],
    ) -> None:
        self.domains: Mapping[str, Domain] = MappingProxyType(dict(domains))
        self.sensors = tuple(domains)
        self.actions = tuple(sorted(actions, key=key))
        self.rules = tuple(rules)
        self.about: Mapping[str, Value] = MappingProxyType(dict(about))
        self._known = frozenset(domains)
        self._open = about.get("open") is True
        self._width = -1 if self._open else len(self.sensors)

    @classmethod
    def from_term(cls, term: Term) -> Self:
        sensors, actions, rules, about = term.args
        domains = {sensor.args[0]: read_domain(sensor.args[1]) for sensor in sensors}
        return cls(domains, actions, map(read_rule, rules), dict(fact.args for fact in about))

    @classmethod
    def from_rules(
        cls,
        rules: Iterable[Rule],
        domains: Mapping[str, Domain] | None = None,
        actions: Iterable[Value] = (),
        about: Mapping[str, Value] = MappingProxyType({}),
    ) -> Self:
        """Check ``rules`` and put them in order.

        Without ``domains`` the sensors are not known in full, so a state must be a mapping
        and may name others.
        """
        rules = list(dict.fromkeys(rules))
        if domains is None:
            domains = dict.fromkeys(sensor for rule in rules for sensor in rule.premise)
            about = {**about, "open": True}
        named = {key(action): action for action in [*actions, *(rule.action for rule in rules)]}
        term = kb_term(domains, named.values(), rules, about)
        return cls.from_term(engine.call(Term("checked", term)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self.domains), self.actions, self.rules, dict(self.about))

    @cached_property
    def _number(self) -> int:
        number = engine.new_number()
        weakref.finalize(self, engine.drop, number)
        engine.call(
            Term("hold", number, kb_term(self.domains, self.actions, self.rules, self.about))
        )
        return number

    @cached_property
    def _cells(self) -> dict[str, Cells]:
        return sensor_cells(self.rules)

    @cached_property
    def _index(self) -> Index:
        return Index(self._number, self.sensors, self.actions, self._cells)

    def ask(self, question: Term | str, *, long: bool = True) -> Any:
        """Put a question of requests.pl to Prolog; for this package's own use."""
        return (engine.run if long else engine.call)(Term("ask", self._number, question))

    def _values(self, state: StateLike) -> Sequence[Any]:
        """A value or None for each sensor."""
        kind = type(state)
        if kind is tuple or kind is list:
            if len(state) == self._width:
                return state  # type: ignore[no-any-return]
            if self._open:
                raise InputError("these rules do not list their sensors, so give a mapping")
            raise wrong_length(len(state), self.sensors)
        if kind is dict and (state.keys() <= self._known):
            return list(map(state.get, self.sensors))
        if hasattr(state, "keys"):
            named = {str(name): state[name] for name in state.keys()}  # noqa: SIM118
            self._check_sensors(named)
            return list(map(named.get, self.sensors))
        if getattr(state, "ndim", None) == 1 and hasattr(state, "tolist"):
            return self._values(state.tolist())
        if isinstance(state, Sequence) and not isinstance(state, str | bytes):
            return self._values(list(state))
        raise InputError(
            f"a state is a mapping, or a sequence with a value for each sensor "
            f"({', '.join(self.sensors)}), not {kind.__name__}"
        )

    def _check_sensors(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._known and not self._open:
                raise unknown("sensor", name, self.sensors)

    def _state(self, state: StateLike) -> State:
        values = zip(self.sensors, map(plain, self._values(state)), strict=True)
        return {sensor: finite(value) for sensor, value in values if value is not None}

    def infer(self, state: StateLike) -> tuple[Value, ...]:
        """All tied actions in ``state``. None, NaN or a sensor left out is a missing value."""
        return self._index.infer(self._values(state)) or self.explain(state).actions

    def act(self, state: StateLike) -> Value:
        """The first of the inferred actions, so always the same one."""
        if actions := self.infer(state):
            return actions[0]
        raise InputError("no rule applies in this state, and there is no top rule")

    def act_many(self, states: Any) -> NDArray[Any]:
        """:meth:`act` for each of ``states``: rows, mappings, a 2-D array or a data frame."""
        return self._answers(states).first()

    def infer_many(self, states: Any) -> NDArray[Any]:
        """A boolean array: whether ``actions[j]`` is inferred in ``states[i]``."""
        return self._answers(states).matrix()

    def _answers(self, states: Any) -> Answers:
        from .batch import answers
        from .columns import split_columns

        columns, size = split_columns(states, self.sensor_order)
        if size:
            self._check_sensors(columns)
        return answers(self._number, len(self), self.actions, self._cells, columns, size)

    def sensor_order(self, width: int) -> Sequence[str]:
        """The sensors, if a row of ``width`` values can be a state."""
        self._values([None] * width)
        return self.sensors

    def explain(self, state: StateLike) -> Explanation:
        """The rules that win in ``state``, and those that they override."""
        return self.explain_many([state])[0]

    def explain_many(self, states: Iterable[StateLike]) -> list[Explanation]:
        """:meth:`explain` for each of ``states``."""
        named = list(map(self._state, states))
        question = Term("decide", list(map(condition_terms, named)))
        explanations = []
        for state, (won, lost) in zip(named, self.ask(question, long=len(named) > 1), strict=True):
            winners = self._rules_at(won)
            actions = self._in_order(rule.action for rule in winners)
            explanations.append(Explanation(state, actions, winners, self._rules_at(lost)))
        return explanations

    def _rules_at(self, positions: Iterable[int]) -> tuple[Rule, ...]:
        return tuple(self.rules[position] for position in positions)

    @staticmethod
    def _in_order(actions: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(action for _, action in sorted(set(map(key, actions))))

    @property
    def sensors_read(self) -> frozenset[str]:
        """The sensors that some rule has a condition on."""
        return frozenset(sensor for rule in self.rules for sensor in rule.premise)

    @property
    def conditions(self) -> int:
        """The number of conditions in all the rules."""
        return sum(rule.level for rule in self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __eq__(self, other: object) -> bool:
        same_kind = isinstance(other, RuleBase) and self.sensors == other.sensors
        return same_kind and set(self.rules) == set(other.rules)  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((self.sensors, frozenset(self.rules)))

    def __str__(self) -> str:
        lines = []
        for level, rules in groupby(self.rules, lambda rule: rule.level):
            lines += [f"level {level}", *(f"  {rule}" for rule in rules)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} rules, {self.conditions} conditions>"
