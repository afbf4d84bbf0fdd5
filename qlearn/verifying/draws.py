"""Noticing that an environment draws random numbers."""

from __future__ import annotations

import gc
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

GENERATORS = np.random.Generator, np.random.RandomState, random.Random


class Draws:
    """Watches every generator of the program, as an environment may keep its own anywhere.

    A generator that is made on the way shows by asking the system for its seed, which NumPy
    and ``secrets`` do through ``random._urandom``.
    """

    def __init__(self) -> None:
        everything = gc.get_objects()
        kinds = {kind for kind in set(map(type, everything)) if issubclass(kind, GENERATORS)}
        kinds = {kind for kind in kinds if not issubclass(kind, random.SystemRandom)}  # no state
        self._generators = [own for own in everything if type(own) in kinds]
        self._states, self._drawn = self._read(), False
        self._patches = ExitStack()

    def __enter__(self) -> Draws:
        def noting(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
            self._drawn = True
            return function(*args, **options)

        def seeding(function: Callable[..., Any], own: Any, a: Any = None, version: int = 2) -> Any:
            self._drawn |= a is None
            return function(own, a, version)

        self._patches.enter_context(_around(os, "urandom", noting))
        self._patches.enter_context(_around(random, "_urandom", noting))
        self._patches.enter_context(_around(random.Random, "seed", seeding))
        return self

    def __exit__(self, *_: object) -> None:
        self._patches.close()

    def _read(self) -> list[bytes]:
        states = [pickle.dumps(_state(generator)) for generator in self._generators]
        if torch := sys.modules.get("torch"):
            states.append(torch.get_rng_state().numpy().tobytes())
        return states

    def watch(self, generator: np.random.Generator) -> None:
        """One that was made after the others."""
        self._generators.append(generator)
        self._states = self._read()

    def happened(self) -> bool:
        """Whether any number was drawn since the last question."""
        before, self._states = self._states, self._read()
        drawn, self._drawn = self._drawn, False
        return drawn or before != self._states

    @contextmanager
    def except_in(self, core: Any, method: str) -> Iterator[None]:
        """What that method of the core draws does not count, but what its wrappers draw does."""

        def excused(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
            earlier = self.happened()
            result = function(*args, **options)
            self._states, self._drawn = self._read(), earlier
            return result

        with _around(core, method, excused):
            yield


@contextmanager
def _around(owner: Any, name: str, advice: Callable[..., Any]) -> Iterator[None]:
    """For a while, calls of a function of ``owner`` go through ``advice``."""
    function, own = getattr(owner, name), name in vars(owner)
    setattr(owner, name, lambda *args, **options: advice(function, *args, **options))
    try:
        yield
    finally:
        if own:
            setattr(owner, name, function)
        else:
            delattr(owner, name)


def _state(generator: Any) -> object:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return generator.getstate()
