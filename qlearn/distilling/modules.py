"""Torch modules and ONNX files.

Neither says how it wants an observation. So the usual forms are tried on one from the environment,
and the first that gives an action is kept.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extras import needs
from ..worlds.world import World
from .outputs import OutputReader, as_numpy

Arrays = NDArray[Any] | dict[str, NDArray[Any]]
Network = Callable[[Arrays], tuple[Any, ...]]
"""From its input to its outputs, as arrays."""
Ask = Callable[[Sequence[Any]], NDArray[np.float64]]

_ONNX_TYPES = {"float": np.float32, "double": np.float64}


def is_module(policy: Any) -> bool:
    return any(own.__module__ == "torch.nn.modules.module" for own in type(policy).__mro__)


def load_module(path: Path) -> Any:
    with needs("torch", "a torch module"):
        import torch
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        if path.suffix.lower() == ".pt2":
            return torch.export.load(path).module()
        return torch.jit.load(path, map_location="cpu")
    except Exception as error:  # torch has no error of its own for a wrong file
        raise InputError(
            f"{path} was saved by neither torch.export.save nor torch.jit.save ({_line(error)}). "
            "Weights alone do not say what the network is: load them, and pass the module"
        ) from None


def torch_network(module: Any) -> Network:
    import torch

    weights = next((own for own in module.parameters() if own.is_floating_point()), torch.zeros(0))
    parts = list(module.modules())

    def tensor(array: NDArray[Any]) -> Any:
        dtype = weights.dtype if array.dtype.kind == "f" else torch.long
        return torch.tensor(array, dtype=dtype, device=weights.device)

    def run(given: Arrays) -> tuple[Any, ...]:
        training = [part for part in parts if getattr(part, "training", False)]
        try:
            for part in training:  # or dropout would act, and batch norm would learn
                part.training = False
            with torch.no_grad():
                found = module(_mapped(tensor, given))
        finally:
            for part in training:
                part.training = True
        if isinstance(found, Mapping):
            found = tuple(found.values())
        several = found if isinstance(found, tuple | list) else [found]
        return tuple(np.asarray(as_numpy(own)) for own in several if own is not None)

    return run


def onnx_session(path: Path) -> Any:
    with needs("onnx", "an ONNX file"):
        import onnxruntime
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # one observation at a time is too little to share
    options.log_severity_level = 4  # the forms that do not fit are no news
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base
        raise InputError(f"{path} is no ONNX model: {_line(error)}") from None


def is_session(policy: Any) -> bool:
    return hasattr(policy, "get_inputs") and hasattr(policy, "run")


def onnx_network(session: Any) -> Network:
    kinds = {own.name: own.type.removeprefix("tensor(")[:-1] for own in session.get_inputs()}

    def run(given: Arrays) -> tuple[Any, ...]:
        if len(kinds) == 1 and not isinstance(given, dict):
            given = dict.fromkeys(kinds, given)
        if not isinstance(given, dict) or not given.keys() >= kinds.keys():
            raise ValueError(f"its inputs ({', '.join(kinds)}) are not the observation's keys")
        feed = {n: np.asarray(given[n], _ONNX_TYPES.get(kind, kind)) for n, kind in kinds.items()}
        return tuple(own for own in session.run(None, feed) if isinstance(own, np.ndarray))

    return run


def fitted(network: Network, world: World, scale: Callable[[Any], Any]) -> Ask:
    """``network`` as a function from observations to the rows of :mod:`outputs`."""
    read = OutputReader(world).read
    probes = [copy.deepcopy(world.reset(seed).observation) for seed in range(2)]
    errors: list[Exception] = []
    for encode, call in itertools.product(
        _encodings(world.env.observation_space), (_together, _bare, _singly)
    ):

        def ask(observations: Sequence[Any], encode: Any = encode, call: Any = call) -> Any:
            return np.array(
                list(map(read, call(network, [encode(scale(o)) for o in observations])))
            )

        try:
            rows = np.concatenate([ask([probe]) for probe in probes])
            # A network that is not made for batches may take one, and mix up its rows.
            if call is not _together or np.allclose(ask(probes), rows, 1e-3, 1e-5):
                return ask
        except Exception as error:  # it is the user's code
            errors.append(error)
    cause = next((own for own in errors if isinstance(own, InputError)), errors[0])
    raise InputError(
        f"the network does not fit {world.name}: {_line(cause)}. If it needs its observations "
        "prepared, give a function that does so and calls it"
    ) from cause


def _encodings(space: spaces.Space[Any]) -> Iterator[Callable[[Any], Arrays]]:
    """As it is; flat, with discrete parts one-hot; as indices; and one number as a vector."""
    if isinstance(space, spaces.Dict):
        keys = [name for name, own in space.items() if own.shape is not None]
        yield lambda observation: {name: np.asarray(observation[name], float) for name in keys}
    elif not isinstance(space, spaces.Discrete):
        yield lambda observation: np.asarray(observation, float)
    yield lambda observation: np.asarray(spaces.flatten(space, observation), float)
    if not isinstance(space, spaces.Box | spaces.Dict):
        yield lambda observation: np.asarray(observation, np.int64)
    if isinstance(space, spaces.Discrete):
        yield lambda observation: np.array([observation], float)


def _together(network: Network, inputs: Sequence[Any]) -> list[tuple[Any, ...]]:
    first = inputs[0]
    if isinstance(first, dict):
        outputs = network({name: np.array([own[name] for own in inputs]) for name in first})
    else:
        outputs = network(np.array(inputs))
    by_row = (own for own in outputs if own.shape[:1] == (len(inputs),))
    if len(rows := list(zip(*by_row, strict=True))) != len(inputs):
        raise ValueError("it does not give a row for each observation")
    return [tuple(map(np.asarray, row)) for row in rows]


def _bare(network: Network, inputs: Sequence[Any]) -> list[tuple[Any, ...]]:
    return list(map(network, inputs))


def _singly(network: Network, inputs: Sequence[Any]) -> list[tuple[Any, ...]]:
    """In batches of one, which is all that many exported files take."""
    return [network(_mapped(lambda array: array[None], own)) for own in inputs]


def _mapped(convert: Callable[[Any], Any], given: Arrays) -> Any:
    if isinstance(given, dict):
        return {name: convert(own) for name, own in given.items()}
    return convert(given)


def _line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[-1][:200].rstrip(".")
