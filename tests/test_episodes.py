"""The loop that plays episodes."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

import qlearn
from qlearn.worlds import World


class Corridor(gym.Env):
    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(2, start=5)

    def __init__(self, pay=1):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {"action_mask": [0, 1]}

    def step(self, action):
        self.place += action - 5
        return self.place, self.pay, self.place == 3, False, {}


def test_steps_are_handed_out_one_by_one():
    world = World(Corridor())
    episode = world.reset(0)
    assert (episode.observation, episode.legal) == (0, (1,))
    steps = episode.steps(lambda _, legal: legal[-1], 10)
    assert (next(steps), world.played) == ((1, 1.0, 1, (0, 1), False, False), 1)
    assert list(steps)[-1] == (1, 1.0, 3, (), True, False)


def test_an_episode_stops_at_the_limit_at_a_truncation_or_when_asked():
    world = World(TimeLimit(Corridor(), 4))
    assert world.play(lambda *_: 0, 0, 3) == ([1] * 3, False)
    assert world.play(lambda *_: 0, 0, 9) == ([1] * 4, True)
    assert world.play(lambda place, _: None if place == 2 else 1, 0, 9) == ([1] * 2, False)


class NoSeed(Corridor):
    def reset(self):
        return 0


class NoInfo(Corridor):
    def reset(self, **options):
        return 0, 1


class FourValues(Corridor):
    def step(self, action):
        return 0, 0, False, {}


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (NoSeed(), "old Gym API: its reset takes no seed"),
        (NoInfo(), "old Gym API: its reset does not return"),
        (FourValues(), "old Gym API: its step returns four"),
        (TimeLimit(FourValues(), 5), "old Gym API: its step returns four"),
        (Corridor(np.array([1.0, 2.0])), "a vector of 2 rewards"),
        (Corridor(None), "no number: None"),
        (Corridor(-np.inf), "a reward of -inf"),
    ],
)
def test_a_fault_of_the_environment_is_named(env, message, rules):
    for job in (qlearn.evaluate, qlearn.distil):
        with pytest.raises(qlearn.InputError, match=message):
            job(rules("true -> 6"), env)


def test_a_reward_may_be_one_number_in_an_array(rules):
    assert qlearn.evaluate(rules("true -> 6"), Corridor([2.0]), 1).mean == 6


class Gauge(gym.Env):
    """Shows 0.7 and 0.5 as float32, and pays the action."""

    observation_space, action_space = spaces.Box(0, 1, (2,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return np.array([0.7, 0.5], np.float32), {}

    def step(self, action):
        return self.reset()[0], action, True, False, {}


@pytest.mark.parametrize("condition", ["s1 >= 0.7", "s1 + s2 >= 1.2"])
def test_a_float32_means_the_decimal_that_it_prints_as(condition, rules):
    kb = rules(f"{condition} -> 1\ntrue -> 0")
    assert qlearn.evaluate(kb, Gauge(), 1).mean == 1
    assert qlearn.verify(kb, Gauge(), never=condition, episodes=1).counterexample


def test_rules_that_name_a_float32_by_all_its_digits_still_hold(rules):
    kb = rules(f"s1={float(np.float32(0.7))} -> 1\ntrue -> 0")
    assert qlearn.evaluate(kb, Gauge(), 1).mean == 1
