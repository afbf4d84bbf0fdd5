"""The default agent as a whole: how soon it learns, and that "settled" is true."""

import json
import time
from itertools import count

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TimeLimit, TransformObservation
from small_worlds import Small, Trapdoor, bandit, chain, look_alike_corridor, river, shop

import qlearn
from qlearn.experiments.judge import Judge
from qlearn.learning.learner import Learner
from qlearn.learning.planning.agent import PlanningAgent
from qlearn.learning.planning.trial import run_trial
from qlearn.learning.settings import Settings
from qlearn.worlds import GoToGoal, World, make_env


def share_lost(kb, env):
    judge = Judge(World(env))
    return (judge.optimum - judge.rules_return(kb)) / abs(judge.optimum)


@pytest.mark.parametrize(
    ("name", "slip", "steps"), [("goal:7", 0, 700), ("key-door:6", 0, 1500), ("goal:6", 0.1, 1500)]
)
def test_rules_for_effects_learn_a_world_from_a_few_steps(name, slip, steps):
    check_env(env := make_env(name, slip=slip), skip_render_check=True)
    run = qlearn.learn(env, steps=steps, effort="quick")
    assert (run.steps, run.settled) == (steps, False)
    assert "rules for the others" in run.basis
    assert share_lost(run.kb, env) < 0.05


def as_floats(env, change=lambda values: values):
    space = gym.spaces.Box(0, np.inf, (4,), np.float32)
    return TransformObservation(env, lambda values: change(np.float32(values)), space)


def test_floats_that_are_whole_numbers_get_no_bins():
    run = qlearn.learn(env := as_floats(GoToGoal(6)), steps=700, effort="quick")
    assert (run.steps, run.q.bins.edges, len(run.kb)) == (700, {}, 4)
    assert qlearn.evaluate(run.kb, as_floats(GoToGoal(9))).cut == 0
    assert qlearn.learn(env, steps=100, bins=3, effort="quick").q.bins.edges


def test_a_late_fraction_is_named():
    calls = count()
    env = as_floats(GoToGoal(6), lambda values: values + 0.5 * (next(calls) > 60))
    with pytest.raises(qlearn.InputError, match=r"'s1' had only whole numbers.*pass bins"):
        qlearn.learn(env, steps=200)


def test_a_fixed_number_of_episodes_still_says_that_no_reward_was_met():
    with pytest.warns(qlearn.QlearnWarning, match="no reward was met"):
        qlearn.learn(gym.make("FrozenLake-v1", desc=["SH", "HG"]), episodes=5)


def test_a_large_world_settles_on_rules_and_says_so(monkeypatch):
    monkeypatch.setattr("qlearn.learning.planning.final_rules.SMALL", 8000)
    monkeypatch.setattr("qlearn.learning.planning.settling.LARGE_SAMPLE", 1000)
    run = qlearn.learn("goal:9", effort="quick")
    assert run.settled
    assert "may miss a shortcut" in run.basis
    assert share_lost(run.kb, "goal:9") == pytest.approx(0)


def test_a_large_world_does_not_settle_while_some_starts_find_no_end(monkeypatch):
    class Sealed(GoToGoal):
        def is_goal(self, place):
            return super().is_goal(place) and place[2] > 0

    monkeypatch.setattr("qlearn.learning.planning.final_rules.SMALL", 2000)
    monkeypatch.setattr("qlearn.learning.planning.settling.LARGE_SAMPLE", 1000)
    with pytest.warns(qlearn.QlearnWarning, match="from some starts no way to an end"):
        assert qlearn.learn(TimeLimit(Sealed(6), 30), effort="quick").settled is False


def test_rules_hide_no_shortcut_in_a_small_world():
    run = qlearn.learn(env := Trapdoor(20, (2, 9)))
    assert (run.settled, qlearn.evaluate(run.kb, env, 1).mean) == (True, -12)
    assert run.basis.startswith("a try of all 1,596")


@pytest.mark.parametrize(("usual", "rare", "best"), [(2, -500, 0), (0, 500, 1)])
def test_a_rare_outcome_is_waited_for(usual, rare, best):
    runs = [qlearn.learn(bandit(usual, rare), seed=seed) for seed in range(5)]
    assert [(run.settled, run.kb.act([0])) for run in runs] == [(True, best)] * 5


@pytest.mark.parametrize(
    ("env", "least"),
    [(river(12), 16), (chain(), 10), (TimeLimit(chain(now=8), 45), 10), (shop(), 342)],
)
def test_settled_means_near_the_best(env, least):
    run = qlearn.learn(env, effort="quick")
    assert run.settled
    assert qlearn.evaluate(run.kb, env, 300).mean >= least


class Recorded(gym.Wrapper):
    """Notes each observation and its ``info``, with the action taken there."""

    def __init__(self, env):
        super().__init__(env)
        self.choices = []

    def reset(self, **options):
        self.shown = self.env.reset(**options)
        return self.shown

    def step(self, action):
        self.choices.append((*self.shown, action))
        result = self.env.step(action)
        self.shown = result[0], result[4]
        return result


class SometimesBarred(Small):
    """Of three arms, a later one pays more. The best is barred in every other episode."""

    def reset(self, **options):
        return super().reset(**options)[0], {"action_mask": [1, 1, self.calls % 2]}


def test_the_trial_plays_the_policy_that_users_get():
    env = Recorded(SometimesBarred(1, 3, lambda _, arm, dice: (0, dice.normal(arm, 0.1), True)))
    rules = [qlearn.Rule(qlearn.Premise(), 1), qlearn.Rule(qlearn.Premise({"state": 0}), 2)]
    kb = qlearn.KnowledgeBase.from_rules(rules)
    run_trial(PlanningAgent(Learner(World(env), Settings(), 0)), kb)
    act = qlearn.policy(kb, env)
    assert all(act(observation, info) == action for observation, info, action in env.choices)
    assert {action for _, _, action in env.choices} == {1, 2}


def test_rules_that_a_budget_spoils_have_not_settled():
    env = gym.make("FrozenLake-v1", desc=["SF", "HG"], success_rate=0.9)
    with pytest.warns(qlearn.QlearnWarning, match="not the planned .* a worse action in 1 of"):
        assert qlearn.learn(env, max_rules=1, effort="quick").settled is False


def test_a_loop_is_worth_only_what_the_time_limit_leaves():
    env = TimeLimit(Small(1, 2, lambda _, action, dice: (0, [-0.01, -2][action], action == 1)), 100)
    assert qlearn.learn(env).kb.act([0]) == 0


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (look_alike_corridor(), "no policy without memory or chance"),
        (gym.make("FrozenLake-v1", desc=["SFF", "FHH", "FHG"]), "no reward was met"),
    ],
)
def test_what_cannot_settle_is_named(env, message):
    with pytest.warns(qlearn.QlearnWarning, match=message):
        assert qlearn.learn(env).settled is False


@pytest.mark.parametrize("switch", ["auto", "never", 2])
def test_steps_bound_all_calls(switch):
    env = river(5)
    assert qlearn.learn(env, steps=5150, switch=switch).steps == env.unwrapped.calls == 5150
    assert qlearn.learn("CartPole-v1", steps=300, switch=switch, effort="quick").steps == 300


def test_progress_shows_within_a_slow_episode():
    stages = []
    env = Small(1, 2, lambda _, action, dice: (0, time.sleep(0.01) or action, False))
    qlearn.learn(env, steps=50, progress=lambda stage, share: stages.append(stage))
    assert any(stage.startswith("learning: episode 1,") for stage in stages)


@pytest.mark.parametrize("switch", ["auto", "never"])
def test_cover_all_describes_every_known_state(tmp_path, switch):
    (lake := tmp_path / "lake.txt").write_text("sfff\nfhfh\nfffh\nhffg\n")
    path, whole = (qlearn.learn(lake, switch=switch, cover=cover) for cover in ("reached", "all"))
    assert path.coverage.well < whole.coverage.well == whole.coverage.known == 11
    assert qlearn.evaluate(path.kb, lake, 1).mean == -5


def test_the_command_takes_options_a_budget_and_shows_the_model(cli):
    lake = "learn", "FrozenLake-v1", "--env-option"
    assert "rules 1; Q-table 1 " in cli(*lake, "is_slippery=false").out
    assert "slipery" in cli(*lake, "slipery=0", status=2).err
    data = json.loads(cli("learn", "scenario2", "--steps", 150, "--model", "--json").out)
    assert data["steps"] == 150
    assert "what east does to x" in data["model"]
    assert "makes no model" in cli("learn", "scenario2", "--switch", 3, "--model", status=2).err
