"""How little a step resembles those already taken, and so how little the rules vouch for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ...knowledge.sensors import Domain
from ...worlds.sensing import State
from .comparisons import comparisons, is_counted

FEW_VALUES = 5
_KEPT_STATES = 100_000
FAMILIAR = 8
"""The rank of a step that is new in no two features."""


class NoveltyRanks:
    """A feature is a sensor's value, or how two sensors of like range compare.

    A step has the features of the state that it reaches. Its stage is the value of the flags that
    actions can change, such as having a key. Its kind is its action, whether it moves, and its
    stage. Steps rank by how simple a rule could have gone unnoticed there:

    0. its action has not been seen with one of the features;
    1. in this stage its action has done nothing yet, and has not been tried where these two pairs
       of sensors are equal, as they are where the agent stands on something;
    2. the same for an action that has done something;
    3. no step of this stage has had two of the features with few values;
    4. no step of this kind has had one of the features;
    5. or two of those with few values;
    6. no step of this stage has had two of the features;
    7. no step of this kind has.

    What holds for a whole episode counts before the last two only if it has few values.
    """

    def __init__(self, domains: Mapping[str, Domain]) -> None:
        kinds = list(domains.values())
        self._compared = comparisons(domains)
        self._few = [isinstance(own, tuple) and len(own) <= FEW_VALUES for own in kinds]
        self._counted = list(map(is_counted, kinds))
        self._moving = [False] * len(kinds)
        self._bits: dict[Any, int] = {}
        self._coarse = self._changing = self._equal = self._flags = 0
        """Sets of features, as bits."""
        self._features: dict[State, tuple[int, list[int]]] = {}
        self._with: dict[Any, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        """For each group of steps and each feature, those seen with it; under 0, all those seen."""

    def add(self, state: State, action: int, reached: State) -> None:
        for place, value in enumerate(state):
            if value != reached[place] and not self._moving[place]:
                self._moving[place] = True
                self._sort_features()
        features, bits = self._of(reached)
        self._with[action, reached != state][0] |= features
        kind, stage = (action, reached != state, self._stage(state)), features & self._flags
        for seen in self._with[kind], self._with[stage]:
            for bit in 0, *bits:
                seen[bit] |= features

    def rank(self, state: State, action: int, reached: State, most: int = FAMILIAR) -> int:
        """Lower is newer. It is FAMILIAR also where it would be above ``most``."""
        features, bits = self._of(reached)
        coarse, simple = features & self._coarse, features & (self._coarse | self._changing)
        if simple & ~self._with[action, reached != state][0]:
            return 0
        before = self._stage(state)
        kind, stage = (
            self._with[action, reached != state, before],
            self._with[features & self._flags],
        )
        for rank, wanted, seen, given in (
            (1 + (self._with[action, True, before][0] > 0), coarse & self._equal, kind, bits),
            (3, coarse, stage, bits),
            (4, simple, kind, (0,)),
            (5, coarse, kind, bits),
            (6, features, stage, bits),
            (7, features, kind, bits),
        ):
            if rank > most:
                break
            for bit in given:
                if (bit & wanted or not bit) and wanted & ~seen[bit]:
                    return rank
        return FAMILIAR

    def _stage(self, state: State) -> int:
        return self._of(state)[0] & self._flags

    def _of(self, state: State) -> tuple[int, list[int]]:
        if (found := self._features.get(state)) is None:
            if len(self._features) > _KEPT_STATES:
                self._features.clear()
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
        self._coarse = self._changing = self._equal = self._flags = 0
        for (*places, value), bit in self._bits.items():
            moving = any(self._moving[place] for place in places)
            self._changing |= bit * moving
            self._coarse |= bit * (moving if len(places) > 1 else self._few[places[0]])
            self._equal |= bit * (len(places) > 1 and value is True)
            self._flags |= bit * (len(places) == 1 and moving and not self._counted[places[0]])
