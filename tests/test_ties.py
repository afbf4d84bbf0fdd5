"""Relations, sets and missing values in inference and questions, against brute force."""

import itertools
from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qlearn
from qlearn import KnowledgeBase, Missing, NoneOf, OneOf, Premise, Range, Rule, Same, Sum

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen value")

DOMAINS = {"x": (0, 1, 2, 3), "y": (0, 1, 2), "z": (1, 2, 3), "c": ("p", "q", "r"), "d": ("q", "r")}
DOUBLE = "derived(double, S, V) :- memberchk(x=X, S), memberchk(c=C, S), C \\== p, V is 2 * X."


def states(*columns):
    return [dict(zip(DOMAINS, s, strict=True)) for s in itertools.product(*columns)]


KNOWN = states(*DOMAINS.values())
ANY = states([None, -1, 0, 1.5, 3], [None, 0, 1, 7], [1, 2.5], [None, "p", "q", "s"], ["q", "s"])

numbers = st.sampled_from(
    [0, 1, NoneOf((0,)), Range(0), Range(None, 0), Range(0, None, False), Range(-1, 2), Range(3)]
)
TESTS = {
    "x": st.sampled_from([1, Range(2), OneOf((0, 3)), NoneOf((1,))]),
    "c": st.sampled_from(["p", OneOf(("p", "q")), NoneOf(("q",)), NoneOf(("p", "r"))]),
    Sum((("x", 1), ("y", -1))): numbers,
    Sum((("y", 1), ("x", -1))): numbers,
    Sum((("y", 1), ("z", -1))): numbers,
    Sum((("x", 1), ("y", 2), ("z", -2))): numbers,
    Same(("c", "d")): st.booleans(),
}
GAPS = {"y": st.just(Missing()), "d": st.just(Missing())}
DERIVED = {"double": numbers | st.just(Missing()), Sum((("double", 1), ("z", -1))): numbers}


def premises(tests):
    pairs = st.sampled_from(list(tests)).flatmap(lambda s: st.tuples(st.just(s), tests[s]))
    return st.lists(pairs, max_size=3).map(Premise)


def bases(tests, most=6, **about):
    weights = st.sampled_from([Fraction(1), Fraction(1, 2)])
    rules = st.lists(st.builds(Rule, premises(tests), st.sampled_from("abc"), weights), min_size=1)
    return rules.map(lambda drawn: KnowledgeBase.from_rules(drawn[:most], DOMAINS, "abc", about))


related, with_gaps = bases(TESTS), bases(TESTS | GAPS)
with_background = bases(TESTS | DERIVED, background=DOUBLE)
every_kind = related | with_gaps | with_background
short = bases(TESTS, 3) | bases(TESTS | DERIVED, 3, background=DOUBLE)


def full(state):
    defined = state.get("x") is not None and state.get("c") not in (None, "p")
    return {**state, "double": 2 * state["x"] if defined else None}


def inference(kb):
    rules = oracle.triples(kb)
    return lambda state: oracle.infer(rules, full(state))


def frozen(found):
    return sorted(tuple(state[name] for name in DOMAINS) for state in found)


@settings(max_examples=60)
@given(every_kind)
def test_every_way_to_infer_agrees(kb):
    expected = list(map(inference(kb), ANY))
    assert [set(kb.infer(state)) for state in ANY[::7]] == expected[::7]
    assert [set(why.actions) for why in kb.explain_many(ANY[::3], warn=False)] == expected[::3]
    assert [set(np.array(kb.actions)[row]) for row in kb.infer_many(ANY, warn=False)] == expected
    columns = {name: [state[name] for state in ANY] for name in DOMAINS}
    columns |= {name: np.array(columns[name], float) for name in "xyz"}
    assert [
        set(np.array(kb.actions)[row]) for row in kb.infer_many(columns, warn=False)
    ] == expected


@given(every_kind, premises(TESTS))
def test_ever_shows_a_real_state_or_is_right_that_there_is_none(kb, when):
    def taken(state):
        return oracle.holds(when, state) and "a" in infer(state)

    infer, verdict = inference(kb), kb.ever("a", when)
    if verdict.state is not None:
        assert taken(verdict.state)
        assert verdict.state.keys() <= DOMAINS.keys()
    if any(map(taken, KNOWN)):
        assert verdict
        assert not verdict.unseen
    elif any(map(taken, ANY)):
        assert verdict.unknown or verdict
    assert kb._derived_read or not verdict.unknown


@given(related | with_background)
def test_never_fire_and_examples(kb):
    rules = oracle.triples(kb)
    fired = [rule for state in KNOWN for rule in oracle.winners(rules, full(state))]
    idle = [rule for rule, triple in zip(kb.rules, rules, strict=True) if triple not in fired]
    assert list(kb.never_fire()) == idle
    for rule, examples in kb.examples().items():
        assert bool(examples) == (rule not in idle)
        assert all(rule in kb.explain(state).winners for state in examples)


@settings(max_examples=60)
@given(related | with_background)
def test_states_for_lists_each_known_state_once(kb):
    within = {name: OneOf(values) for name, values in DOMAINS.items()}
    infer = inference(kb)
    expected = [state for state in KNOWN if "a" in infer(state)]
    assert frozen(kb.states_for("a", within)) == frozen(expected)


@given(related | with_background, st.sampled_from(KNOWN))
def test_a_counterfactual_changes_the_fewest_given_sensors(kb, start):
    def changes(state):
        return sum(state[name] != start[name] for name in DOMAINS)

    infer = inference(kb)
    fewest = min((changes(state) for state in KNOWN if "a" in infer(state)), default=None)
    try:
        change = kb.counterfactual(start, "a")
    except qlearn.QlearnError:
        assert kb._derived_read
        change = None
    if change:
        assert change.changes.keys() <= DOMAINS.keys()
        assert "a" in infer(change.state)
    assert fewest is None or len(change.changes) <= fewest


@settings(max_examples=40)
@given(short, short)
def test_diff_lists_the_states_that_change(old, new):
    before, after, difference = inference(old), inference(new), old.diff(new)
    for changed in difference.changed:
        assert set(changed.before) == before(changed.state) != after(changed.state)
    found = [changed.state for changed in difference.changed if changed.state in KNOWN]
    assert frozen(found) == frozen(s for s in KNOWN if before(s) != after(s))
    assert not difference.counted or difference.count == len(difference.changed)


@settings(max_examples=60)
@given(every_kind, st.sampled_from(KNOWN))
def test_a_correction_changes_one_state(kb, state):
    before, after = inference(kb), inference(kb.revise(state, "a"))
    assert after(state) == {"a"}
    assert all(after(s) == before(s) for s in KNOWN + ANY if s != state)


@settings(max_examples=40)
@given(every_kind, st.sampled_from([".pl", ".json", ".rules"]))
def test_round_trip(tmp_path_factory, kb, suffix):
    kb.save(path := tmp_path_factory.getbasetemp() / f"tied{suffix}")
    assert qlearn.load(path) == kb
