"""Noticing that an environment draws random numbers."""

from __future__ import annotations

import gc
import pickle
import random
from typing import Any

import numpy as np

GENERATORS = np.random.Generator, np.random.RandomState, random.Random


class Draws:
    """Watches every generator of the program, as an environment may keep its own anywhere."""

    def __init__(self) -> None:
        everything = gc.get_objects()
        kinds = {kind for kind in set(map(type, everything)) if issubclass(kind, GENERATORS)}
        kinds = {kind for kind in kinds if not issubclass(kind, random.SystemRandom)}  # no state
        self._generators = [own for own in everything if type(own) in kinds]
        self._states = self._read()

    def _read(self) -> list[bytes]:
        return [pickle.dumps(_state(generator)) for generator in self._generators]

    def happened(self) -> bool:
        """Whether any number was drawn since the last question."""
        before, self._states = self._states, self._read()
        return before != self._states


def _state(generator: Any) -> object:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return generator.getstate()
