"""Copies of an environment: the attributes of its core and of each wrapper.

Two guesses keep them small and few: that a large attribute never changes, and that a counter is
never read. A stand-in tells if a guess is wrong, and the work then starts again without it.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, TypeVar

import gymnasium as gym

from qlearn_bridge import QlearnError

from ..worlds.wrappers import only_watches, wrappers
from .closed_loop import Unknown
from .draws import GENERATORS
from .outside import Place, outside_places
from .stand_ins import NUMBERS, RECORDS, Unread, frozen, plain_size

T = TypeVar("T")
Attribute = tuple[int, str]
"""The position of a layer, and a name."""

_LARGE = 64
"""Values in an attribute, from which sharing it saves most of the time of a copy."""
_MAX_BYTES = 1 << 32
"""Of all copies together, which bounds the time."""
_OUTSIDE_BYTES = 200
"""What lies outside is looked at once for so many of its bytes, and so doubles the time at most."""
_FIXED = (
    *GENERATORS,
    *(type, FunctionType, BuiltinFunctionType, ModuleType),
    *(gym.Space, gym.envs.registration.EnvSpec),
)
"""What copies share: it is no part of a situation, or is watched apart, as generators are."""


class _Again(Exception):
    """There is a new guess."""


class Copier:
    """Copies are put back into the environment itself, so closures over it stay right.

    Without ``timed`` they leave out the count of a time limit.
    """

    def __init__(self, env: gym.Env[Any, Any], *, timed: bool) -> None:
        self._all = [*wrappers(env), env.unwrapped]
        counting = gym.wrappers.TimeLimit if timed else ()
        self._layers = [w for w in self._all if isinstance(w, counting) or not only_watches(w)]
        self._frozen = [(own, frozen(own)) for own in _large(self._layers)]
        self._unread: dict[Attribute, Unread] = {}
        self._read: set[Attribute] = set()
        self._shared: dict[int, Any] = {}
        self._fixed: dict[type, bool] = {}
        self._outside: list[tuple[Place, bytes]] = []
        self._bytes = self._stride = self._copies = 0

    def lend(self, job: Callable[[], T]) -> T:
        """The result of ``job``, which may step the environment, copy it and put copies back."""
        while True:
            try:
                with self._borrowed():
                    return job()
            except _Again:
                continue
            except Exception as error:  # it is the user's code, and may have met a stand-in
                if self._withdrawn():
                    continue
                if isinstance(error, Unknown | QlearnError | MemoryError):
                    raise
                if self._frozen:
                    self._frozen.pop()
                elif self._unread:
                    self._read.add(self._unread.popitem()[0])
                else:
                    raise Unknown(f"a copy of it raises {error!r}") from None

    def _withdrawn(self) -> bool:
        """Give up the guesses that have proved wrong."""
        return bool([self._unread.pop(own) for own in self._read & self._unread.keys()])

    @contextmanager
    def _borrowed(self) -> Iterator[None]:
        """Afterwards the environment has its own objects again, to which others may refer."""
        self._shared = {id(layer): layer for layer in self._all}
        self._shared |= {id(own): pair[1] for pair in self._frozen for own in pair}
        self._shared |= {id(own): own for own in self._unread.values()}
        self._outside, self._bytes = [], 0
        attributes = [vars(layer) for layer in self._layers]
        try:
            self.put_back(self.copy())
            self._watch_outside()
            yield
            self._check_outside()
            if self._withdrawn():  # the environment has caught the error
                raise _Again
        finally:
            for layer, own in zip(self._layers, attributes, strict=True):
                layer.__dict__ = own

    def copy(self) -> bytes:
        layers, records = [vars(layer) for layer in self._layers], {}
        for (place, name), unread in self._unread.items():
            if isinstance(value := layers[place].get(name), NUMBERS):
                layers[place] = layers[place] | {name: unread}
            elif isinstance(value, RECORDS) and id(value) not in self._shared:
                records[id(value)] = unread  # whatever else refers to it gets the stand-in too
        self._shared |= records
        try:
            copy = self._pickled(layers)
        except Exception as error:  # it is the user's object
            raise Unknown(f"it cannot be copied ({error})") from None
        finally:
            for number in records:
                del self._shared[number]
        self._bytes, self._copies = self._bytes + len(copy), self._copies + 1
        if self._bytes > _MAX_BYTES:
            raise too_large(copy)
        if self._outside and self._copies % self._stride == 0:
            self._check_outside()
        return copy

    def put_back(self, copy: bytes) -> None:
        for layer, attributes in zip(self._layers, self._loaded(copy), strict=True):
            layer.__dict__ = attributes

    def _pickled(self, value: object) -> bytes:
        pickler = pickle.Pickler(file := io.BytesIO())
        pickler.persistent_id = self._reference  # type: ignore[method-assign]
        pickler.dump(value)
        return file.getvalue()

    def _reference(self, item: object) -> int | None:
        if (fixed := self._fixed.get(kind := type(item))) is None:
            fixed = self._fixed[kind] = issubclass(kind, _FIXED)
        if fixed:
            self._shared[id(item)] = item
        return id(self._shared[id(item)]) if id(item) in self._shared else None

    def _loaded(self, copy: bytes) -> Any:
        unpickler = pickle.Unpickler(io.BytesIO(copy))
        unpickler.persistent_load = self._shared.__getitem__  # type: ignore[method-assign]
        return unpickler.load()

    def differences(self, one: bytes, other: bytes) -> list[Attribute]:
        """Equal attributes can make different bytes, as a set may list its members otherwise."""
        return [
            (place, name)
            for place, (old, new) in enumerate(zip(*map(self._loaded, (one, other)), strict=True))
            for name in old | new
            if name not in old or name not in new or not self._same(old[name], new[name])
        ]

    def _same(self, one: Any, other: Any) -> bool:
        sets = isinstance(one, set | frozenset) and type(one) is type(other)
        return bool(one == other) if sets else self._pickled(one) == self._pickled(other)

    def guess_unread(self, attributes: list[Attribute]) -> None:
        """Start again with stand-ins for these; it returns only if all have been tried."""
        if new := set(attributes) - self._read - self._unread.keys():
            self._unread |= {own: Unread(partial(self._read.add, own)) for own in sorted(new)}
            raise _Again

    def _watch_outside(self) -> None:
        functions = [own for own in self._shared.values() if isinstance(own, FunctionType)]
        for place in outside_places(self._layers, functions):
            with suppress(Exception):  # a lock or a file, say
                self._outside.append((place, self._pickled(place[1]())))
        self._stride = 1 + sum(len(own) for _, own in self._outside) // _OUTSIDE_BYTES

    def _check_outside(self) -> None:
        for (name, get), before in self._outside:
            if self._pickled(get()) != before:
                raise Unknown(f"it changes {name}, which lies outside its attributes")


def too_large(copy: bytes) -> Unknown:
    return Unknown(f"its copies are too large, at {len(copy):,} bytes each")


def _large(layers: list[Any]) -> list[Any]:
    """The values of the large attributes, largest first."""
    found = {}
    for value in (value for layer in layers for value in vars(layer).values()):
        with suppress(TypeError, RecursionError):
            if (size := plain_size(value)) >= _LARGE:
                found[id(value)] = size, value
    return [value for _, value in sorted(found.values(), key=lambda own: -own[0])]
