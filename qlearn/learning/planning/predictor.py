"""Rules that predict an outcome, extracted like all others."""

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
from ...knowledge.rules import Premise, Rule
from ...knowledge.sensors import Domain
from ...knowledge_base import KnowledgeBase
from ...worlds.sensing import State

EXACT = Search(work=0.004)
"""It runs after each surprise, so it gets a small share of the usual work."""
NOISY = replace(EXACT, price=1.5)
"""Where outcomes vary, each rule and each term must explain more than one stray step. A rule must
also match more steps than stray together by chance, which grows as their number's logarithm."""
FEW_RULES = 8
"""Under chance, more exact rules than these are taken to describe noise."""
RARE = 0.02
"""An outcome with a smaller share of the examples is no usual slip, so it counts for more."""
MOST_OUTCOMES = 100
"""With more, as where rewards are real numbers, rules would only list them."""

Example = tuple[State, Sequence[Hashable]]
"""What the rules may read, and each outcome that describes what happened there."""


class Predictor:
    """A knowledge base whose actions are the outcomes' texts."""

    def __init__(
        self,
        examples: Sequence[Example],
        domains: Mapping[str, Domain],
        old: Predictor | None = None,
        *,
        chance: bool = False,
    ) -> None:
        """``old`` had fewer of the examples, and ``chance`` says that the world has some."""
        outcomes = dict.fromkeys(own for _, fitting in examples for own in fitting)
        if len(outcomes) > MOST_OUTCOMES:
            raise LimitError(f"there are more than {MOST_OUTCOMES} different outcomes")
        self._outcomes, self._domains = {str(own): own for own in outcomes}, domains
        self.examples, self.noisy = len(examples), False
        if len(outcomes) == 1:
            self._rules: Sequence[Rule] = [Rule(Premise(), str(*outcomes), support=len(examples))]
        else:
            facts = self._facts(examples, list(outcomes))
            had = 0 if old is None else len(old)
            self.noisy = facts.conflicts > 0 or (
                chance and old is not None and (old.noisy or had > FEW_RULES)
            )
            budget = replace(
                NOISY, max_rules=min(had, FEW_RULES) + 3, min_support=len(examples).bit_length()
            )
            if self.noisy:
                facts = self._facts(_stressing_rare(examples, budget.min_support), list(outcomes))
            self._rules = extract_facts(facts, budget if self.noisy else EXACT)[0].rules
        read = {sensor for rule in self._rules for sensor in rule.premise.sensors()}
        places = [place for place, name in enumerate(domains) if name in read]
        self._case: Callable[[State], Any] = itemgetter(*places) if places else len
        self._answers = {} if places else {len(domains): self._outcomes[str(self._rules[0].action)]}

    def _facts(self, examples: Sequence[Example], outcomes: list[Hashable]) -> Facts:
        places = {own: place for place, own in enumerate(outcomes)}
        fits = np.zeros((len(examples), len(places)), bool)
        for row, (_, fitting) in enumerate(examples):
            for own in fitting:
                fits[row, places[own]] = True
        columns = state_columns([case for case, _ in examples], list(self._domains))
        return from_best(columns, list(map(str, outcomes)), fits)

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
            outcome = self._answers[case] = self._outcomes[str(self.kb.act(state))]
        return outcome


def _stressing_rare(examples: Sequence[Example], most: int) -> list[Example]:
    """Each example up to ``most`` times. The one step that found a key must not pass for noise."""
    counts = Counter(fitting[0] for _, fitting in examples)
    copies = {own: min(most, int(RARE * len(examples) / n)) or 1 for own, n in counts.items()}
    return [example for example in examples for _ in range(copies[example[1][0]])]
