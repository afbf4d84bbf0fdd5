"""Masks in every layout, and what rules do under them."""

import itertools
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import qlearn
from qlearn.worlds import World
from qlearn.worlds.rule_policy import RulePolicy

PAIR, BITS = spaces.MultiDiscrete([2, 2]), spaces.MultiBinary(2)


def int8(*flags):
    return np.array(flags, np.int8)


class Panel(gym.Env):
    """Pays the sum of an action's parts, for three steps. A forbidden action is an error."""

    def __init__(self, space, mask=None, allowed=None, where="info"):
        self.action_space, self.mask, self.allowed, self.where = space, mask, allowed, where
        self.observation_space = spaces.Dict({"time": spaces.Discrete(4)})
        if where == "observation":
            self.observation_space["action_mask"] = spaces.MultiBinary(4)
        if where == "method":
            self.action_masks = lambda: mask

    def shown(self):
        shown = {"observation": {"time": self.time}, "info": {}, "method": {}}
        shown[self.where]["action_mask"] = self.mask
        return shown["observation"], shown["info"]

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return self.shown()

    def step(self, action):
        assert self.allowed is None or np.ravel(action).tolist() in self.allowed
        self.time += 1
        observation, info = self.shown()
        return observation, float(np.sum(action)), self.time == 3, False, info


def allowed_by(space, mask):
    world = World(Panel(space))
    return [world.actions[action] for action in world.legal(None, {"action_mask": mask})]


@pytest.mark.parametrize(
    ("space", "mask", "allowed"),
    [
        (PAIR, [True, False, True, True], ["0,0", "0,1"]),
        (PAIR, np.array([[0, 1], [1, 0]]), ["1,0"]),
        (BITS, np.array([1, 1, 0, 1], bool), ["0,1", "1,1"]),
        (spaces.MultiDiscrete([3, 2], start=[-1, 5]), int8(1, 0, 1, 0, 1), ["-1,6", "1,6"]),
        (spaces.MultiDiscrete([3, 2]), [[0, 1, 0], [1, 1]], ["1,0", "1,1"]),
        (spaces.MultiDiscrete([3, 2]), int8(0, 1, 0, 0, 1, 0), ["0,1", "2,0"]),
        (spaces.Discrete(3, start=-1), (1, 0, 1), [-1, 1]),
    ],
)
def test_layouts(space, mask, allowed):
    assert allowed_by(space, mask) == allowed


@pytest.mark.parametrize(
    ("space", "mask"),
    [
        (spaces.MultiDiscrete([3, 2], start=[1, -1]), (int8(1, 0, 1), int8(1, 1))),
        (spaces.MultiDiscrete([3, 2]), (int8(0, 0, 0), int8(0, 1))),
        (spaces.MultiDiscrete([[2], [3]]), ((int8(0, 1),), (int8(1, 1, 0),))),
        (spaces.MultiBinary(3), int8(2, 0, 1)),
        (spaces.MultiBinary(1), int8(0)),
        (spaces.MultiBinary([2, 2]), np.array([[2, 1], [0, 2]], np.int8)),
    ],
)
def test_a_mask_allows_what_gymnasium_samples_under_it(space, mask):
    space.seed(0)
    sampled = {",".join(map(str, space.sample(mask).ravel())) for _ in range(60)}
    assert set(allowed_by(space, mask)) == sampled


@pytest.mark.parametrize(
    ("space", "mask", "message"),
    [
        (spaces.Discrete(3), [1, 1], "2 entries for 3 actions"),
        (PAIR, [1, 1, 1], "3 entries for MultiDiscrete"),
        (spaces.MultiDiscrete([3, 2]), (int8(1, 1), int8(1, 1, 1)), r"blocks of \[2, 3\]"),
        (PAIR, [0, 0, 1, 1], "allows no action"),
        (BITS, [True, False], "two flags for each bit"),
        (spaces.Discrete(2), np.array([0, -np.inf]), "1 for allowed"),
        (spaces.Discrete(2), {0, 1}, "array of flags"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(space, mask, message):
    with pytest.raises(qlearn.InputError, match=message):
        allowed_by(space, mask)


def test_a_mask_that_is_changed_in_place_is_read_again():
    world, blocks = World(Panel(spaces.MultiDiscrete([3, 2]))), np.empty(2, object)
    blocks[:] = int8(1, 0, 0), int8(1, 0)
    assert world.legal(None, {"action_mask": blocks}) == (0,)
    blocks[1][1] = 1
    assert world.legal(None, {"action_mask": blocks}) == (0, 1)


@pytest.mark.parametrize(
    ("space", "mask", "where"),
    [
        (PAIR, int8(1, 0, 1, 1), "method"),
        (PAIR, (int8(1, 0), int8(1, 1)), "info"),
        (BITS, int8(1, 0, 1, 1), "observation"),
        (BITS, int8(0, 2), "info"),
    ],
)
def test_every_job_honours_the_mask(space, mask, where, rules):
    env = Panel(space, mask, [[0, 0], [0, 1]], where)
    greedy = rules('time >= 0 -> "1,1"\ntrue -> "0,1"')
    assert qlearn.evaluate(greedy, env, 1).mean == 3
    assert qlearn.policy(greedy, env)(*env.reset()).tolist() == [0, 1]
    assert qlearn.verify(greedy, env, episodes=2).counterexample is None
    assert qlearn.evaluate(qlearn.learn(env, episodes=30, effort="quick").kb, env, 1).mean == 3
    for teacher in (greedy, lambda _: [0.0, 2.0, 0.0, 1.0]):
        result = qlearn.distil_report(teacher, env, episodes=2)
        assert (result.teacher_returns.mean, result.returns.mean) == (3, 3)


def test_a_policy_for_an_id_reads_the_mask_in_the_observation(rules):
    def make():
        return Panel(spaces.Discrete(4), int8(0, 0, 1, 1), where="observation")

    assert qlearn.policy(rules("time=0 -> 1\ntrue -> 3"), make)(make().reset()[0]) == 3


RULES = st.lists(
    st.builds(
        qlearn.Rule,
        st.sampled_from([{}, {"time": 0}, {"time": 1}, {"time": qlearn.Range(None, 2)}]).map(
            qlearn.Premise
        ),
        st.integers(0, 2),
        st.sampled_from([Fraction(1, 2), Fraction(1)]),
    ),
    max_size=6,
    unique_by=lambda rule: (rule.premise.identity(), rule.action),
)


@given(RULES, st.sets(st.integers(0, 2), min_size=1))
def test_the_rules_of_the_legal_actions_decide_as_if_there_were_no_others(rules, allowed):
    world, legal = World(Panel(spaces.Discrete(3))), tuple(sorted(allowed))
    idle = qlearn.Rule(qlearn.Premise({"time": 3}), 0)  # as there must be a rule
    every, some = (
        qlearn.KnowledgeBase.from_rules(chosen, {"time": (0, 1, 2, 3)}, range(3))
        for chosen in ([idle, *rules], [idle, *(rule for rule in rules if rule.action in legal)])
    )
    policy = RulePolicy(every, world)
    for state in itertools.product(range(3)):
        expected = some.explain(state)
        assert tuple(policy.actions(state, legal)) == expected.actions
        assert tuple(policy.rules(state, legal)) == expected.actions
        assert set(policy.rules(state, legal).values()) <= set(expected.winners)
        assert policy.action(state, legal) == (expected.actions or legal)[0]
