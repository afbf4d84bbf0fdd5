"""Networks: ONNX files and stand-ins always, and torch's and Stable-Baselines3's if installed."""

import json
import zipfile
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import onnx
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


def test_a_model_with_a_replay_buffer_keeps_an_original_observation_in_any_case():
    env, raw = gym.make("MountainCar-v0"), np.float32([[-0.5, 0.01]])
    trained = {"buffer_size": 9, "_last_original_obs": raw}
    assert networks.observation_scaler(stand_in(env, _last_obs=raw, **trained), None)(8) == 8
    with pytest.raises(qlearn.InputError, match="VecNormalize"):
        networks.observation_scaler(stand_in(env, _last_obs=raw + 1, **trained), None)


def test_a_model_of_minigrid_s_image_acts_as_it_did():
    library = pytest.importorskip("stable_baselines3")
    from minigrid.wrappers import ImgObsWrapper

    env = ImgObsWrapper(gym.make("MiniGrid-Empty-Random-5x5-v0"))
    model = library.PPO("MlpPolicy", env, seed=0)
    teacher = make_teacher(model, World(env))
    for seen in (env.reset(seed=seed)[0] for seed in range(10)):
        assert teacher.choose(seen, range(7)) == model.predict(seen, deterministic=True)[0]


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
    if hasattr(model, "buffer_size"):
        model.learn(8)
    model.save(tmp_path / "model.zip")
    teacher = make_teacher(tmp_path / "model.zip", world)
    for observation in np.random.default_rng(0).normal(size=(20, 4)).astype(np.float32):
        assert (
            teacher.choose(observation, (0, 1)) == model.predict(observation, deterministic=True)[0]
        )


@pytest.mark.parametrize("name", ["SAC", "DDPG", "TQC", "PPO"])
def test_a_saved_model_with_continuous_actions(tmp_path, name):
    libraries = pytest.importorskip("stable_baselines3"), pytest.importorskip("sb3_contrib")
    algorithm = next(getattr(own, name) for own in libraries if hasattr(own, name))
    model = algorithm("MlpPolicy", "Pendulum-v1", seed=0)
    model.save(tmp_path / "model.zip")
    teacher = make_teacher(tmp_path / "model.zip", World("Pendulum-v1", levels=()))
    observation = np.array([0.6, 0.8, 1], np.float32)
    assert teacher.choose(observation, ()) == model.predict(observation, deterministic=True)[0]


SWING = np.array([[0, 0, 0], [-100, 0, 100]], np.float32)
"""From MountainCar's observation to logits."""


def linear_onnx(path, weights, batch):
    """Gives a value first, as some actor-critics do, and then the logits."""
    helper, real = onnx.helper, onnx.TensorProto.FLOAT
    matrices = {"value": weights[:, :1].copy(), "logits": weights}
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["seen", f"to_{name}"], [name]) for name in matrices],
        "policy",
        [helper.make_tensor_value_info("seen", real, [*batch, len(weights)])],
        [helper.make_tensor_value_info(name, real, None) for name in matrices],
        [onnx.numpy_helper.from_array(own, f"to_{name}") for name, own in matrices.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


@pytest.mark.parametrize("batch", [["any"], [1], []])
def test_an_onnx_file_with_any_kind_of_batch(tmp_path, batch):
    teacher = make_teacher(linear_onnx(tmp_path / "m.onnx", SWING, batch), World("MountainCar-v0"))
    observations = np.random.default_rng(0).normal(size=(5, 2))
    assert teacher.ask(observations) == pytest.approx(observations @ SWING, rel=1e-4)


def test_onnx_on_the_command_line_with_one_hot_states(cli, tmp_path):
    best = [0 if state == 36 else 2 if state % 12 == 11 else 1 for state in range(48)]
    linear_onnx(tmp_path / "cliff.onnx", np.eye(4, dtype=np.float32)[best], [1])
    assert "rules: -13;" in cli("distil", "cliff.onnx", "CliffWalking-v1", "--episodes", 2).out
    assert "does not fit CartPole" in cli("distil", "cliff.onnx", "CartPole-v1", status=2).err
    (tmp_path / "text.onnx").write_text("text")
    assert "no ONNX model" in cli("distil", "text.onnx", "CartPole-v1", status=2).err


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_torch_modules_and_their_files(tmp_path):
    torch = pytest.importorskip("torch")
    nn, world = torch.nn, World("MountainCar-v0")
    linear = nn.Linear(2, 3, bias=False)
    linear.weight.data = torch.tensor(SWING.T)
    torch.jit.save(torch.jit.script(linear), tmp_path / "m.pt")
    torch.export.save(torch.export.export(linear, (torch.zeros(1, 2),)), tmp_path / "m.pt2")
    noisy = nn.Sequential(linear, nn.Dropout(0.9))
    unbatched = nn.Sequential(linear, nn.Softmax(dim=0))
    observations = np.random.default_rng(0).normal(size=(20, 2)).astype(np.float32)
    for policy in (
        *(noisy, unbatched, tmp_path / "m.pt", tmp_path / "m.pt2"),
        lambda seen: linear(torch.tensor(seen)),
        lambda seen: torch.distributions.Categorical(logits=linear(torch.tensor(seen))),
    ):
        chosen = make_teacher(policy, world).ask(observations).argmax(axis=1)
        assert chosen.tolist() == (observations @ SWING).argmax(axis=1).tolist()
    assert noisy.training
    table = nn.Embedding(16, 4)
    rows = make_teacher(table, World("FrozenLake-v1")).ask([3, 5])
    assert rows.tolist() == table.weight[[3, 5]].tolist()
    torch.save(linear.state_dict(), tmp_path / "weights.pt")
    with pytest.raises(qlearn.InputError, match="pass the module"):
        make_teacher(tmp_path / "weights.pt", world)
