"""Rules from trained policies."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import qlearn


class Thermostat(gym.Env):
    """Pays for action 6 below 20 degrees, and for action 5 above."""

    observation_space = spaces.Box(0, 40, (2,))
    action_space = spaces.Discrete(2, start=5)
    sensor_names = ("degrees", "noise")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.now = self.np_random.uniform(0, 40, 2).astype(np.float32)
        return self.now, {}

    def step(self, action):
        return self.now, float(action == heat(self.now)), True, False, {}


def heat(observation):
    return 5 + int(observation[0] < 20)


class Model:
    def predict(self, observation, deterministic=False):
        assert deterministic
        return np.array(heat(observation)), None


@pytest.mark.parametrize("teacher", [heat, Model()])
def test_a_threshold_is_found_in_the_sensors_units(teacher):
    kb = qlearn.distil(teacher, Thermostat())
    assert (len(kb), list(kb.rules[1].premise)) == (2, ["degrees"])
    assert [kb.act([degrees, 0]) for degrees in (19.5, 20.5)] == [6, 5]
    assert kb.about["return"] > 0.97 < kb.about["fidelity"]


def test_cartpole(tmp_path):
    result = qlearn.distil_report(
        lambda s: int(3 * s[2] + s[3] + 0.1 * s[1] > 0), "CartPole-v1", episodes=30
    )
    assert len(result.kb) <= 4
    assert result.returns.mean >= 475
    assert result.kb.sensors == ("position", "velocity", "angle", "angular_velocity")
    result.plot(tmp_path / "sizes.svg")
    assert "mean return" in (tmp_path / "sizes.svg").read_text()


def test_q_tables(cli, tmp_path):
    run = qlearn.learn("CliffWalking-v1")
    table = np.full((48, 4), -1e3)
    for (row, column), values in run.q.items():
        table[12 * row + column] = list(values.values())
    np.save(tmp_path / "q.npy", table)
    printed = json.loads(cli("distil", "q.npy", "CliffWalking-v1", "--json").out)
    assert (len(printed["rules"]), printed["rules_return"]["mean"]) == (3, -13)
    assert qlearn.distil(run, "CliffWalking-v1").about["return"] == -13


def test_falling_short_is_said():
    with pytest.warns(qlearn.QlearnWarning, match="up to 1 rules"):
        assert not qlearn.distil_report(heat, Thermostat(), max_rules=1).kept


@pytest.mark.parametrize(
    ("teacher", "env", "message"),
    [
        (heat, "Pendulum-v1", "continuous"),
        (42, "CartPole-v1", "callable"),
        (heat, "CartPole-v1", "unknown action 6"),
        (np.zeros((3, 3)), "Taxi-v4", "needs .500, 6."),
        ("absent.zip", "CartPole-v1", "absent.zip"),
    ],
)
def test_refusals(teacher, env, message):
    with pytest.raises(qlearn.InputError, match=message):
        qlearn.distil(teacher, env)
