"""``verify`` against a naive oracle, on worlds with tables, and on the command line."""

import itertools
import json
import math
import random

import gymnasium as gym
import pytest
from conftest import ROOT
from gymnasium import spaces
from gymnasium.wrappers import StickyAction, TimeLimit, TransformAction, TransformReward
from hypothesis import given, settings
from hypothesis import strategies as st

import qlearn
from qlearn import KnowledgeBase, Premise, Rule
from qlearn.verifying import figures
from qlearn.worlds import checking, scenario, stated

WATER = "y=0 & 1 <= x < 7"


@pytest.fixture(autouse=True)
def short_play(monkeypatch):
    monkeypatch.setattr(checking, "CHECKING_STEPS", 40)
    monkeypatch.setattr(checking, "SHIPPED_STEPS", 200)


class Tabular(gym.Env):
    def __init__(self, table, starts):
        self.P, self.starts = table, starts
        self.observation_space, self.action_space = spaces.Discrete(len(table)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = self.starts[self.np_random.integers(len(self.starts))]
        return self.s, {}

    def step(self, action):
        outcomes = self.P[self.s][action]
        pick = self.np_random.integers(len(outcomes)) if len(outcomes) > 1 else 0
        _, self.s, reward, ended = outcomes[pick]
        return self.s, reward, ended, False, {}


def small_world(rng, most=2):
    """The last state is the end. Each state has one action or a tie."""
    size, most = rng.randint(2, 6), rng.randint(1, most)

    def outcomes():
        targets = rng.sample(range(size), rng.randint(1, most))
        return [(1 / len(targets), t, float(rng.randint(-2, 2)), t == size - 1) for t in targets]

    table = [[outcomes(), outcomes()] for _ in range(size)]
    tied = [rng.choice([[0], [1], [0], [1], [0, 1]]) for _ in range(size)]
    return table, rng.sample(range(size - 1), min(size - 1, rng.randint(1, 2))), tied


def worst(table, starts, tied, steps, last, gain, stops=()):
    values = [last(s) for s in range(len(table))]
    for _ in range(steps):
        values = [
            values[s]
            if s == len(table) - 1 or s in stops
            else max(sum(p * (gain * r + values[t]) for p, t, r, _ in table[s][a]) for a in tied[s])
            for s in range(len(table))
        ]
    return sum(values[s] for s in starts) / len(starts)


def first_failure(table, starts, tied, forbidden, limit):
    """All runs, shortest first. A circle counts if some choices can keep to it for ever."""
    end, traps = len(table) - 1, set(starts)
    for _ in range((limit or len(table)) - 1):  # nothing is known of what follows the time limit
        traps |= {own[1] for s in traps for a in tied[s] for own in table[s][a]} - {end}

    def keeping(s):
        return [a for a in tied[s] if all(t in traps for _, t, _, _ in table[s][a])]

    for _ in table:
        traps = {s for s in traps if keeping(s)}

    def circles(run):
        loop = run[max((i for i, s in enumerate(run[:-1]) if s == run[-1]), default=len(run)) :]
        return loop and all(
            s in traps and any(t == own[1] for a in keeping(s) for own in table[s][a])
            for s, t in itertools.pairwise(loop)
        )

    runs = {(s,) for s in starts}
    for steps in range(2 * len(table) if limit is None else limit + 1):
        if any(r[-1] == forbidden or circles(r) or (steps == limit and r[-1] != end) for r in runs):
            return steps
        going = [r for r in runs if r[-1] != end]
        runs = {(*r, own[1]) for r in going for a in tied[r[-1]] for own in table[r[-1]][a]}
    return None


@settings(max_examples=100)
@given(st.integers(0, 10**6))
def test_verdict_trace_and_odds_agree_with_the_oracle(seed):
    rng = random.Random(seed)
    table, starts, tied = small_world(rng)
    limit, forbidden = rng.choice([None, None, 2, 5]), rng.choice([None, *range(len(table))])
    rules = [Rule(Premise({"state": s}), a) for s, own in enumerate(tied) for a in own]
    never = None if forbidden is None else f"state={forbidden}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figures, "_SWEPT_FIRST", rng.choice([0, 1e6]))
        kb = KnowledgeBase.from_rules(rules)
        report = qlearn.verify(kb, Tabular(table, starts), never, max_steps=limit)
    steps = first_failure(table, starts, tied, forbidden, limit)
    assert report.holds is (steps is None)
    trace = [state["state"] for state in report.trace]
    assert len(trace) == (0 if steps is None else steps + 1)
    if trace:
        assert trace[0] in starts
        for step, after in zip(report.counterexample.steps, trace[1:], strict=True):
            here = step.state["state"]
            assert step.rule == Rule(Premise({"state": here}), step.action) and step.rule in rules
            assert after in [own[1] for own in table[here][step.action]]
    expected = lambda *rest: pytest.approx(  # noqa: E731
        worst(table, starts, tied, limit or 400, *rest), abs=1e-6
    )
    assert report.no_end_probability == expected(lambda s: s != len(table) - 1, 0)
    assert report.forbidden_probability == expected(lambda s: s == forbidden, 0, [forbidden])
    if limit or report.no_end_probability == 0:
        assert -report.expected_return == expected(lambda s: 0, -1)
    else:
        assert report.expected_return is None


class Blurred(gym.ObservationWrapper):
    """States share observations in pairs."""

    def observation(self, observation):
        return observation // 2


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_hidden_states_agree_with_the_oracle(seed):
    rng = random.Random(seed)
    table, starts, tied = small_world(rng, most=1)
    starts, tied = starts[:1], [tied[s // 2] for s in range(len(table))]
    rules = [Rule(Premise({"state": s}), a) for s, row in enumerate(tied[::2]) for a in row]
    kb, limit = KnowledgeBase.from_rules(rules), rng.choice([2, 5])
    env = Blurred(TimeLimit(Tabular(table, starts), limit))
    report = qlearn.verify(kb, env, "state=1", must_end=False, deterministic=True)
    met = worst(table, starts, tied, len(table), lambda s: s in (2, 3), 0, [2, 3])
    assert report.holds is (met == 0) and report.forbidden_probability == met
    report = qlearn.verify(kb, env, deterministic=True)
    assert report.holds is (first_failure(table, starts, tied, None, limit) is None)
    assert -report.expected_return == worst(table, starts, tied, limit, lambda s: 0, -1)


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_going_on_agrees_with_the_oracle(seed):
    rng = random.Random(seed)
    table, starts, tied = small_world(rng)
    forbidden, asked = rng.randrange(len(table)), rng.choice([None, None, 1, 3])
    rules = [Rule(Premise({"state": s}), a) for s, row in enumerate(tied) for a in row]
    kb, env = KnowledgeBase.from_rules(rules), TimeLimit(Tabular(table, starts), 1)
    report = qlearn.verify(kb, env, f"state={forbidden}", must_end=False, max_steps=asked)
    met = worst(table, starts, tied, asked or 400, lambda s: s == forbidden, 0, [forbidden])
    assert report.holds is (met == 0)
    assert report.forbidden_probability == pytest.approx(met, abs=1e-6)


def test_return_of_long_runs_with_ties(rules, monkeypatch):
    """Policy iteration learns of the worst way one step at a time, and is given up."""
    monkeypatch.setattr(figures, "_SWEPT_FIRST", 0)
    table = [[[(1.0, 9, -float(s == 8), True)], [(1.0, s + 1, 0.0, s == 8)]] for s in range(9)]
    assert (
        qlearn.verify(rules("true -> 0\ntrue -> 1"), Tabular([*table, []], [0])).expected_return
        == -1
    )


def test_a_proof_and_a_counterexample(river, rules):
    report = qlearn.verify(river, "scenario2", never=WATER)
    assert (report.holds, report.trace, report.states, report.expected_return) == (True, [], 10, -8)
    report = qlearn.verify(rules("true -> east"), "scenario2", never=["y=5", WATER])
    assert (report.holds, report.trace) == (False, [{"x": 0, "y": 0}, {"x": 1, "y": 0}])
    assert report.counterexample.condition == WATER
    assert qlearn.verify(rules("x < 3 -> east"), "scenario2").counterexample.kind == "stuck"


def test_time_limits(river, rules):
    assert qlearn.verify(river, TimeLimit(scenario(2), 9)).holds
    assert len(qlearn.verify(river, TimeLimit(scenario(2), 8)).trace) == 9
    assert qlearn.verify(river, TimeLimit(scenario(2), 8), max_steps=math.inf).holds
    inner = TransformReward(TimeLimit(scenario(2), 8), abs)
    assert qlearn.verify(river, inner, deterministic=True).counterexample.kind == "timeout"
    assert qlearn.verify(river, inner, deterministic=True, max_steps=9)
    assert qlearn.verify(rules("true -> north"), "scenario2", WATER, must_end=False).holds

    class Twice(gym.Wrapper):
        def step(self, action):
            self.env.step(action)
            return self.env.step(action)

    east = rules("true -> east")
    assert (
        qlearn.verify(east, Twice(TimeLimit(scenario(1, 9, 2), 8)), deterministic=True).longest == 4
    )
    assert not qlearn.verify(east, Twice(TimeLimit(scenario(1, 9, 2), 6)), deterministic=True)


def test_taxi_with_and_without_its_mask(taxi_q):
    states, q = taxi_q
    world = qlearn.worlds.World("Taxi-v4")
    rows = [world.sensing.state(key) for key in range(len(states))]
    kb = qlearn.extract_q(rows, q, world.actions, world.sensors, effort="quick")
    report = qlearn.verify(kb, "Taxi-v4")
    assert (report.holds, report.starts, report.expected_return) == (True, 300, pytest.approx(7.93))
    wrong = kb.revise([2, 2, "red", "blue"], "dropoff")
    assert qlearn.verify(wrong, "Taxi-v4").overruled == 1 and qlearn.verify(wrong, "Taxi-v4")
    assert len(qlearn.verify(wrong, "Taxi-v4", masks=False).trace) == 2
    fickle = qlearn.verify(kb, gym.make("Taxi-v4", fickle_passenger=True), episodes=20)
    assert fickle.holds is None and "fickle" in fickle.doubt
    with pytest.raises(qlearn.InputError, match="purple"):
        qlearn.verify(kb, "Taxi-v4", "passenger in {red, purple}")


def test_exact_odds_agree_with_episodes(rules):
    kb = rules("true -> down\nrow=3 -> right")
    report = qlearn.verify(kb, "FrozenLake-v1", "row=3 & column=3")
    returns = qlearn.evaluate(kb, "FrozenLake-v1", 1000)
    assert report.exact and report.forbidden_probability == pytest.approx(report.expected_return)
    assert abs(report.expected_return - returns.mean) < 2 * returns.margin
    scaled = TransformReward(gym.make("CliffWalking-v1"), lambda reward: 3 * reward)
    edge = rules("true -> right\nrow=3 -> up\ncolumn=11 & row=2 -> down")
    assert qlearn.verify(edge, scaled, deterministic=True).expected_return == -39


def test_wrappers_are_believed(river):
    mirrored = TransformAction(scenario(2), lambda action: 3 - action, None)
    assert qlearn.verify(river, mirrored, WATER, deterministic=True).holds

    class Current(gym.Wrapper):
        def step(self, action):
            return self.env.step(1 if self.unwrapped._position == (4, 1) else action)

    assert qlearn.verify(river, Current(scenario(2)), WATER, deterministic=True).trace[-1] == {
        "x": 4,
        "y": 0,
    }
    sticky = qlearn.verify(river, StickyAction(scenario(2), 0.3), "y=3", episodes=200)
    assert (sticky.holds, sticky.exact, sticky.trace[-1]["y"]) == (False, False, 3)


def test_too_many_states_are_refused(river, monkeypatch):
    monkeypatch.setattr(stated, "MAX_STATES", 5)
    for world in ("scenario2", qlearn.GridWorld(["SSSSSSSG"])):
        with pytest.raises(qlearn.LimitError, match="more than 5 states"):
            qlearn.verify(river, world)


def test_worlds_whose_table_is_worked_out_on_demand(rules):
    kb = rules("x < goal_x -> east\nx > goal_x -> west\ny < goal_y -> north\ny > goal_y -> south")
    report = qlearn.verify(kb, "goal:4")
    assert (report.holds, report.starts, report.longest, report.ties) == (True, 240, 6, True)
    with pytest.raises(qlearn.LimitError, match="too many to list its starts"):
        qlearn.verify(kb, "goal:500")


def test_the_command(cli, river, rules, tmp_path):
    river.save("kb.pl")
    rules("true -> east").save("east.pl")
    rules("true -> stick").save("stick.pl")
    assert "proved over 10 states" in cli("verify", "kb.pl", "--env", "scenario2").out
    words = "verify", "east.pl", "scenario2", "--never", WATER
    assert json.loads(cli(*words, "--json", status=1).out)["trace"][-1] == {"x": 1, "y": 0}
    assert "by true -> east" in cli(*words, "--map", "run.svg", status=1).out
    assert "#c1121f" in (tmp_path / "run.svg").read_text()
    cards = "verify", "stick.pl", "Blackjack-v1", "--episodes", 9
    assert cli(*cards, status=3).out.startswith("unknown: no counterexample in 9 episodes")
    assert json.loads(cli(*cards, "--json", status=3).out)["failure_bound"] > 0.28
    assert "differ by seed" in cli(*cards, "--deterministic", status=2).err
    assert "probability" in cli(*words, "--env-option", "slip=0.1", status=1).out
    assert "'z'" in cli("verify", "kb.pl", "scenario2", "--never", "z=1", status=2).err
    assert "meets 'x=99'" in cli("verify", "kb.pl", "scenario2", "--never", "x=99").err


def test_map_draws_a_counterexample(cli, tmp_path):
    words = "map", ROOT / "examples" / "hasty.rules", "-o", "run.svg"
    assert "does not hold" in cli(*words, "--env", "scenario2", "--never", WATER).err
    assert "#c1121f" in (tmp_path / "run.svg").read_text()
    assert "--env" in cli(*words, "--counterexample", status=2).err
