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
FAMILIAR = 6
"""The rank of a step that is new in none of the ways below."""


class NoveltyRanks:
    """A feature is a sensor's value, or how two sensors of like range compare.

    A step has the features of the state that it reaches. Its stage is the value of the flags that
    actions can change, such as having a key. Steps rank by how simple a rule could have gone
    unnoticed there:

    0. its action has not been seen with one of the features;
    1. in this stage its action has done nothing yet, and has not been tried where these two pairs
       of sensors are equal, as they are where the agent stands on something;
    2. the same for an action that has done something;
    3. no step of this stage has had two of the features with few values;
    4. or no step of this action and stage has;
    5. no step of this stage has had two of the features.

    A sensor that keeps its value for a whole episode counts before the last only with few values.
    """

    def __init__(self, domains: Mapping[str, Domain]) -> None:
        kinds = list(domains.values())
        self._compared = comparisons(domains)
        self._few = [isinstance(kind, tuple) and len(kind) <= FEW_VALUES for kind in kinds]
        self._counted = list(map(is_counted, kinds))
        self._moving = [False] * len(kinds)
        self._bits: dict[Any, int] = {}
        self._coarse = self._changing = self._equal = self._flags = 0
        """Sets of features, as bits."""
        self._features: dict[State, tuple[int, list[int]]] = {}
        self._seen: dict[Any, int] = defaultdict(int)
        """For each group of steps, the features seen in it."""
        self._together: dict[Any, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        """For each group of steps and each feature, those seen with it."""

    def add(self, state: State, action: int, reached: State) -> None:
        for place, value in enumerate(state):
            if value != reached[place] and not self._moving[place]:
                self._moving[place] = True
                self._sort_features()
        features, bits = self._of(reached)
        kind = action, reached != state
        self._seen[kind] |= features
        for group in (*kind, self._stage(state)), self._stage(reached):
            together = self._together[group]
            for bit in bits:
                together[bit] |= features

    def rank(self, state: State, action: int, reached: State) -> int:
        """Lower is newer."""
        features, bits = self._of(reached)
        kind = action, reached != state
        if features & (self._coarse | self._changing) & ~self._seen[kind]:
            return 0
        coarse, stage = features & self._coarse, self._stage(state)
        if _has_new_pair(coarse & self._equal, bits, self._together[*kind, stage]):
            return 2 if self._together[action, True, stage] else 1
        in_stage = self._together[features & self._flags]
        if _has_new_pair(coarse, bits, in_stage):
            return 3
        if _has_new_pair(coarse, bits, self._together[*kind, stage]):
            return 4
        return 5 if _has_new_pair(features, bits, in_stage) else FAMILIAR

    def _stage(self, state: State) -> int:
        return self._of(state)[0] & self._flags

    def _of(self, state: State) -> tuple[int, list[int]]:
        """The state's features as one set, and one by one."""
        if (found := self._features.get(state)) is None:
            if len(self._features) > _KEPT_STATES:
                self._features.clear()
            names: list[Any] = list(enumerate(state))
            names += [(a, b, _comparison(state[a], state[b])) for a, b in self._compared]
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
            self._equal |= bit * (len(places) > 1 and value == "=")
            self._flags |= bit * (len(places) == 1 and moving and not self._counted[places[0]])


def _comparison(one: Any, other: Any) -> str:
    if one == other:
        return "="
    if not isinstance(one, int):
        return "!="
    return "<" if one < other else ">"


def _has_new_pair(features: int, bits: list[int], together: Mapping[int, int]) -> bool:
    return any(features & ~together.get(bit, 0) for bit in bits if bit & features)
