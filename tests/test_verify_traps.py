"""Worlds in which the rules can fail, but so seldom that no sample shows it."""

import math
import os
import random
import secrets

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.wrappers import StickyAction, TimeLimit, TransformAction, TransformReward

import qlearn
from qlearn.verifying import tabled
from qlearn.worlds import scenario, transitions

RARE = 1e-9
LATE = 10**6


@pytest.fixture(autouse=True)
def short_walks(monkeypatch):
    monkeypatch.setattr(tabled, "CHECKING_STEPS", 300)
    monkeypatch.setattr(tabled, "_COVERING_STEPS", 600)
    monkeypatch.setattr(transitions, "RESETS", 2000)


class Line(gym.Env):
    """From 0 to the end at 3. State 4 is the pit."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(2)

    def __init__(self, falls=lambda _: False, starts_in_pit=lambda _: False):
        self.falls, self.starts_in_pit = falls, starts_in_pit
        self.episodes, self.steps, self.log = 0, 0, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episodes += 1
        self.place = 4 * self.starts_in_pit(self)
        return self.place, {}

    def step(self, action):
        self.steps += 1
        self.log.append(action)
        self.place = 4 if self.falls(self) else min(4, self.place + action)
        return self.place, -1.0, self.place >= 3, False, {}


def wears_out():
    uses = [0]

    def falls(_):
        uses[0] += 1
        return uses[0] > LATE

    return falls


class WearsOut(Line):
    uses = 0

    def step(self, action):
        WearsOut.uses += 1
        return (4, 0.0, True, False, {}) if self.uses > LATE else super().step(action)


class Seeded(Line):
    def reset(self, *, seed=None, options=None):
        super().reset()
        self.place = 4 * (seed is not None and seed % 7 == 3)
        return self.place, {}


SELDOM = {
    "np_random": lambda env: env.np_random.random() < RARE,
    "random": lambda _: random.random() < RARE,
    "np.random": lambda _: np.random.rand() < RARE,
    "a new generator": lambda _: np.random.default_rng().random() < RARE,
    "a new Random": lambda _: random.Random().random() < RARE,
    "secrets": lambda _: secrets.randbelow(10**9) == 0,
    "urandom": lambda _: os.urandom(4) == b"fall",
    "episodes": lambda env: env.episodes > LATE,
    "steps": lambda env: env.steps > LATE,
    "too many to try": lambda env: env.np_random.integers(10**18) == 7,
    "a log": lambda env: len(env.log) > LATE,
}


def check(report):
    assert report.holds is not True, report
    assert "proved" not in str(report)


@pytest.mark.parametrize("when", ["falls", "starts_in_pit"])
@pytest.mark.parametrize("cause", SELDOM)
def test_rare_causes(cause, when, rules):
    check(qlearn.verify(rules("true -> 1"), Line(**{when: SELDOM[cause]}), "state=4", episodes=5))


@pytest.mark.parametrize("env", [Line(wears_out()), WearsOut(), Seeded()])
def test_causes_outside_the_attributes(env, rules):
    check(qlearn.verify(rules("true -> 1"), env, "state=4", episodes=5))


@pytest.mark.parametrize(
    ("draw", "odds"),
    [
        (lambda rng: rng.choice([False, True], p=[1 - RARE, RARE]), RARE),
        (lambda rng: rng.integers(1, 5, size=2, endpoint=True).sum() == 10, 1 / 25),
        (lambda rng: rng.choice([(0, 1), (2, 3), (4, 5)])[1] == rng.integers(4), 1 / 6),
    ],
)
def test_each_start_is_tried(draw, odds, rules):
    env = Line(starts_in_pit=lambda env: draw(env.np_random))
    report = qlearn.verify(rules("true -> 1"), env, "state=4")
    assert report.exact and report.forbidden_probability == pytest.approx(odds, rel=1e-6, abs=0)


def test_counters_that_nothing_reads_do_no_harm(rules):
    assert qlearn.verify(rules("true -> 1"), env := Line(), "state=4").longest == 3
    assert qlearn.verify(rules("true -> 0"), env).counterexample.kind == "loop"
    assert type(env.steps) is int and type(env.log) is list


LAKE = ["SFFG", "HHHH"]
HOLE = "row=1"


def lake(kind=FrozenLakeEnv):
    return kind(desc=LAKE, is_slippery=False)


class Gust(gym.Wrapper):
    def step(self, action):
        return self.env.step(1 if self.np_random.random() < RARE else action)


class Dropped(gym.Wrapper):
    def reset(self, **options):
        observation, info = self.env.reset(**options)
        return 4 if self.np_random.random() < RARE else observation, info


class GustyLake(FrozenLakeEnv):
    def step(self, action):
        return super().step(1 if self.np_random.random() < RARE else action)


class DroppingLake(FrozenLakeEnv):
    def reset(self, **options):
        observation, info = super().reset(**options)
        return 4 if self.np_random.random() < RARE else observation, info


def patched_lake():
    env = lake()
    env.step = lambda action: FrozenLakeEnv.step(env, 1 if random.random() < RARE else action)
    return env


@pytest.mark.parametrize(
    "env",
    [
        Gust(lake()),
        Dropped(lake()),
        TransformAction(lake(), lambda action: 1 if random.random() < RARE else action, None),
        lake(GustyLake),
        lake(DroppingLake),
        patched_lake(),
    ],
)
def test_a_table_does_not_speak_for_code_that_was_added(env, rules):
    check(qlearn.verify(rules("true -> right"), env, HOLE, episodes=5))


def test_options_that_are_seldom_felt(river, rules):
    check(qlearn.verify(river, StickyAction(scenario(2), RARE), "y=2", episodes=5))
    taxi = gym.make("Taxi-v4", fickle_passenger=True, fickle_probability=RARE)
    check(qlearn.verify(rules("true -> north"), taxi, must_end=False, masks=False, episodes=2))


class Thaw(gym.Wrapper):
    """Whoever is still on the ice after 60 steps is sent down."""

    def reset(self, **options):
        self.time = 0
        return self.env.reset(**options)

    def step(self, action):
        self.time += 1
        return self.env.step(1 if self.time > 60 else action)


def test_a_counter_above_a_table_with_chance(rules):
    """Going up slips to the right in one step of three, and never down."""
    env = Thaw(FrozenLakeEnv(desc=["SG", "HH"]))
    report = qlearn.verify(rules("true -> up"), env, HOLE, max_steps=62)
    assert (report.holds, report.exact, len(report.trace)) == (False, True, 62)
    assert report.forbidden_probability == pytest.approx((2 / 3) ** 60 * (1 / 3 + 1 / 9))


class Coin(gym.Env):
    """It states its own table, and draws from it in its own way."""

    observation_space, action_space, starts = spaces.Discrete(3), spaces.Discrete(2), (0,)

    def __init__(self):
        self.P = {0: [[(0.5, 0, -1.0, False), (0.5, 1, -1.0, True)]] * 2}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return *self.P[0][action][self.np_random.random() < 0.5][1:], False, {}


class TiringCoin(gym.Env):
    observation_space, action_space, starts = Coin.observation_space, Coin.action_space, (0,)
    __init__ = Coin.__init__

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tosses = 0
        return 0, {}

    def step(self, action):
        self.tosses += 1
        return (2, 0.0, True, False, {}) if self.tosses > 60 else Coin.step(self, action)


class Lost(gym.Wrapper):
    def step(self, action):
        return (2, 0.0, True, False, {}) if random.random() < RARE else self.env.step(action)


def test_a_table_of_its_own(rules):
    kb = rules("true -> 1")
    assert qlearn.verify(kb, Coin(), "state=2").expected_return == pytest.approx(-2)
    doubled = qlearn.verify(kb, TransformReward(Coin(), lambda paid: 2 * paid), "state=2")
    assert doubled.holds and doubled.expected_return == pytest.approx(-4)
    for env in (TiringCoin(), Lost(Coin())):
        check(qlearn.verify(kb, env, "state=2", episodes=5))


class Crumbling(gym.Env):
    """A large map that steps change in place: the second visit to a cell breaks it."""

    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(2)

    def __init__(self, floor):
        self.P = floor

    def reset(self, **_):
        self.place, self.P[0], self.P[1], self.P[2] = 0, 0, 0, 0
        return 0, {}

    def step(self, action):
        self.place = (self.place + 1 + action) % 3
        self.P[self.place] += 1
        broken = self.P[self.place] > 1
        return 3 if broken else self.place, 0.0, broken, False, {}


@pytest.mark.parametrize("floor", [[0] * 5000, np.zeros(5000), dict.fromkeys(range(5000), 0)])
def test_a_map_that_is_changed_in_place(floor, rules):
    report = qlearn.verify(rules("true -> 0\ntrue -> 1"), Crumbling(floor), "state=3")
    assert (report.holds, report.exact, len(report.trace)) == (False, True, 4)


def test_our_own_cut_of_a_sample_refutes_nothing(rules):
    env, kb = Line(SELDOM["random"]), rules("true -> 0")
    assert qlearn.verify(kb, TimeLimit(env, 9), episodes=1, max_steps=math.inf).holds is None
    assert qlearn.verify(kb, TimeLimit(env, 9), episodes=1).counterexample.kind == "timeout"


def test_continuous_actions(rules):
    report = qlearn.verify(rules("true -> 0.5"), "Pendulum-v1", "cos < 0", episodes=2)
    assert report.counterexample.kind == "forbidden"
