"""The places besides its attributes where an environment's code can keep something."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType, MemberDescriptorType
from typing import Any

Place = tuple[str, Callable[[], object]]
"""A name, and what gets the present value."""

_LIBRARIES = "gymnasium", "qlearn", "numpy", "builtins", "typing", "abc"
"""Their code keeps nothing of an episode there."""


def outside_places(layers: Iterable[Any], functions: Iterable[FunctionType]) -> list[Place]:
    """Slots, class attributes, closures, defaults, and the globals that the code names.

    Functions and classes that it names are followed within their own module.
    """
    places: list[Place] = []
    pending: list[Any] = list(functions)
    for layer in layers:
        pending += type(layer).__mro__
        places += _slots(layer)
    seen = set()
    for code in pending:  # which grows on the way
        if code in seen or str(code.__module__).partition(".")[0] in _LIBRARIES:
            continue
        seen.add(code)
        for name, get in _of_class(code) if isinstance(code, type) else _of_function(code):
            value = get()
            if isinstance(value, staticmethod | classmethod | property):
                value = value.fget if isinstance(value, property) else value.__func__
            if not isinstance(value, FunctionType | type):
                places.append((name, get))
            elif value.__module__ == code.__module__:
                pending.append(value)
    return places


def _slots(layer: object) -> Iterator[Place]:
    for kind in type(layer).__mro__:
        for name, own in vars(kind).items():
            if isinstance(own, MemberDescriptorType):
                yield name, partial(getattr, layer, name, None)


def _of_class(kind: type) -> Iterator[Place]:
    for name, own in vars(kind).items():
        if not name.startswith("__") or isinstance(own, FunctionType):
            yield name, partial(vars(kind).get, name)


def _of_function(function: FunctionType) -> Iterator[Place]:
    yield f"a default of {function.__name__}", lambda: function.__defaults__
    yield f"an attribute of {function.__name__}", partial(vars, function)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        yield name, partial(_contents, cell)
    for name in _names(function.__code__) & function.__globals__.keys():
        yield name, partial(function.__globals__.get, name)


def _contents(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # it has no value yet
        return None


def _names(code: CodeType) -> set[str]:
    inner = (_names(own) for own in code.co_consts if isinstance(own, CodeType))
    return set(code.co_names).union(*inner)
