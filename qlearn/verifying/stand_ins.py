"""What a copy of an environment holds in place of an attribute, and which tells if that matters."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from enum import Enum
from typing import Any, NoReturn

import numpy as np

NUMBERS = int, float, np.number, np.bool_
RECORDS = list, dict, set, deque, np.ndarray
_ATOMS = (*NUMBERS, str, bytes, type(None), Enum)
_DICTS = dict, defaultdict, OrderedDict


class Unread:
    """For a counter or a log. It can be added to, and any other use is reported and fails.

    So what is proved with it holds whatever the real value is.
    """

    __array_ufunc__ = None  # NumPy then leaves a sum to __radd__

    def __init__(self, report: Callable[[], None]) -> None:
        self._report = report

    def _absorb(self, *_: object) -> Unread:
        return self

    def _read(self, *_: object) -> NoReturn:
        self._report()
        raise TypeError("a value that was left out of the copy is read")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _absorb
    __getitem__ = __setitem__ = append = add = _absorb
    __mod__ = __floordiv__ = __truediv__ = __rtruediv__ = __getattr__ = _read
    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _read
    __int__ = __float__ = __index__ = __len__ = __iter__ = __contains__ = __repr__ = _read


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("a value that all copies share is changed")


class _FrozenList(list[Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = sort = reverse = _refuse

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        return _FrozenList, (list(self),)


class _FrozenDict(dict[Any, Any]):
    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = pop = popitem = clear = update = setdefault = _refuse

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        return _FrozenDict, (dict(self),)


def plain_size(value: Any) -> int:
    """How many numbers and letters ``value`` holds; TypeError if it cannot be :func:`frozen`."""
    kind = type(value)
    if isinstance(value, _ATOMS):
        return len(value) if isinstance(value, str | bytes) else 1
    if kind is np.ndarray and not value.dtype.hasobject:
        return int(value.size)
    if kind in _DICTS:
        return sum(map(plain_size, value.values()))
    if kind in (list, set, frozenset) or isinstance(value, tuple):
        return sum(map(plain_size, value))
    raise TypeError(f"{kind.__name__} is no plain data")


def frozen(value: Any) -> Any:
    """For a large map or table. It is equal to ``value``, and any change to it fails."""
    if isinstance(value, _ATOMS):
        return value
    if isinstance(value, tuple):
        parts = list(map(frozen, value))
        same = all(new is old for new, old in zip(parts, value, strict=True))
        return value if same else tuple.__new__(type(value), parts)
    if isinstance(value, list):
        return _FrozenList(map(frozen, value))
    if isinstance(value, dict):
        return _FrozenDict(zip(value, map(frozen, value.values()), strict=True))
    if isinstance(value, np.ndarray):
        (view := value.view()).flags.writeable = False
        return view
    return frozenset(value)
