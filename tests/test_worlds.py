"""The wrapped environment is believed, and not its core or its spec."""

import signal
from contextlib import suppress

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import StickyAction, TimeLimit, TransformAction, TransformReward

import qlearn
from qlearn.experiments import dynamics
from qlearn.experiments.judge import Judge
from qlearn.worlds import World, scenario


class Machine(gym.Env):
    """Pays 1 a step until its wear reaches 1,500. Servicing it pays nothing, and mends it."""

    observation_space, action_space = spaces.Discrete(16), spaces.Discrete(2)

    def __init__(self, lifetime=None, pay=1.0):
        self.lifetime, self.pay = lifetime, pay

    def reset(self, *, seed=None, options=None):
        self.wear = self.age = 0
        return 0, {}

    def step(self, action):
        self.age, self.wear = self.age + 1, 0 if action else self.wear + 1
        reward = 0 if action else self.pay if self.wear < 1500 else -3
        return min(self.wear // 100, 15), reward, False, self.age == self.lifetime, {}


@pytest.fixture
def idle(rules):
    return rules("true -> 0")


@pytest.fixture(autouse=True)
def short_walks(monkeypatch):
    monkeypatch.setattr(dynamics, "_MEASURING_STEPS", 60_000)


@pytest.mark.parametrize("env", [TimeLimit(Machine(), 3000), Machine(3000)])
def test_episodes_last_as_long_as_the_environment_says(env, idle):
    assert qlearn.evaluate(idle, env, 1).mean == 1499 - 3 * 1501
    result = qlearn.distil_report(lambda wear: int(wear >= 10), env, episodes=1, steps=40_000)
    assert (result.kept, len(result.kb)) == (True, 2)
    assert result.returns.mean > 2900


def test_a_cut_is_said_unless_it_was_asked_for(idle):
    with pytest.warns(qlearn.QlearnWarning, match="3 of the rules' 3 episodes were cut at 1,000"):
        assert qlearn.evaluate(idle, Machine(), 3).values == (1000,) * 3
    returns = qlearn.evaluate(idle, Machine(), 3, max_steps=20)
    assert (returns.mean, returns.cut) == (20, 3)


def test_a_reward_of_nan_is_named(idle):
    env = Machine(5, pay=float("nan"))
    for call in (lambda: qlearn.evaluate(idle, env), lambda: qlearn.distil(lambda _: 0, env)):
        with pytest.raises(qlearn.InputError, match="reward of nan"):
            call()


def test_every_step_is_counted():
    class Counting(gym.Wrapper):
        steps = 0

        def step(self, action):
            self.steps += 1
            return self.env.step(action)

    env = Counting(gym.make("CartPole-v1"))
    assert qlearn.learn(env, episodes=2, effort="quick").steps == env.steps > 5000


def test_names_and_masks_follow_rearranged_actions(river):
    env = TransformAction(scenario(2), lambda action: 3 - action, None)
    assert qlearn.learn(env).kb == river
    assert qlearn.evaluate(river, env, 1).mean == -8
    assert World(StickyAction(scenario(2), 0.25)).actions == World("scenario2").actions
    taxi = World(TransformAction(gym.make("Taxi-v4"), lambda action: (action + 1) % 6, None))
    legal = taxi.legal(None, {"action_mask": np.array([1, 0, 0, 0, 1, 0], np.int8)})
    assert {taxi.actions[action] for action in legal} == {"south", "pickup"}


def lake():
    return gym.make("FrozenLake-v1")


def uneven_starts():
    env = gym.make("CliffWalking-v1")
    env.unwrapped.initial_state_distrib[[36, 35]] = 0.25, 0.75
    return env


class NearTheGoal(gym.Wrapper):
    def reset(self, **options):
        self.env.reset(**options)
        self.unwrapped.s = 23
        return 23, {}


@pytest.mark.parametrize(
    ("make", "optimum"),
    [
        (lambda: TransformReward(lake(), lambda reward: 10 * reward), 7.442),
        (lambda: TransformAction(lake(), lambda action: 3 - action, None), 0.744),
        (lambda: TransformAction(lake(), lambda action: 3, None), 0),
        (lambda: TimeLimit(lake(), 5), 0),
        (lambda: TransformReward(scenario(2), lambda reward: max(reward, -1)), -6),
        (uneven_starts, -4),
        (lambda: NearTheGoal(gym.make("CliffWalking-v1")), -2),
    ],
)
def test_the_judge_finds_the_wrapped_worlds_optimum(make, optimum):
    judge = Judge(World(make()))
    assert judge.optimum == pytest.approx(optimum, rel=0.02 * judge.estimated, abs=0.001)


@pytest.mark.parametrize(
    "env", [gym.make("Taxi-v4", fickle_passenger=True), StickyAction(lake(), 0.5)]
)
def test_a_table_that_the_world_does_not_follow_is_not_used(env):
    assert Judge(World(env)).estimated


def test_a_map_is_compared_as_it_was_at_the_start(tmp_path):
    (path := tmp_path / "map.txt").write_text("S..G")

    def run(**options):
        rows = qlearn.compare(
            path, ["rules", "q"], runs=3, jobs=1, max_steps=5000, **options
        ).agents
        return [(row["steps"], row["final_return"]) for row in rows]

    assert run() == run(progress=lambda *_: path.write_text("G~~.....S"))


class Deaf(Machine):
    """Loses the interrupt that arrives in its third reset."""

    resets = 0

    def reset(self, **options):
        self.resets += 1
        if self.resets == 3:
            with suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
        return super().reset(**options)


@pytest.mark.parametrize("job", ["learn", "evaluate"])
def test_ctrl_c_gets_through_an_environment_that_swallows_it(job, idle):
    env, before = Deaf(lifetime=5), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            qlearn.learn(env, episodes=50) if job == "learn" else qlearn.evaluate(idle, env)
        assert env.resets == 3
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
