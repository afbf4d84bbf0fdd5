"""How little a step resembles those already taken, and so how little the rules vouch for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations, islice
from typing import Any

from ...knowledge.sensors import Domain, Span
from ...worlds.sensing import State
from .effects import is_counted

FEW_VALUES = 5
MOST_COMPARISONS = 30
FAMILIAR = 4
"""The rank of a step that is new in no two features."""


class Novelty:
    """A feature is a sensor's value, or how two sensors of like range compare.

    A step is its action, whether it moves, and the features of the state that it reaches. The
    lower its rank, the simpler the rule that could have gone unnoticed there:

    0. the action has not been seen with one of the features;
    1. or with some two of those that have few values;
    2. no step has reached some two of the features;
    3. the action has not been seen with them.

    What holds for a whole episode counts in the first two only if it has few values.
    """

    def __init__(self, domains: Mapping[str, Domain]) -> None:
        kinds = list(domains.values())
        pairs = (p for p in combinations(range(len(kinds)), 2) if _alike(kinds[p[0]], kinds[p[1]]))
        self._compared = list(islice(pairs, MOST_COMPARISONS))
        self._few = [isinstance(own, tuple) and len(own) <= FEW_VALUES for own in kinds]
        self._moving = [False] * len(kinds)
        self._bits: dict[Any, int] = {}
        self._coarse = self._changing = 0
        """Sets of features, as bits."""
        self._features: dict[State, tuple[int, list[int]]] = {}
        self._with: dict[Any, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        """For each kind of step and each feature, those seen with it; under 0, all those seen."""

    def add(self, state: State, action: int, reached: State) -> None:
        for place, value in enumerate(state):
            if value != reached[place] and not self._moving[place]:
                self._moving[place] = True
                self._sort_features()
        features, bits = self._of(reached)
        own, any_step = self._with[action, reached != state], self._with[None]
        own[0] |= features
        for bit in bits:
            own[bit] |= features
            any_step[bit] |= features

    def rank(self, state: State, action: int, reached: State, below: int = FAMILIAR) -> int:
        """FAMILIAR also if the rank is not ``below`` that."""
        features, bits = self._of(reached)
        own, coarse = self._with[action, reached != state], features & self._coarse
        if features & (self._changing | coarse) & ~own[0]:
            return 0
        tests = (coarse, own), (features, self._with[None]), (features, own)
        for rank, (wanted, seen) in enumerate(tests[: below - 1], 1):
            for bit in bits:
                if bit & wanted and wanted & ~seen[bit]:
                    return rank
        return FAMILIAR

    def _of(self, state: State) -> tuple[int, list[int]]:
        if (found := self._features.get(state)) is None:
            values: Any = state
            names: list[Any] = list(enumerate(values))
            for one, other in self._compared:
                a, b = values[one], values[other]
                names.append((one, other, a == b or (isinstance(a, int) and (a < b) + 2)))
            if not all(map(self._bits.__contains__, names)):
                for name in names:
                    self._bits.setdefault(name, 1 << len(self._bits))
                self._sort_features()
            bits = list(map(self._bits.__getitem__, names))
            found = self._features[state] = sum(bits), bits
        return found

    def _sort_features(self) -> None:
        self._coarse = self._changing = 0
        for (*places, _), bit in self._bits.items():
            moving = any(self._moving[place] for place in places)
            self._changing |= bit * moving
            self._coarse |= bit * (moving if len(places) > 1 else self._few[places[0]])


def _alike(one: Domain, other: Domain) -> bool:
    """Whether two sensors have three values in common, so that comparing them makes sense."""
    if one is None or other is None or is_counted(one) != is_counted(other):
        return False
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(set(one) & set(other)) > 2
    ends: Any = [(d.low, d.high) if isinstance(d, Span) else (d[0], d[-1]) for d in (one, other)]
    return bool(min(ends[0][1], ends[1][1]) - max(ends[0][0], ends[1][0]) >= 2)
