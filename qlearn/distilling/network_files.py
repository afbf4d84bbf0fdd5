"""Torch modules and ONNX models, as functions from arrays to arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extras import needs
from .outputs import as_numpy

Arrays = NDArray[Any] | dict[str, NDArray[Any]]

_ONNX_TYPES = {"float": np.float32, "double": np.float64}


@dataclass(frozen=True)
class Network:
    run: Callable[[Arrays], tuple[Any, ...]]
    """From its input to its outputs."""
    batch: int = 1
    """The first dimension of its input, if it was exported with a fixed one."""
    squashed: bool | None = None
    """Whether a part of Stable-Baselines3 in it says that its actions lie in -1..1."""


def is_module(policy: Any) -> bool:
    return any(kind.__module__ == "torch.nn.modules.module" for kind in type(policy).__mro__)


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
            f"{path} was saved by neither torch.export.save nor torch.jit.save "
            f"({last_line(error)}). Weights alone do not say what the network is: load them, and "
            "pass the module"
        ) from None


def torch_network(module: Any) -> Network:
    import torch

    weights = next((p for p in module.parameters() if p.is_floating_point()), torch.zeros(0))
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
                found = module(mapped(tensor, given))
        finally:
            for part in training:
                part.training = True
        if isinstance(found, Mapping):
            found = tuple(found.values())
        several = found if isinstance(found, tuple | list) else [found]
        return tuple(np.asarray(as_numpy(output)) for output in several if output is not None)

    shape = ()
    if isinstance(module, torch.fx.GraphModule):
        inputs = module.graph.find_nodes(op="placeholder")
        shape = getattr(inputs[0].meta.get("val"), "shape", ()) if inputs else ()
    squashed = next((part.squash_output for part in parts if hasattr(part, "squash_output")), None)
    return Network(run, _fixed_batch(shape), squashed)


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
        raise InputError(f"{path} is no ONNX model: {last_line(error)}") from None


def is_session(policy: Any) -> bool:
    return hasattr(policy, "get_inputs") and hasattr(policy, "run")


def onnx_network(session: Any) -> Network:
    inputs = session.get_inputs()
    kinds = {node.name: node.type.removeprefix("tensor(")[:-1] for node in inputs}

    def run(given: Arrays) -> tuple[Any, ...]:
        if len(kinds) == 1 and not isinstance(given, dict):
            given = dict.fromkeys(kinds, given)
        if not isinstance(given, dict) or not given.keys() >= kinds.keys():
            raise ValueError(f"its inputs ({', '.join(kinds)}) are not the observation's keys")
        feed = {n: np.asarray(given[n], _ONNX_TYPES.get(kind, kind)) for n, kind in kinds.items()}
        return tuple(output for output in session.run(None, feed) if isinstance(output, np.ndarray))

    return Network(run, _fixed_batch(inputs[0].shape if inputs else ()))


def _fixed_batch(shape: Any) -> int:
    """A dimension that may vary is a name or a symbol."""
    return shape[0] if shape and type(shape[0]) is int else 1


def mapped(convert: Callable[[Any], Any], given: Arrays) -> Any:
    if isinstance(given, dict):
        return {name: convert(array) for name, array in given.items()}
    return convert(given)


def last_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[-1][:200].rstrip(".")
