"""Models of Stable-Baselines3 and sb3-contrib."""

from __future__ import annotations

import json
import pickle
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..extras import needs
from ..files import read_bytes
from ..worlds.world import World

_RECURRENT = "a RecurrentPPO model acts on its memory, and rules see only the present observation"


def is_network(policy: Any) -> bool:
    return hasattr(getattr(policy, "policy", None), "obs_to_tensor")


def load_network(path: Path) -> Any:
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
    if not _same_space(normalize.observation_space, space):
        raise InputError(f"the statistics are of {normalize.observation_space}, not of the model's")
    return normalize.normalize_obs  # type: ignore[no-any-return]


def check_network(model: Any, world: World) -> None:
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
    """Q-values or, as VIPER uses, log-probabilities; None if the model has neither."""
    import torch

    network = model.policy
    heads: dict[str, Callable[[Any], Any]] = {
        "q_net": lambda tensor: network.q_net(tensor),
        "quantile_net": lambda tensor: network.quantile_net(tensor).mean(dim=1),
        "get_distribution": lambda tensor: network.get_distribution(tensor).distribution.logits,
    }
    head = next((own for name, own in heads.items() if hasattr(network, name)), None)
    if head is None or not isinstance(model.action_space, spaces.Discrete):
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
            return np.asarray(head(network.obs_to_tensor(scale(stacked))[0]).cpu(), float)

    return values
