"""Q-tables in their usual shapes, as a row of values for each observation."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..knowledge.sensors import Span
from ..knowledge.values import Value, is_number, listing, parse, storable
from ..learning.outcome import QTable
from ..warning import warn
from ..worlds.sensing import State
from ..worlds.world import BRIEF_STEPS, World

Row = Sequence[float]
Lookup = Callable[[Any], Row | None]
"""From an observation to each action's value; None where the table has no row."""

_BINS = (
    "If its keys are numbers of bins, give a function that bins an observation and returns the "
    "best action"
)
_CHECKED_EPISODES = 20


def table_lookup(table: Any, world: World, steps: int) -> Lookup:
    """Fails unless the table has something to say where its own policy leads in some ``steps``."""
    if hasattr(table, "to_dict") and hasattr(table, "index"):  # a frame, or a series
        table = table.to_dict("index") if hasattr(table, "columns") else table.to_dict()
    if isinstance(table, Mapping):
        lookup = _mapping_lookup(table, world)
    else:
        lookup = _array_lookup(_numbers(table), world)
    _check_coverage(lookup, world, steps, quiet=isinstance(table, QTable))
    return lookup


def _numbers(values: Any) -> NDArray[np.float64]:
    try:
        array = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError("a Q-table must hold numbers, in rows of one length") from None
    if np.isnan(array).any() or np.isposinf(array).any():
        raise InputError("the Q-table holds NaN or infinity; give a forbidden action -inf")
    return array


def _array_lookup(table: NDArray[np.float64], world: World) -> Lookup:
    """A row for each number of a Discrete observation, or an axis for each sensor."""
    space = world.env.observation_space
    if world.sensing.real:
        raise InputError(f"{world.name} has real-valued sensors, which index no array. {_BINS}")
    if isinstance(space, spaces.Discrete) and table.ndim == 2:
        axes: list[Any] = [range(int(space.start), int(space.start + space.n))]
        read: Callable[[Any], Sequence[Any]] = lambda observation: [int(observation)]  # noqa: E731
    else:
        domains, read = world.sensing.domains.values(), world.state
        axes = [range(d.low, d.high + 1) if isinstance(d, Span) else d or () for d in domains]
    if table.shape != (shape := (*map(len, axes), len(world.moves))):
        raise InputError(f"the Q-table has shape {table.shape}, but {world.name} needs {shape}")

    def row(observation: Any) -> Any:
        return table[tuple(a.index(v) for a, v in zip(axes, read(observation), strict=True))]

    return row


def _mapping_lookup(table: Mapping[Any, Any], world: World) -> Lookup:
    if isinstance(table, QTable):  # a run's own, which knows its bins
        binned = {state: _row(entry, world) for state, entry in table.items()}
        return lambda observation: binned.get(table.bins.of(world.state(observation)))
    rows = _rows_by_state(table, world)
    return lambda observation: rows.get(world.state(observation))


def _rows_by_state(table: Mapping[Any, Any], world: World) -> dict[State, Row]:
    """Keys are states, or states and actions; as they are, or as text."""
    rows: dict[State, Any] = {}
    for given, entry in table.items():
        parts = tuple(_flattened(given))
        paired = np.isscalar(entry)
        if (state := _state(parts[:-1] if paired else parts, world)) is None:
            wanted = "a state and an action" if paired else "a state"
            raise InputError(
                f"the Q-table's key {given!r:.60} is not {wanted} of {world.name}, whose sensors "
                f"are {listing(world.sensors)}. {_BINS}"
            )
        rows[state] = {**rows.get(state, {}), parts[-1]: entry} if paired else entry
    return {state: _row(entry, world) for state, entry in rows.items()}


def _flattened(key: Any) -> Iterator[Any]:
    if isinstance(key, str) and len(key) < 10_000:
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError, TypeError):
            key = ast.literal_eval(re.sub(r"np\.\w+(?=\()", "", key))
    if isinstance(key, tuple | list):
        for part in key:
            yield from _flattened(part)
    else:
        yield key.item() if isinstance(key, np.generic) else key


def _state(parts: tuple[Any, ...], world: World) -> State | None:
    """The state that ``parts`` name, by its sensors or as a Discrete observation."""
    space, domains = world.env.observation_space, list(world.sensing.domains.values())
    if isinstance(space, spaces.Discrete) and len(parts) == 1:
        inside = is_number(parts[0]) and parts[0] in range(space.start, space.start + space.n)
        return world.state(int(parts[0])) if inside else None
    fitting = len(parts) == len(domains) and all(
        value in domain if isinstance(domain, tuple) else isinstance(value, int | float)
        for value, domain in zip(parts, domains, strict=True)
    )
    return parts if fitting else None


def _row(entry: Any, world: World) -> Row:
    """An action that a mapping leaves out is never the best, unless it leaves out all."""
    if not isinstance(entry, Mapping):
        if (row := _numbers(entry)).shape != (len(world.moves),):
            raise InputError(
                f"a row of the Q-table has {row.size} values for {len(world.moves)} actions"
            )
        return row.tolist()  # type: ignore[no-any-return]
    values = [-np.inf if entry else 0.0] * len(world.moves)
    for given, value in zip(entry, _numbers(list(entry.values())).tolist(), strict=True):
        action: Value = storable(given, "an action")
        spelt = isinstance(action, str) and action not in world.actions
        values[world.number(parse(str(action)) if spelt else action)] = value
    return values


def _check_coverage(lookup: Lookup, world: World, steps: int, *, quiet: bool) -> None:
    met: dict[State, Row | None] = {}

    def greedy(observation: Any, legal: tuple[int, ...]) -> int:
        row = met[world.state(observation)] = lookup(observation)
        return legal[0] if row is None else max(legal, key=row.__getitem__)

    for seed in range(_CHECKED_EPISODES):
        steps -= len(world.play(greedy, seed, min(world.max_steps, BRIEF_STEPS, steps))[0])
    if not met:
        return
    found = [row for row in met.values() if row is not None]
    decided = sum(max(row) > min(row) for row in found)
    where = f"of the {len(met):,} states that its policy meets in {world.name}"
    if 2 * len(found) < len(met) and not (quiet and found):
        raise InputError(f"the Q-table has only {len(found):,} {where}. {_BINS}")
    if len(world.moves) > 1 and not decided:
        raise InputError(f"the Q-table prefers no action in any {where}; was it trained?")
    if len(world.moves) > 1 and decided < len(met) and not quiet:
        message = f"the Q-table prefers no action in {len(met) - decided:,} {where}"
        warn(f"{message}; any counts as right there")
