"""Worlds that invite a false "holds". In most, the rules fail so seldom that no sample shows it."""

import abc
import math
import random
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.wrappers import StickyAction, TimeLimit, TransformAction, TransformReward

import qlearn
from qlearn.verifying import search
from qlearn.worlds import GridWorld, checking, copies, scenario

RARE = 1e-9
PIT, HOLE = "state=4", "row=1"


@pytest.fixture(autouse=True)
def short_play(monkeypatch):
    monkeypatch.setattr(checking, "CHECKING_STEPS", 300)
    monkeypatch.setattr(search, "MAX_STEPS", 2000)


@pytest.fixture
def onward(rules):
    return rules("true -> 1")


def headline(report):
    return str(report).partition("\n")[0]


def check_unknown(report, cause):
    assert (report.holds, report.exact, report.model) == (None, False, None)
    assert headline(report).startswith("unknown: ") and cause in report.doubt


class Line(gym.Env):
    """From 0 to the end at 3. State 4 is the pit."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(2)

    def __init__(self, falls=lambda _: False, start=lambda env, seed: 0):
        self.falls, self.start = falls, start

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.start(self, seed)
        return self.place, {}

    def step(self, action):
        self.place = 4 if self.falls(self) else min(4, self.place + action)
        return self.place, -1.0, self.place >= 3, False, {}


def tabled(starts=(0,), row=None, **options):
    """``row`` takes the place of the outcomes of going on from 1."""
    env = Line(**options)
    env.P = [[[(1.0, s + a, -1.0, s + a == 3)] for a in (0, 1)] for s in range(3)]
    env.P[1][1] = row or env.P[1][1]
    if starts:
        env.starts = starts
    return env


def lake(kind=FrozenLakeEnv):
    return kind(desc=["SFFG", "HHHH"], is_slippery=False)


# Without a stated model


def test_a_search_gives_a_bound_and_no_truth_value(onward):
    report = qlearn.verify(onward, Line(), PIT, episodes=20)
    check_unknown(report, "deterministic=True")
    assert report.failure_bound == pytest.approx(1 - 0.05 ** (1 / 20))
    assert headline(report).endswith("at most 0.140") and "about" not in str(report)
    with pytest.raises(qlearn.UndecidedError, match="neither true nor false"):
        bool(report)


def test_the_bound_is_clopper_and_pearsons():
    assert search.upper_bound(1, 10) == pytest.approx(0.39416, abs=1e-5)
    assert search.upper_bound(10, 10) == 1


def test_an_episode_that_we_give_up_refutes_nothing_and_reassures_nobody(rules):
    env, kb = TimeLimit(Line(), 9), rules("true -> 0")
    report = qlearn.verify(kb, env, episodes=1, max_steps=math.inf)
    assert (report.holds, report.failure_bound) == (None, 1)
    assert qlearn.verify(kb, env, episodes=1).counterexample.kind == "timeout"


def test_a_search_tries_other_choices_in_a_tie(rules):
    report = qlearn.verify(rules("true -> 1\nstate=1 -> 1\nstate=1 -> 0"), TimeLimit(Line(), 9))
    assert report.counterexample.kind == "timeout"
    assert qlearn.verify(rules("state=0 -> 1"), Line()).counterexample.kind == "stuck"


def test_continuous_actions(rules):
    report = qlearn.verify(rules("true -> 0.5"), "Pendulum-v1", "cos < 0", episodes=2)
    assert report.counterexample.kind == "forbidden"


# What a table speaks for


class Gust(gym.Wrapper):
    def step(self, action):
        return self.env.step(1 if self.np_random.random() < RARE else action)


class GustyLake(FrozenLakeEnv):
    def step(self, action):
        return super().step(1 if self.np_random.random() < RARE else action)


class DroppingLake(FrozenLakeEnv):
    def reset(self, **options):
        observation, info = super().reset(**options)
        return 4 if self.np_random.random() < RARE else observation, info


class GustyLimit(TimeLimit):
    step = Gust.step


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (Gust(lake()), "wrapper Gust"),
        (TimeLimit(Gust(lake()), 9), "wrapper Gust"),
        (GustyLimit(lake(), 9), "wrapper GustyLimit"),
        (StickyAction(lake(), RARE), "wrapper StickyAction"),
        (TransformAction(lake(), lambda action: action, None), "wrapper TransformAction"),
        (lake(GustyLake), "overrides the step"),
        (lake(DroppingLake), "overrides the reset"),
    ],
)
def test_a_table_does_not_speak_for_code_that_was_added(env, cause, rules):
    check_unknown(qlearn.verify(rules("true -> right"), env, HOLE, episodes=5), cause)


@pytest.mark.parametrize("depth", range(4))
def test_a_table_does_not_speak_for_a_method_that_was_replaced(depth, rules):
    def replaced(name, change):
        env = layer = gym.make("FrozenLake-v1", desc=["SFFG", "HHHH"], is_slippery=False)
        for _ in range(depth):
            layer = layer.env
        setattr(layer, name, change(getattr(layer, name)))
        return qlearn.verify(rules("true -> right"), env, HOLE, episodes=20)

    rng = random.Random(0)
    check_unknown(replaced("step", lambda step: step), "step has been replaced")
    check_unknown(replaced("reset", lambda reset: reset), "reset has been replaced")
    falling = replaced("step", lambda step: lambda action: step(rng.choice([1, *[action] * 4])))
    assert falling.counterexample.kind == "forbidden"


def test_a_patched_class_is_caught_by_play(rules, monkeypatch):
    step = FrozenLakeEnv.step
    monkeypatch.setattr(FrozenLakeEnv, "step", lambda env, a: step(env, 1 if env.s == 2 else a))
    assert qlearn.verify(rules("true -> right"), lake(), HOLE, episodes=2).holds is False


@pytest.mark.parametrize("kind", [FrozenLakeEnv, gym.wrappers.TimeLimit])
def test_a_table_does_not_speak_for_a_patched_class(rules, monkeypatch, kind):
    step, rng = kind.step, random.Random(0)
    monkeypatch.setattr(kind, "step", lambda env, a: step(env, 1 if rng.random() < RARE else a))
    env = gym.make("FrozenLake-v1", desc=["SFFG", "HHHH"], is_slippery=False)
    report = qlearn.verify(rules("true -> right"), env, HOLE, episodes=2)
    check_unknown(report, "step has been replaced")


def test_an_option_that_the_table_omits(rules):
    taxi = gym.make("Taxi-v4", fickle_passenger=True, fickle_probability=RARE)
    report = qlearn.verify(rules("true -> north"), taxi, must_end=False, max_steps=9, masks=False)
    check_unknown(report, "fickle")


def test_the_first_line_names_the_model(onward, rules):
    class Smaller(GridWorld):
        def __init__(self):
            super().__init__(["S.G"])

    east, falls = rules("true -> east"), lambda env: env.np_random.random() < RARE
    for report, model in [
        (qlearn.verify(east, "scenario1"), "qlearn's table of scenario1"),
        (qlearn.verify(rules("true -> right"), lake()), "Gymnasium's table of FrozenLakeEnv"),
        (qlearn.verify(east, Smaller()), "the table P and the starts that Smaller states"),
        (qlearn.verify(onward, tabled(falls=falls), PIT), "Line states, not for its code"),
        (qlearn.verify(onward, Line(), PIT, deterministic=True), "on your word"),
    ]:
        assert report and headline(report).startswith("holds: ") and model in headline(report)
    assert "table P" in headline(qlearn.verify(onward, tabled(), "state=2"))


def test_an_abstract_step_is_not_overridden(onward):
    class Template(gym.Env):
        @abc.abstractmethod
        def step(self, action): ...

    class Filled(Line, Template):
        P, starts = tabled().P, (0,)

    assert qlearn.verify(onward, Filled(), PIT)


def test_too_many_starts_are_refused_unread(onward):
    with pytest.raises(qlearn.LimitError, match="500,000 states"):
        qlearn.verify(onward, tabled(range(10**12)))


def test_a_table_without_its_starts(onward):
    def start(_, seed):
        return 4 * (np.random.default_rng(seed or 0).integers(10**6) == 0)

    check_unknown(qlearn.verify(onward, tabled(None, start=start), PIT, episodes=5), "its starts")
    for odds in ([0.999, 0, 0, 0, 0], [1.5, 0, 0, 0, -0.5], [math.nan] * 5):
        env = tabled(None)
        env.initial_state_distrib = odds
        check_unknown(qlearn.verify(onward, env, PIT, episodes=5), "its starts")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([(1 - RARE, 2, -1.0, False)], "add up"),
        ([(1.0, 2, -1.0, False), (0.5, 2, -1.0, False)], "add up"),
        ([(1.5, 2, -1.0, False), (-0.5, 1, -1.0, False)], "negative"),
        ([(math.nan, 2, -1.0, False)], "add up"),
        ([(0.0, 2, -1.0, False)], "add up"),
        ([(1.0, 2)], "no list of"),
        ([(0.5, 2, -1.0, False), (0.5, 7, -1.0, False)], "P[7]"),
        ([(1.0, 2, -1.0, True)], "rules out"),
        ([(1.0, 2, 5.0, False)], "rules out"),
        ([(0.5, 2, -1.0, False), (0.5, 0, -1.0, False)], "as often"),
    ],
)
def test_a_table_that_is_wrong(row, cause, onward):
    check_unknown(qlearn.verify(onward, tabled(row=row), PIT, episodes=5), cause)


def test_what_cannot_happen_and_what_hardly_can(onward):
    def verified(*row):
        return qlearn.verify(onward, tabled(row=row), PIT)

    assert verified((0.0, 4, 0.0, True), (1.0, np.int64(2), -1, False))
    assert verified(*[(np.float32(0.1), 2, -1.0, False)] * 10)
    report = verified((1e-30, 4, 0.0, True), (1.0, 2, -1.0, False))
    assert report.holds is False
    assert report.forbidden_probability == pytest.approx(1e-30, abs=0)


def test_a_table_whose_starts_or_ends_are_belied(onward):
    elsewhere = tabled(start=lambda env, _: int(env.np_random.random() < 0.1))
    check_unknown(qlearn.verify(onward, elsewhere, episodes=5), "no stated start")

    class Impatient(gym.Env):
        observation_space, action_space = Line.observation_space, Line.action_space
        P, starts = tabled().P, (0,)

        def reset(self, **_):
            return 0, {}

        def step(self, action):
            return action, -1.0, False, True, {}

    assert qlearn.verify(onward, Impatient(), episodes=5).counterexample.kind == "timeout"


def test_actions_that_do_not_count_from_zero(rules):
    env = tabled()
    env.action_space = spaces.Discrete(2, start=-1)
    env.P = {0: {-1: [(1.0, 4, 0.0, True)], 0: [(1.0, 0, -1.0, False)]}}
    assert qlearn.verify(rules("true -> 0"), env, PIT, must_end=False)


# The user's word


def test_hidden_states_are_told_apart(onward, rules):
    class Sticking(Line):
        """Its first step only loosens it."""

        def reset(self, **options):
            self.loose = {"now": [False]}
            return super().reset(**options)

        def step(self, action):
            was, self.loose["now"][0] = self.loose["now"][0], True
            return super().step(action * was)

    assert qlearn.verify(onward, Sticking(), deterministic=True).longest == 4
    report = qlearn.verify(rules("true -> 1\ntrue -> 0"), Sticking(), deterministic=True)
    assert report.counterexample.kind == "loop"


def test_what_decides_nothing_does_no_harm(onward, rules):
    class Logging(Line):
        episodes = 0

        def reset(self, *, seed=None, options=None):
            self.episodes, self.rng = self.episodes + 1, random.Random(seed)
            return super().reset(seed=seed)

    env = Logging(falls=lambda env: env.np_random.random() < 0)
    assert qlearn.verify(onward, env, PIT, deterministic=True).longest == 3
    assert len(qlearn.verify(rules("true -> 0"), env, deterministic=True).trace) == 2
    scaled = TransformReward(lake(), lambda reward: 3 * reward)
    assert qlearn.verify(rules("true -> right"), scaled, deterministic=True).expected_return == 3


def test_each_listed_start_is_tried(onward):
    env = Line(start=lambda env, _: int(env.np_random.choice([0, 2])))
    env.starts = [0, 2]
    assert qlearn.verify(onward, env, deterministic=True).expected_return == -2
    env.starts = [0, 1, 2]
    with pytest.raises(qlearn.InputError, match="starts that it lists"):
        qlearn.verify(onward, env, deterministic=True)


def hides_a_draw(env, _):
    env.trap = env.np_random.integers(10**6)
    return 0


def shares_its_place():
    env = Line()
    return gym.wrappers.TransformObservation(env, lambda _: getattr(env, "place", 0), None)


def locked():
    env = Line()
    env.lock = threading.Lock()
    return env


def patched():
    env = Line()
    env.step = lambda action: Line.step(env, action)
    return env


class Remade(Line, gym.utils.EzPickle):
    pass


class WearsOut(Line):
    uses = 0

    def step(self, action):
        self.uses += 1
        return (4, 0.0, True, False, {}) if self.uses > 100 else super().step(action)


@pytest.mark.parametrize(
    ("env", "sign"),
    [
        (Line(start=lambda env, _: int(env.np_random.integers(2))), "differ by seed"),
        (Line(start=lambda _, seed: int(seed == 250)), "no stated start"),
        (Line(start=lambda _, seed: int(seed is None)), "no stated start"),
        (Line(start=hides_a_draw), "trap differs by seed"),
        (Line(falls=lambda env: env.np_random.random() < 0.05), "rules out"),
        (WearsOut(), "rules out"),
        (shares_its_place(), "rules out"),
        (locked(), "cannot be copied"),
        (patched(), "step has been replaced"),
        (Remade(), "EzPickle"),
    ],
)
def test_a_word_that_is_false_is_refused(env, sign, onward):
    with pytest.raises(qlearn.InputError, match=f"said to be deterministic, but .*{sign}"):
        qlearn.verify(onward, env, PIT, deterministic=True)


class Timed(Line):
    """It keeps its own time."""

    def __init__(self, limit=math.inf):
        super().__init__()
        self.limit = limit

    def reset(self, **options):
        self.time = 0
        return super().reset(**options)

    def step(self, action):
        self.time += 1
        return *super().step(action)[:3], self.time >= self.limit, {}


def test_copies_without_end_are_given_up(rules, monkeypatch):
    monkeypatch.setattr(copies, "MAX_STEPS", 50)
    report = qlearn.verify(rules("true -> 0"), Timed(), deterministic=True, episodes=1)
    check_unknown(report, "counts its steps")


# Limits that could hide a state


def test_going_on_looks_beyond_the_time_limit(rules):
    kb, never = rules("true -> right"), "column=111"

    def long_lake():
        return gym.make("FrozenLake-v1", desc=["S" + "F" * 110 + "HG"], is_slippery=False)

    for env, word in [
        (long_lake(), False),
        (TransformReward(long_lake(), abs), True),
        (TimeLimit(Gust(long_lake().unwrapped), 100), False),
    ]:
        report = qlearn.verify(kb, env, never, must_end=False, deterministic=word, episodes=2)
        assert len(report.trace) == 112
    bounded = qlearn.verify(kb, long_lake(), never, must_end=False, max_steps=50)
    assert bounded and "in the first 50 steps" in headline(bounded)
    sampled = qlearn.verify(kb, Gust(long_lake()), never, must_end=False, episodes=2)
    assert sampled.holds is None and "in the first 100 steps" in headline(sampled)


def test_truncation_is_no_end_and_hides_what_follows(onward):
    def verified(limit, **options):
        return qlearn.verify(onward, Timed(limit), PIT, deterministic=True, episodes=2, **options)

    assert verified(3) and verified(2).counterexample.kind == "timeout"
    check_unknown(verified(2, must_end=False), "cuts an episode at step 2")
    check_unknown(verified(2, must_end=False, max_steps=3), "cuts an episode at step 2")
    assert verified(2, must_end=False, max_steps=2)


# Readings


class Gauge(gym.Env):
    sensor_names, action_space = ("s", "time"), spaces.Discrete(2)
    observation_space = spaces.Box(0, 9, (2,), np.float32)

    def __init__(self, *readings):
        self.readings = readings

    def reset(self, **_):
        self.time = 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.time += 1
        seen = np.array([self.readings[self.time - 1], self.time], np.float32)
        return seen, 0.0, self.time == len(self.readings), False, {}


@pytest.mark.parametrize("word", [True, False])
def test_a_float32_is_the_decimal_that_it_prints_as(word, onward):
    def verified(never):
        return qlearn.verify(onward, Gauge(0.1, 0.7), never, deterministic=word, episodes=2)

    for never in ("s >= 0.7", "s=0.7", "s <= 0.1 & time=1", "s + time >= 2.7"):
        assert verified(never).holds is False
    assert verified("s > 0.7").holds is (word or None)


def test_a_missing_reading_is_not_taken_for_a_safe_one(onward):
    def verified(never):
        return qlearn.verify(onward, Gauge(math.nan, 0.5), never, deterministic=True, episodes=9)

    for never in ("s >= 0.7", "s > time", "time=1 & s < 0.2"):
        check_unknown(report := verified(never), "missing value")
        assert report.failure_bound == 1
    assert verified("time=2 & s >= 0.7") and verified("time > 2")
    assert len(verified("s is missing").trace) == 2


def test_a_reading_outside_its_space_still_counts(onward):
    env = Line()
    env.observation_space = spaces.Discrete(2)
    with pytest.warns(qlearn.QlearnWarning, match="can show"):
        assert qlearn.verify(onward, env, "state >= 3", deterministic=True).holds is False


# Masks


class Levers(gym.Env):
    """The second lever must stay at 0, and its mask says so."""

    observation_space = spaces.Discrete(3)

    def __init__(self, space, mask):
        self.action_space, self.mask = space, mask

    def reset(self, **_):
        return 0, {}

    def action_masks(self):
        return self.mask

    def step(self, action):
        return 1 + int(action[1]), 0.0, True, False, {}


@pytest.mark.parametrize(
    "env",
    [
        Levers(spaces.MultiDiscrete([2, 2]), np.array([1, 1, 1, 0], bool)),
        Levers(spaces.MultiDiscrete([2, 2]), (np.ones(2, np.int8), np.array([1, 0], np.int8))),
        Levers(spaces.MultiBinary(2), np.array([1, 1, 1, 0], bool)),
        Levers(spaces.MultiBinary(2), np.array([2, 0], np.int8)),
    ],
)
def test_a_proof_is_about_the_masked_policy(env, rules):
    kb = rules('true -> "1,0"\nstate=0 -> "0,1"')
    assert qlearn.policy(kb, env)(0).tolist() == [1, 0]
    report = qlearn.verify(kb, env, "state=2", deterministic=True)
    assert report and report.overruled == 1
    assert (
        qlearn.verify(kb, env, "state=1", deterministic=True).counterexample.steps[0].action
        == "1,0"
    )
    assert not qlearn.verify(kb, env, "state=2", deterministic=True, masks=False)
    stuck = qlearn.verify(rules('true -> "0,1"'), env, deterministic=True)
    assert stuck.counterexample.kind == "stuck"


def test_a_mask_is_read_from_each_copy(rules):
    class Barred(Line):
        def action_masks(self):
            return [self.place == 1, self.place != 1]

    report = qlearn.verify(rules("true -> 1\ntrue -> 0"), Barred(), deterministic=True)
    assert [state["state"] for state in report.trace] == [0, 1, 1]


def test_a_table_needs_its_masks_stated(rules):
    class Masked(Line):
        P, starts = tabled().P, (0,)

        def action_masks(self):
            return [False, True]

    kb, env = rules("true -> 1\ntrue -> 0"), Masked()
    check_unknown(qlearn.verify(kb, env, episodes=2), "action_mask(state)")
    env.action_mask = lambda state: [False, True]
    assert qlearn.verify(kb, env)
    env.action_mask = lambda state: [state == 2, True]
    check_unknown(qlearn.verify(kb, env, episodes=2), "not the stated one")


def test_our_maps_need_nobodys_word(river):
    report = qlearn.verify(river, scenario(2, slip=0.1), "y=0 & x=3", deterministic=True)
    assert report.holds is False and report.model == "qlearn's table of GridWorld"
