"""Callables, models and Q-tables behind one face."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from qlearn_bridge import InputError

from ..files import read_text
from ..knowledge.values import storable
from ..knowledge_base import KnowledgeBase, load
from ..learning.run import Run
from ..worlds.rollouts import rule_chooser
from ..worlds.world import World
from .networks import action_values, check_network, is_network, load_network, observation_scaler
from .q_tables import table_lookup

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


def make_teacher(policy: Any, world: World, normalize: Any = None) -> Teacher:
    if isinstance(policy, str | Path):
        policy = _load(Path(policy))
    if is_network(policy):
        return _by_network(policy, world, normalize)
    if normalize:
        raise InputError("VecNormalize statistics serve only for a Stable-Baselines3 model")
    if isinstance(policy, Run):
        policy = policy.q
    if isinstance(policy, KnowledgeBase):
        choose = rule_chooser(policy, world)
        return _by_choice(lambda obs: world.actions[choose(obs, world.everything)], world)
    if isinstance(policy, Mapping | list | tuple) or hasattr(policy, "__array__"):
        return _by_table(policy, world)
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


def _by_table(table: Any, world: World) -> Teacher:
    """Where the table has no row, all actions tie."""
    lookup, tied = table_lookup(table, world), [0.0] * len(world.moves)

    def values(observations: Sequence[Any]) -> Values:
        return np.array([tied if row is None else row for row in map(lookup, observations)], float)

    return Teacher(values, True)


def _by_network(model: Any, world: World, normalize: Any) -> Teacher:
    check_network(model, world)
    scale = observation_scaler(model, normalize)
    if values := action_values(model, scale):
        return Teacher(values, True)
    return _by_choice(lambda obs: model.predict(scale(obs), deterministic=True)[0], world)


def _load(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return load_network(path)
    try:
        if suffix == ".npy":
            return np.load(path, allow_pickle=False)
        if suffix == ".json" and '"qlearn_format"' not in (text := read_text(path, 1 << 30)):
            return json.loads(text)
    except (OSError, ValueError, EOFError, RecursionError) as error:
        raise InputError(f"{path} is no Q-table: {error}") from None
    return load(path)
