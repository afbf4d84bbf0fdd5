"""Stable-Baselines3's models: stand-ins always, and real ones where the sb3 extra is installed."""

import json
import zipfile
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import qlearn
from qlearn.distilling import networks
from qlearn.distilling.teachers import make_teacher
from qlearn.worlds import World


def stand_in(env, statistics=None, **attributes):
    return SimpleNamespace(
        policy=SimpleNamespace(obs_to_tensor=None),
        observation_space=env.observation_space,
        action_space=env.action_space,
        get_vec_normalize_env=lambda: statistics,
        **attributes,
    )


def test_observations_are_scaled_as_in_training():
    env = gym.make("CartPole-v1")
    halving = SimpleNamespace(
        normalize_obs=lambda x: x / 2, observation_space=env.observation_space
    )
    assert networks.observation_scaler(stand_in(env, halving), None)(8) == 4
    loaded = stand_in(env, _last_original_obs=np.zeros(4))
    assert [networks.observation_scaler(loaded, own)(8) for own in (halving, False)] == [4, 8]
    with pytest.raises(qlearn.InputError, match=r"VecNormalize.*--normalize"):
        qlearn.distil(loaded, env)


def test_a_model_for_another_discrete_space_is_refused():
    with pytest.raises(qlearn.InputError, match=r"Discrete.16.*Discrete.64"):
        qlearn.distil(stand_in(gym.make("FrozenLake-v1")), "FrozenLake8x8-v1")


def test_a_recurrent_model_is_refused_by_name(tmp_path):
    settings = {"policy_class": {"__module__": "sb3_contrib.common.recurrent.policies"}}
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", json.dumps(settings))
    with pytest.raises(qlearn.InputError, match="RecurrentPPO"):
        qlearn.distil(tmp_path / "model.zip", "CartPole-v1")


@pytest.mark.parametrize("name", ["PPO", "A2C", "DQN", "MaskablePPO", "QRDQN", "TRPO", "ARS"])
def test_a_saved_model_acts_as_it_did(tmp_path, name):
    libraries = pytest.importorskip("stable_baselines3"), pytest.importorskip("sb3_contrib")
    algorithm = next(getattr(own, name) for own in libraries if hasattr(own, name))
    model, world = algorithm("MlpPolicy", "CartPole-v1", seed=0), World("CartPole-v1")
    model.save(tmp_path / "model.zip")
    teacher = make_teacher(tmp_path / "model.zip", world)
    for observation in np.random.default_rng(0).normal(size=(20, 4)).astype(np.float32):
        assert (
            teacher.choose(observation, (0, 1)) == model.predict(observation, deterministic=True)[0]
        )
