"""Models of Stable-Baselines3 and sb3-contrib."""

from __future__ import annotations

import json
import pickle
import zipfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extras import needs
from ..files import read_bytes
from ..worlds.world import World
from .network_files import is_module
from .outputs import as_numpy

_RECURRENT = "a RecurrentPPO model acts on its memory, and rules see only the present observation"


def is_model(policy: Any) -> bool:
    """A module may hold a policy too, as the wrappers for exporting one do."""
    return not is_module(policy) and hasattr(getattr(policy, "policy", None), "obs_to_tensor")


def load_model(path: Path) -> Any:
    """The algorithm shows in the policy's module and in the settings that only it has."""
    try:
        with zipfile.ZipFile(path) as archive:
            settings = json.loads(archive.read("data"))
        home = settings["policy_class"]["__module__"]
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is no Stable-Baselines3 model: {error}") from None
    if "recurrent" in home or "_last_lstm_states" in settings:
        raise InputError(f"{path}: {_RECURRENT}")
    with needs("sb3", "a Stable-Baselines3 model"):
        import stable_baselines3 as library

        if "sb3_contrib" in home or "cg_max_steps" in settings:
            import sb3_contrib as library
    marks = {
        "MaskablePPO": "maskable" in home,
        "QRDQN": "qrdqn" in home,
        "ARS": "n_delta" in settings,
        "TRPO": "cg_max_steps" in settings,
        "TQC": "tqc" in home,
        "CrossQ": "crossq" in home,
        "SAC": ".sac." in home,
        "TD3": ".td3." in home,  # and DDPG
        "DQN": "exploration_fraction" in settings,
        "PPO": "clip_range" in settings,
        "A2C": "gae_lambda" in settings,
    }
    for name, found in marks.items():
        if found and hasattr(library, name):
            return getattr(library, name).load(path, device="cpu", force_reset=False)
    raise InputError(f"{path} holds a policy of {home}, which is none of {', '.join(marks)}")


def observation_scaler(model: Any, normalize: Any) -> Callable[[Any], Any]:
    """What ``model`` saw of an observation in training. ``normalize`` is as for ``distil``."""
    if normalize is None:
        normalize = model.get_vec_normalize_env()
    if normalize is None and _saw_scaled(model):
        raise InputError(
            "the model was trained under VecNormalize, whose statistics are saved apart. Give "
            "their file as normalize (--normalize vecnormalize.pkl), or False (--normalize none) "
            "if only rewards were normalised"
        )
    return scaler(normalize, model.observation_space)


def _saw_scaled(model: Any) -> bool:
    """Whether it shows that ``model`` was trained under ``VecNormalize``.

    Only then does an on-policy model keep an original observation. One with a replay buffer always
    does, so there it shows only if the last one that it saw cannot be the environment's own.
    """
    if getattr(model, "_last_original_obs", None) is None:
        return False
    if not hasattr(model, "buffer_size"):
        return True
    seen, space = model._last_obs, model.observation_space
    return seen is not None and isinstance(space, spaces.Box) and seen[0] not in space


def scaler(normalize: Any, space: spaces.Space[Any]) -> Callable[[Any], Any]:
    """What the ``VecNormalize`` or its file ``normalize`` makes of an observation of ``space``."""
    if isinstance(normalize, str | Path):
        try:
            normalize = pickle.loads(read_bytes(normalize, 1 << 26))
        except (pickle.UnpicklingError, EOFError, AttributeError, ImportError) as error:
            raise InputError(f"{normalize} holds no VecNormalize statistics: {error}") from None
    if normalize is None or normalize is False:
        return lambda observation: observation
    if not hasattr(normalize, "normalize_obs"):
        raise InputError(
            f"normalize must be a VecNormalize or its file, not {type(normalize).__name__}"
        )
    if _same_space(frame := normalize.observation_space, space):
        return normalize.normalize_obs  # type: ignore[no-any-return]
    if _is_stack(space, frame):
        return partial(_scaled_frames, normalize.normalize_obs, frame.shape)
    raise InputError(f"the statistics are of {frame}, not of the model's")


def _is_stack(stack: spaces.Space[Any], frame: spaces.Space[Any]) -> bool:
    """Whether ``stack`` is what ``VecFrameStack`` makes of ``frame``, along the last axis."""
    if not (isinstance(stack, spaces.Box) and isinstance(frame, spaces.Box) and frame.shape):
        return False
    return stack.shape[:-1] == frame.shape[:-1] and not stack.shape[-1] % frame.shape[-1]


def _scaled_frames(scale: Callable[[Any], Any], shape: tuple[int, ...], stack: Any) -> Any:
    """Each frame on its own. The zeros that stand for frames before the start stay zeros."""
    stack = np.asarray(stack)
    frames = np.split(stack, stack.shape[-1] // shape[-1], axis=-1)
    axes, scaled = tuple(range(-len(shape), 0)), []
    started: Any = False
    for frame in frames[:-1]:
        started = started | frame.any(axis=axes, keepdims=True)
        scaled.append(scale(frame) * started)
    return np.concatenate([*scaled, scale(frames[-1])], axis=-1)


def check_model(model: Any, world: World) -> None:
    env = world.env
    if hasattr(model.policy, "lstm_actor"):
        raise InputError(_RECURRENT)
    if not _same_space(model.observation_space, env.observation_space) or (
        model.action_space != env.action_space
    ):
        raise InputError(
            f"the model was trained on {model.observation_space} and {model.action_space}, but "
            f"{world.name} has {env.observation_space} and {env.action_space}"
        )


def _same_space(one: spaces.Space[Any], other: spaces.Space[Any]) -> bool:
    """A Box's bounds change between versions of an environment, and mean nothing to a model.

    Stable-Baselines3 moves the channels of an image, such as MiniGrid's, to the front by itself.
    """
    if isinstance(one, spaces.Dict) and isinstance(other, spaces.Dict):
        return one.keys() == other.keys() and all(_same_space(one[k], other[k]) for k in one.keys())  # noqa: SIM118
    if isinstance(one, spaces.Box) and isinstance(other, spaces.Box):
        image = other.dtype == np.uint8 and len(other.shape) == 3
        return one.shape == other.shape or (
            image and one.shape == other.shape[2:] + other.shape[:2]
        )
    return one == other


def action_values(
    model: Any, scale: Callable[[Any], Any]
) -> Callable[[Sequence[Any]], NDArray[np.float64]] | None:
    """Q-values or, as VIPER uses, log-probabilities; None if the model has neither.

    For an action of several parts, those of the parts are joined.
    """
    import torch

    network = model.policy
    heads: dict[str, Callable[[Any], Any]] = {
        "q_net": lambda tensor: network.q_net(tensor),
        "quantile_net": lambda tensor: network.quantile_net(tensor).mean(dim=1),
        "get_distribution": lambda tensor: _logits(network.get_distribution(tensor)),
    }
    head = next((call for name, call in heads.items() if hasattr(network, name)), None)
    if head is None or isinstance(model.action_space, spaces.Box):
        return None
    network.set_training_mode(False)

    def values(observations: Sequence[Any]) -> NDArray[np.float64]:
        first = observations[0]
        stacked = (
            {name: np.array([each[name] for each in observations]) for name in first}
            if isinstance(first, Mapping)
            else np.array(observations)
        )
        with torch.no_grad():
            return np.asarray(as_numpy(head(network.obs_to_tensor(scale(stacked))[0])))

    return values


def _logits(distribution: Any) -> NDArray[np.float64]:
    parts = getattr(distribution, "distributions", None) or distribution.distribution
    blocks = [
        as_numpy(getattr(part, "distribution", part))
        for part in (parts if isinstance(parts, list) else [parts])
    ]
    return np.hstack([block.reshape(len(block), -1) for block in blocks])
