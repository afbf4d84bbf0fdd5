"""Networks: ONNX files and stand-ins always, and torch's and Stable-Baselines3's if installed."""

import json
import zipfile
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import onnx
import pytest
from gymnasium.wrappers import RescaleAction
from test_distil import small_samples  # noqa: F401

import qlearn
from qlearn.distilling import sb3
from qlearn.distilling.outputs import OutputReader
from qlearn.distilling.teachers import make_teacher
from qlearn.worlds import World
from qlearn.worlds.actions import part_sizes
from qlearn.worlds.rollouts import fresh_seeds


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
    assert sb3.observation_scaler(stand_in(env, halving), None)(8) == 4
    loaded = stand_in(env, _last_original_obs=np.zeros(4))
    assert [sb3.observation_scaler(loaded, own)(8) for own in (halving, False)] == [4, 8]
    with pytest.raises(qlearn.InputError, match=r"VecNormalize.*--normalize"):
        qlearn.distil(loaded, env)


def test_a_model_with_a_replay_buffer_keeps_an_original_observation_in_any_case():
    env, raw = gym.make("MountainCar-v0"), np.float32([[-0.5, 0.01]])
    trained = {"buffer_size": 9, "_last_original_obs": raw}
    assert sb3.observation_scaler(stand_in(env, _last_obs=raw, **trained), None)(8) == 8
    with pytest.raises(qlearn.InputError, match="VecNormalize"):
        sb3.observation_scaler(stand_in(env, _last_obs=raw + 1, **trained), None)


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


@pytest.mark.parametrize("batch", [["any"], [1], [], [2], [8]])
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


def onnx_chain(path, weights, *operators):
    """A matrix, and then each of ``operators``."""
    helper, real = onnx.helper, onnx.TensorProto.FLOAT
    nodes = [helper.make_node("MatMul", ["seen", "weights"], ["0"])]
    nodes += [helper.make_node(name, [f"{i}"], [f"{i + 1}"]) for i, name in enumerate(operators)]
    graph = helper.make_graph(
        nodes,
        "actor",
        [helper.make_tensor_value_info("seen", real, [1, len(weights)])],
        [helper.make_tensor_value_info(f"{len(operators)}", real, None)],
        [onnx.numpy_helper.from_array(np.float32(weights), "weights")],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


UPRIGHT = np.float32([0.6, 0.8, 1])


def test_an_actor_that_answers_in_the_unit_range_is_scaled_or_refused(tmp_path, cli):
    world, weights = World("Pendulum-v1", levels=()), [[0], [0], [0.5]]
    actor = onnx_chain(tmp_path / "actor.onnx", weights, "Tanh")
    assert "--squashed" in cli("distil", "actor.onnx", "Pendulum-v1", status=2).err
    for squashed, factor in ((True, 2), (False, 1)):
        teacher = make_teacher(actor, world, squashed=squashed)
        assert teacher.choose(UPRIGHT, ()) == pytest.approx([factor * np.tanh(0.5)])
    unbounded = onnx_chain(tmp_path / "mean.onnx", weights)
    assert make_teacher(unbounded, world).choose(UPRIGHT, ()) == [0.5]
    with pytest.raises(qlearn.InputError, match="continuous actions with bounds"):
        qlearn.distil(lambda _: 0, "CartPole-v1", squashed=True)


def test_a_function_that_may_answer_in_the_unit_range_is_not_clipped_in_silence():
    world = World(RescaleAction(gym.make("Pendulum-v1"), 0, 4), levels=())
    with pytest.warns(qlearn.QlearnWarning, match="clipped"):
        assert make_teacher(lambda _: -0.5, world).choose(UPRIGHT, ()) == [0]
    assert make_teacher(lambda _: -0.5, world, squashed=True).choose(UPRIGHT, ()) == [1]


def test_a_teacher_that_answers_in_two_ways_is_refused(tmp_path):
    rng = np.random.default_rng(0)

    def exploring(seen):
        return 1 if rng.random() < 0.05 else 2 * int(seen[1] > 0)

    for teacher in (exploring, onnx_chain(tmp_path / "noisy.onnx", SWING, "RandomNormalLike")):
        with pytest.raises(qlearn.InputError, match=r"two ways.*dropout.*stochastic=True"):
            qlearn.distil(teacher, "MountainCar-v0")
    kb = qlearn.distil(exploring, "MountainCar-v0", stochastic=True, steps=8000, target=-190)
    assert len(kb) == 2


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.filterwarnings("ignore:.*(Trace|nondeterministic)")
def test_files_with_dropout_on_or_a_fixed_batch(tmp_path):
    torch = pytest.importorskip("torch")
    net = torch.nn.Sequential(torch.nn.Linear(2, 9), torch.nn.Dropout(0.1), torch.nn.Linear(9, 3))
    example = torch.zeros(4, 2)
    torch.jit.save(torch.jit.trace(net, example, check_trace=False), tmp_path / "on.pt")
    torch.export.save(torch.export.export(net, (example,)), tmp_path / "on.pt2")
    for name in ("on.pt", "on.pt2"):
        with pytest.raises(qlearn.InputError, match="dropout"):
            qlearn.distil(tmp_path / name, "MountainCar-v0")
    torch.export.save(torch.export.export(net.eval(), (example,)), tmp_path / "off.pt2")
    row = make_teacher(tmp_path / "off.pt2", World("MountainCar-v0")).answer(np.zeros(2), ())
    assert row == pytest.approx(net(example)[0].tolist())


def test_a_bernoulli_has_two_scores_for_each_bit():
    torch = pytest.importorskip("torch")
    env, kinds = gym.make("CartPole-v1"), torch.distributions
    assert OutputReader(World(env)).read(kinds.Bernoulli(torch.tensor([0.7]))).argmax() == 1
    env.action_space = gym.spaces.MultiBinary(3)
    world, bits = World(env), kinds.Bernoulli(torch.tensor([0.7, 0.4, 0.9]))
    for output in (bits, kinds.Independent(bits, 1)):
        assert world.actions[OutputReader(world).read(output).argmax()] == "1,0,1"


@pytest.mark.parametrize(
    ("name", "env"),
    [("SAC", "Pendulum-v1"), ("TD3", "Pendulum-v1"), ("PPO", "Pendulum-v1"), ("PPO", "Taxi-v4")],
)
def test_the_wrappers_of_the_export_guide(name, env):
    library, torch = pytest.importorskip("stable_baselines3"), pytest.importorskip("torch")
    model = getattr(library, name)("MlpPolicy", env, seed=0)

    class Exportable(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.policy = model.policy if name == "PPO" else model.policy.actor

        def forward(self, seen):
            return self.policy(seen) if name == "TD3" else self.policy(seen, deterministic=True)

    world = World(env, levels=())
    teacher = make_teacher(Exportable(), world)
    for start in map(world.reset, range(5)):
        expected = model.predict(start.observation, deterministic=True)[0]
        chosen = teacher.choose(start.observation, world.everything)
        assert chosen == pytest.approx(expected, abs=1e-6)


def test_stacked_frames_are_scaled_one_by_one():
    frame, stack = gym.spaces.Box(0, 9, (2,)), gym.spaces.Box(0, 9, (6,))
    shifting = SimpleNamespace(normalize_obs=lambda x: x - [1, 2], observation_space=frame)
    scaled = sb3.scaler(shifting, stack)([[0, 0, 5, 5, 0, 0], [3, 3, 0, 0, 4, 4]])
    assert scaled.tolist() == [[0, 0, 4, 3, -1, -2], [2, 1, -1, -2, 3, 2]]


@pytest.mark.filterwarnings("ignore::qlearn_bridge.QlearnWarning")
def test_a_frame_stack_around_vec_normalize():
    library = pytest.importorskip("stable_baselines3")
    vec_env = library.common.vec_env
    normalized = vec_env.VecNormalize(vec_env.DummyVecEnv([lambda: gym.make("CartPole-v1")]))
    env = vec_env.VecFrameStack(normalized, 3)
    model = library.A2C("MlpPolicy", env, seed=0).learn(200)
    count = normalized.obs_rms.count
    result = qlearn.distil_report(model, env, steps=3000, episodes=3, max_rules=2)
    assert (normalized.obs_rms.count, normalized.training) == (count, True)
    normalized.training = False
    for seed, expected in zip(fresh_seeds(0, 3), result.teacher_returns.values, strict=True):
        env.seed(seed)
        seen, ended, steps = env.reset(), [False], 0
        while not ended[0]:
            seen, _, ended, _ = env.step(model.predict(seen, deterministic=True)[0])
            steps += 1
        assert steps == expected


@pytest.mark.parametrize("space", [gym.spaces.MultiDiscrete([3, 2]), gym.spaces.MultiBinary(3)])
def test_models_whose_actions_have_parts(space):
    library, contrib = pytest.importorskip("stable_baselines3"), pytest.importorskip("sb3_contrib")
    env = gym.make("CartPole-v1")
    env.action_space = space
    world, rng = World(env), np.random.default_rng(0)
    mask = np.array([0, 1, 1, 1, 1, 0][: sum(part_sizes(space))], bool)
    for algorithm, masks in ((library.PPO, {}), (contrib.MaskablePPO, {"action_masks": mask})):
        model = algorithm("MlpPolicy", env, seed=0)
        teacher = make_teacher(model, world)
        legal = world.legal(None, {"action_mask": masks.get("action_masks")})
        for seen in rng.normal(size=(10, 4)).astype(np.float32):
            expected = model.predict(seen, deterministic=True, **masks)[0]
            assert world.moves[teacher.choose(seen, legal)].tolist() == expected.tolist()
