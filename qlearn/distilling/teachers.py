"""Callables, models and Q-tables behind one face."""

from __future__ import annotations

import inspect
import json
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError, KnowledgeBase, Span, load
from qlearn_bridge.values import storable

from ..extras import needs
from ..learning.run import QTable, Run
from ..worlds.rollouts import rule_chooser
from ..worlds.world import World

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Teacher:
    """``values`` gives a row per observation, highest for the actions that the teacher takes.

    If ``graded``, differences in a row say what a mistake costs.
    """

    values: Callable[[Sequence[Any]], Values]
    graded: bool

    def choose(self, observation: Any, legal: tuple[int, ...]) -> int:
        row = self.values([observation])[0].tolist()
        return max(legal, key=row.__getitem__)


def make_teacher(policy: Any, world: World) -> Teacher:
    if isinstance(policy, str | Path):
        policy = _load(Path(policy))
    if isinstance(policy, Run):
        policy = policy.q
    if isinstance(policy, KnowledgeBase):
        choose = rule_chooser(policy, world)
        return _by_choice(lambda obs: world.actions[choose(obs, world.everything)], world)
    if isinstance(policy, np.ndarray):
        return _by_array(policy, world)
    if isinstance(policy, Mapping):
        return _by_mapping(policy, world)
    if hasattr(getattr(policy, "policy", None), "obs_to_tensor"):
        return _by_network(policy, world)
    if hasattr(policy, "n_features_in_"):  # scikit-learn
        return _by_choice(lambda obs: policy.predict(np.reshape(obs, (1, -1)))[0], world)
    if hasattr(policy, "predict"):
        steady = "deterministic" in inspect.signature(policy.predict).parameters
        options = {"deterministic": True} if steady else {}
        return _by_choice(lambda obs: policy.predict(obs, **options), world)
    if callable(policy):
        return _by_choice(policy, world)
    raise InputError(
        f"a policy is a callable, a model with .predict or a Q-table, not {type(policy).__name__}"
    )


def _by_choice(act: Callable[[Any], Any], world: World) -> Teacher:
    single, one_hot = isinstance(world.env.action_space, spaces.Discrete), np.eye(len(world.moves))

    def number(action: Any) -> int:
        if isinstance(action, tuple) and (single or action[-1] is None):  # (action, hidden state)
            action = action[0]
        if not isinstance(action, int | str):
            parts = np.ravel(action).tolist()
            if single and len(parts) != 1:
                raise InputError(f"the policy must return one action, not {action!r}")
            action = storable(parts[0], "an action") if single else ",".join(map(str, parts))
        return world.number(int(action) if isinstance(action, bool) else action)

    return Teacher(lambda observations: one_hot[[number(act(o)) for o in observations]], False)


def _by_array(table: NDArray[Any], world: World) -> Teacher:
    """A row for each number of a Discrete observation, or an axis for each sensor."""
    space, count = world.env.observation_space, len(world.moves)
    if table.dtype.kind not in "iuf":
        raise InputError(f"a Q-table must hold numbers, not {table.dtype}")
    if isinstance(space, spaces.Discrete) and table.ndim == 2:
        axes: list[Any] = [range(int(space.start), int(space.start + space.n))]
        read: Callable[[Any], Sequence[Any]] = lambda observation: [int(observation)]  # noqa: E731
    else:
        domains, read = world.sensing.domains.values(), world.state
        axes = [
            range(int(d.low), int(d.high) + 1) if isinstance(d, Span) else d or () for d in domains
        ]
    if table.shape != (shape := (*map(len, axes), count)):
        raise InputError(f"the Q-table has shape {table.shape}, but {world.name} needs {shape}")

    def row(observation: Any) -> Any:
        return table[tuple(a.index(v) for a, v in zip(axes, read(observation), strict=True))]

    return _by_rows(row)


def _by_mapping(table: Mapping[Any, Any], world: World) -> Teacher:
    """From observations or states to rows, or to mappings by action. In others all actions tie."""

    def row(observation: Any) -> Any:
        state = world.state(observation)
        if isinstance(table, QTable):
            found = table.at(state)
        else:
            found = table.get(world.sensing.key(observation), table.get(state, {}))
        if not isinstance(found, Mapping):
            return found
        values = [-np.inf if found else 0.0] * len(world.moves)
        for action, value in found.items():
            values[world.number(action)] = value
        return values

    return _by_rows(row)


def _by_rows(row: Callable[[Any], Any]) -> Teacher:
    return Teacher(lambda observations: np.array(list(map(row, observations)), float), True)


def _by_network(model: Any, world: World) -> Teacher:
    """Stable-Baselines3: Q-values of DQN; log-probabilities of the others, as VIPER uses."""
    import torch

    env = world.env
    if (
        model.observation_space.shape != env.observation_space.shape
        or model.action_space != env.action_space
    ):
        raise InputError(
            f"the model was trained on {model.observation_space} and {model.action_space}, "
            f"which are not the spaces of {world.name}"
        )
    network = model.policy
    if not isinstance(env.action_space, spaces.Discrete) or not (
        hasattr(network, "q_net") or hasattr(network, "get_distribution")
    ):
        return _by_choice(lambda obs: model.predict(obs, deterministic=True)[0], world)
    network.set_training_mode(False)

    def values(observations: Sequence[Any]) -> Values:
        first = observations[0]
        stacked: Any = (
            {name: np.array([o[name] for o in observations]) for name in first}
            if isinstance(first, Mapping)
            else np.array(observations)
        )
        with torch.no_grad():
            tensor = network.obs_to_tensor(stacked)[0]
            if hasattr(network, "q_net"):
                return np.asarray(network.q_net(tensor).cpu(), float)
            return np.asarray(network.get_distribution(tensor).distribution.logits.cpu(), float)

    return Teacher(values, True)


def _load(path: Path) -> Any:
    if path.suffix.lower() not in (".zip", ".npy"):
        return load(path)
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False)
        with zipfile.ZipFile(path) as archive:
            settings = json.loads(archive.read("data"))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is no Q-table or Stable-Baselines3 model: {error}") from None
    with needs("sb3", "a Stable-Baselines3 model"):
        import stable_baselines3 as sb3
    marks = {"exploration_fraction": sb3.DQN, "clip_range": sb3.PPO, "gae_lambda": sb3.A2C}
    for mark, algorithm in marks.items():
        if mark in settings:
            return algorithm.load(path, device="cpu")
    raise InputError(f"{path} holds no DQN, PPO or A2C model; rules need discrete actions")
