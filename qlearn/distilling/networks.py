"""Fitting a network to a world.

A torch module or an ONNX file does not say how it wants an observation. So the usual forms are
tried on some from the environment, and the first that gives an action is kept.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..worlds.world import World
from .network_files import Arrays, Network, last_line, mapped
from .outputs import OutputReader

Ask = Callable[[Sequence[Any]], NDArray[np.float64]]
_Outputs = list[tuple[Any, ...]]
"""For each input, all the outputs of a network."""
_Call = Callable[[Network, Sequence[Any]], _Outputs]
_Encode = Callable[[Any], Arrays]

_FAR_OUT = np.logspace(0, 3, 64)
"""The sizes of random inputs, up to those that drive a tanh to its ends."""
_NEAR_END = 0.9
"""A network that stays below this even then is just faint, as an untrained one is."""


def fitted(
    network: Network, world: World, scale: Callable[[Any], Any], squashed: bool | None
) -> Ask:
    """``network`` as a function from observations to the rows of :mod:`outputs`."""
    probes = [scale(copy.deepcopy(world.reset(seed).observation)) for seed in range(2)]
    encode, call = _form(network, world, probes)
    if squashed is None and world.continuous:
        squashed = _is_squashed(network, world, call, encode(probes[0]))
    read = OutputReader(world, squashed).read

    def ask(observations: Sequence[Any]) -> NDArray[np.float64]:
        inputs = [encode(scale(observation)) for observation in observations]
        return np.array(list(map(read, call(network, inputs))))

    return ask


def _form(network: Network, world: World, probes: Sequence[Any]) -> tuple[_Encode, _Call]:
    read = OutputReader(world, squashed=False).read
    errors: list[Exception] = []
    for encode, call in itertools.product(
        _encodings(world.env.observation_space), (_together, _bare, _singly)
    ):
        try:
            inputs = list(map(encode, probes))
            rows = [read(call(network, [one])[0]) for one in inputs]
            # A network that is not made for batches may take one, and mix up its rows.
            if call is not _together or np.allclose(
                list(map(read, call(network, inputs))), rows, 1e-3, 1e-5
            ):
                return encode, call
        except Exception as error:  # it is the user's code
            errors.append(error)
    cause = next((error for error in errors if isinstance(error, InputError)), errors[0])
    raise InputError(
        f"the network does not fit {world.name}: {last_line(cause)}. If it needs its observations "
        "prepared, give a function that does so and calls it"
    ) from cause


def _far_out(like: Arrays) -> list[Arrays]:
    rng = np.random.default_rng(0)

    def drawn(array: NDArray[Any], size: float) -> NDArray[Any]:
        return rng.normal(0, size, array.shape) if array.dtype.kind == "f" else array

    return [mapped(lambda array, size=size: drawn(array, size), like) for size in _FAR_OUT]  # type: ignore[misc]


def _is_squashed(network: Network, world: World, call: _Call, probe: Arrays) -> bool:
    """Whether its actions are to be scaled from -1..1. A file does not say, so that is refused."""
    space: Any = world.env.action_space
    if not space.is_bounded() or ((space.low == -1).all() and (space.high == 1).all()):
        return False
    outputs = call(network, [probe])
    with suppress(Exception):  # it is the user's code, and may take nothing but observations
        outputs += call(network, _far_out(probe))
    answers = np.array(list(map(OutputReader(world).main_output, outputs)), float)
    reach = np.nan_to_num(np.abs(answers), nan=0).max()
    if reach > 1 + 1e-6:
        return False
    if network.squashed is not None:
        return network.squashed
    fitting = (space.low.ravel() <= answers) & (answers <= space.high.ravel())
    if reach < _NEAR_END and fitting.all():
        return False
    raise InputError(
        f"the network answers within -1..1 whatever it is given, but {world.name} takes actions in "
        f"{space}. Pass squashed=True (--squashed) to scale them, as an actor of SAC or TD3 needs, "
        "or squashed=False (--no-squashed) to take them as they are"
    )


def _encodings(space: spaces.Space[Any]) -> Iterator[_Encode]:
    """As it is; flat, with discrete parts one-hot; as indices; and one number as a vector."""
    if isinstance(space, spaces.Dict):
        keys = [name for name, part in space.items() if part.shape is not None]
        yield lambda observation: {name: np.asarray(observation[name], float) for name in keys}
    elif not isinstance(space, spaces.Discrete):
        yield lambda observation: np.asarray(observation, float)
    yield lambda observation: np.asarray(spaces.flatten(space, observation), float)
    if not isinstance(space, spaces.Box | spaces.Dict):
        yield lambda observation: np.asarray(observation, np.int64)
    if isinstance(space, spaces.Discrete):
        yield lambda observation: np.array([observation], float)


def _together(network: Network, inputs: Sequence[Any]) -> _Outputs:
    first = inputs[0]
    if isinstance(first, dict):
        outputs = network.run({name: np.array([one[name] for one in inputs]) for name in first})
    else:
        outputs = network.run(np.array(inputs))
    by_row = (output for output in outputs if output.shape[:1] == (len(inputs),))
    if len(rows := list(zip(*by_row, strict=True))) != len(inputs):
        raise ValueError("it does not give a row for each observation")
    return [tuple(map(np.asarray, row)) for row in rows]


def _bare(network: Network, inputs: Sequence[Any]) -> _Outputs:
    return list(map(network.run, inputs))


def _singly(network: Network, inputs: Sequence[Any]) -> _Outputs:
    """Each fills a batch, for the many exported files that take one size only."""
    if network.batch > 1:
        return [_together(network, [one] * network.batch)[0] for one in inputs]
    return [network.run(mapped(lambda array: array[None], one)) for one in inputs]
