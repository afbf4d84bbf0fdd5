"""Rules that predict an outcome, extracted like all others.

They are drawn from a few steps, so it matters what the search finds cheap. What happens in a world
mostly depends on whether things touch. So it is given, as further sensors, whether two numbers are
equal, one apart or further, and it looks for no other sums.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from qlearn_bridge import LimitError

from ...extraction.facts import Facts, from_best, state_columns
from ...extraction.search import Search, extract_facts
from ...knowledge.columns import encode
from ...knowledge.conditions import Range
from ...knowledge.relations import Sum
from ...knowledge.rules import Premise, Rule
from ...knowledge.sensors import Domain
from ...knowledge_base import KnowledgeBase
from ...worlds.sensing import State
from .comparisons import is_counted

WORK = 0.004
"""The search runs after each surprise, so it gets this share of the usual work."""
PRICE = 1.5
"""Where outcomes vary, each rule and each term must explain more than one stray step. A rule must
also match more steps than stray together by chance, which grows as their number's logarithm."""
NEW_RULES, MOST_NOISY_RULES = 3, 12
"""And then the rules grow by a few at a time."""
RARE = 0.02
"""An outcome with a smaller share of the examples counts for more, unless it is a slip."""
MOST_OUTCOMES = 100
"""With more, as where rewards are real numbers, rules would only list them."""
APART = 2
"""Differences from here on are alike."""
_KEPT_ANSWERS = 100_000

Example = tuple[State, Sequence[Hashable]]
"""What the rules may read, and each outcome that describes what happened there."""


class Predictor:
    """A knowledge base whose actions are the outcomes' texts."""

    def __init__(
        self,
        examples: Sequence[Example],
        domains: Mapping[str, Domain],
        compared: Sequence[tuple[int, int]] = (),
        *,
        had: int = 0,
        noisy: bool = False,
        slipping: bool = False,
    ) -> None:
        """Fewer of the examples ``had`` so many rules. They are also ``noisy`` if some contradict
        each other. In a ``slipping`` move, a rare outcome is no more than noise.
        """
        outcomes = dict.fromkeys(own for _, fitting in examples for own in fitting)
        if len(outcomes) > MOST_OUTCOMES:
            raise LimitError(f"there are more than {MOST_OUTCOMES} different outcomes")
        self._outcomes, self._domains = {str(own): own for own in outcomes}, domains
        self._numbers = [name for name, domain in domains.items() if is_counted(domain)]
        names = list(domains)
        sums = (Sum(((names[one], 1), (names[other], -1))) for one, other in compared)
        self._differences = {f"({own})": own for own in sums if own.operands[0] in self._numbers}
        self.noisy, self._slipping = noisy or slipping, slipping
        self._rules = [Rule(Premise(), next(iter(self._outcomes)), support=len(examples))]
        if len(outcomes) > 1:
            self._rules = self._extracted(examples, had)
        read = {sensor for rule in self._rules for sensor in rule.premise.sensors()}
        places = [place for place, name in enumerate(domains) if name in read]
        self._case: Callable[[State], Any] = itemgetter(*places) if places else len
        self._answers = {} if places else {len(domains): self._outcomes[str(self._rules[0].action)]}

    def _extracted(self, examples: Sequence[Example], had: int) -> list[Rule]:
        facts = self._facts(examples)
        search = Search(work=WORK, binned=[*self._numbers, *self._differences])
        self.noisy |= facts.conflicts > 0
        if self.noisy:
            support, most = len(examples).bit_length(), min(had + NEW_RULES, MOST_NOISY_RULES)
            search = replace(search, price=PRICE, min_support=support, max_rules=most)
            facts = facts if self._slipping else self._facts(_stressing_rare(examples, support))
        return list(map(self._with_sums, extract_facts(facts, search)[0].rules))

    def _facts(self, examples: Sequence[Example]) -> Facts:
        places = {own: place for place, own in enumerate(self._outcomes.values())}
        fits = np.zeros((len(examples), len(places)), bool)
        for row, (_, fitting) in enumerate(examples):
            for own in fitting:
                fits[row, places[own]] = True
        columns = state_columns([case for case, _ in examples], list(self._domains))
        for name, relation in self._differences.items():
            one, other = (columns[sensor] for sensor in relation.operands)
            first, second = (np.array(own.values)[own.codes - 1] for own in (one, other))
            columns[name] = encode(np.clip(first - second, -APART, APART), name)
        return from_best(columns, list(self._outcomes), fits)

    def _with_sums(self, rule: Rule) -> Rule:
        premise: dict[Any, Any] = {}
        for subject, test in rule.premise.items():
            if isinstance(subject, str) and subject in self._differences:
                subject = self._differences[subject]
                if not isinstance(test, Range):
                    test = {APART: Range(APART), -APART: Range(None, 1 - APART)}.get(test, test)  # type: ignore[arg-type]
            premise[subject] = test
        return replace(rule, premise=Premise(premise))

    @cached_property
    def kb(self) -> KnowledgeBase:
        return KnowledgeBase.from_rules(self._rules, self._domains)

    @property
    def width(self) -> int:
        """The number of values that it is asked with."""
        return len(self._domains)

    def __len__(self) -> int:
        return len(self._rules)

    def __call__(self, state: State) -> Any:
        """Prolog is asked once for each combination of the values that the rules read."""
        if (outcome := self._answers.get(case := self._case(state))) is None:
            if len(self._answers) > _KEPT_ANSWERS:
                self._answers.clear()
            outcome = self._answers[case] = self._outcomes[str(self.kb.act(state))]
        return outcome


def _stressing_rare(examples: Sequence[Example], most: int) -> list[Example]:
    """Each example up to ``most`` times. The one step that found a key must not pass for noise."""
    counts = Counter(fitting[0] for _, fitting in examples)
    copies = {own: min(most, int(RARE * len(examples) / n)) or 1 for own, n in counts.items()}
    return [example for example in examples for _ in range(copies[example[1][0]])]
