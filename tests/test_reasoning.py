"""Inference, questions and corrections, against brute force over small state spaces."""

import itertools
import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qlearn
from qlearn import KnowledgeBase, Premise, Range, Rule
from qlearn.knowledge.sensors import Span

DOMAINS = {"x": (0, 1, 2, 3), "n": Span(0, 6, integers=True), "c": ("red", "green", True)}
KNOWN = [
    dict(zip(DOMAINS, s, strict=True)) for s in itertools.product(range(4), range(7), DOMAINS["c"])
]
BEYOND = [{"x": x, "n": n, "c": "red"} for x in (-5, 2, 4, 50) for n in (-1, 3, 7)]
ANY = [
    dict(zip(DOMAINS, s, strict=True))
    for s in itertools.product(
        [None, -1, 0, 1, 1.5, 2, 3, 9],
        [None, -2, 0, 2, 2.5, 3, 4, 6, 7],
        [None, "red", "green", True, 1],
    )
]

ranges = st.sampled_from(
    [
        Range(2),
        Range(None, 2),
        Range(1, 3),
        Range(2, None, False),
        Range(None, 3, includes_high=True),
        Range(2, 3, False),
    ]
)
premises = st.fixed_dictionaries(
    {},
    optional={
        "x": st.integers(0, 3) | ranges,
        "n": st.integers(2, 4) | ranges,
        "c": st.sampled_from(DOMAINS["c"]),
    },
)
actions = st.sampled_from("abc")
single_rules = st.builds(
    Rule,
    premises.map(Premise),
    actions,
    st.sampled_from([Fraction(1), Fraction(1, 2), Fraction(9, 10)]),
)
bases = st.lists(single_rules, min_size=1, max_size=9).map(
    lambda rules: KnowledgeBase.from_rules(rules, DOMAINS, "abc")
)


def inferred(kb, states):
    rows = kb.infer_many(states, warn=False).tolist()
    return [tuple(itertools.compress(kb.actions, row)) for row in rows]


@settings(max_examples=settings.default.max_examples // 2)
@given(bases)
def test_every_way_to_infer_agrees_with_algorithm_2(kb):
    rules = oracle.triples(kb)
    expected = [oracle.infer(rules, state) for state in ANY]
    assert [set(kb.infer(state)) for state in ANY] == expected
    assert [set(why.actions) for why in kb.explain_many(ANY, warn=False)] == expected
    assert [set(actions) for actions in inferred(kb, ANY)] == expected


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("rows", [50, 140_000])
@pytest.mark.parametrize("high", [6, 250])
def test_act_many_on_arrays(taxi, dtype, rows, high):
    states = np.random.default_rng(0).integers(0, high, (rows, 4)).astype(dtype)
    states[::2] %= 4
    picked = slice(None, None, rows // 50 + 1)
    actions = taxi.act_many(states, warn=False)
    assert actions[picked].tolist() == [taxi.act(state) for state in states[picked]]


def test_act_many_on_many_constant_columns():
    sensors = {f"s{i}": None for i in range(70)}
    kb = KnowledgeBase.from_rules([Rule(Premise({s: 0}), "go") for s in sensors], sensors)
    assert set(kb.act_many(np.zeros((200, 70), int))) == {"go"}


def test_many_tied_actions():
    kb = KnowledgeBase.from_rules([Rule(Premise(), n) for n in range(100)], {"x": None})
    assert (kb.infer([0]), kb.act([0]), kb.act_many([[0]])[0]) == (tuple(range(100)), 0, 0)


def test_states_are_checked_and_unseen_values_fall_through(river):
    assert (
        river.infer({"x": 99, "y": 2.5})
        == river.infer([np.nan, None])
        == river.infer([np.inf, 5])
        == ("east",)
    )
    for state in ({"z": 1}, [1], [1, 2, 3], "00", 7):
        with pytest.raises(qlearn.InputError, match="x, y"):
            river.infer(state)
    with pytest.raises(qlearn.InputError, match="x, y"):
        river.act_many(np.zeros((3, 3)))
    assert len(river.act_many([])) == 0


def test_explanations_and_printing(river):
    why = river.explain([0, 0])
    assert (why.winners, why.overridden) == (river.rules[1:2], river.rules[:1])
    assert (
        str(river)
        == "level 0\n  true -> east [0.78]\nlevel 1\n  y=0 -> north [1.00]\n  x=7 -> south [1.00]"
    )
    assert (
        river.outline()
        == "normally east [0.78]\n  except when y=0: north [1.00]\n  except when x=7: south [1.00]"
    )
    assert river.infer([7, 0]) == ("north", "south")
    assert pickle.loads(pickle.dumps(river)).explain([0, 0]) == why


@given(bases, actions, st.sampled_from(KNOWN))
def test_why_not(kb, action, state):
    answer = kb.why_not(state, action)
    assert answer.inferred == (action in kb.infer(state))
    rules = [] if answer.inferred else [rule for rule in kb.rules if rule.action == action]
    assert {objection.rule for objection in answer.objections} == set(rules)
    for objection in answer.objections:
        assert objection.unmet == {
            s: t for s, t in objection.rule.premise.items() if not oracle.passes(t, state[s])
        }
        assert objection.unmet or objection.overridden_by == kb.explain(state).winners


@given(bases, actions, premises)
def test_ever_gives_a_state_or_a_sound_proof(kb, action, when):
    rules, verdict = oracle.triples(kb), kb.ever(action, when)
    taking = [s for s in KNOWN if oracle.holds(when, s) and action in oracle.infer(rules, s)]
    assert (bool(verdict) and not verdict.unseen) == bool(taking)
    if verdict:
        assert oracle.holds(when, verdict.state)
        assert action in oracle.infer(rules, verdict.state)
        return
    assert {step.rule for step in verdict.proof} == {r for r in kb.rules if r.action == action}
    for step, state in itertools.product(verdict.proof, ANY):
        if oracle.holds(when, state) and oracle.holds(step.rule.premise, state):
            assert any(oracle.holds(rival.premise, state) for rival in step.overridden_by)


@given(bases, actions, premises)
def test_states_for_lists_each_state_once(kb, action, when):
    rules = oracle.triples(kb)
    taking = [s for s in KNOWN if oracle.holds(when, s) and action in oracle.infer(rules, s)]
    assert sorted(map(str, kb.states_for(action, when))) == sorted(map(str, taking))


def test_ever_needs_no_list_of_states():
    sensors = {f"s{i}": (0, 1, 2) for i in range(60)}
    guards = [Rule(Premise({"s0": 1, "s59": value}), "stop") for value in range(3)]
    kb = KnowledgeBase.from_rules([Rule(Premise({"s0": 1}), "go"), *guards], sensors)
    assert kb.ever("go").unseen
    assert not kb.ever("go", "s59=2")


def test_states_for_lists_all_known_values(river):
    assert river.states_for("south", "y >= 4") == [{"x": 7, "y": 4}, {"x": 7, "y": 5}]
    assert len(river.states_for("east")) == 35


@given(bases, st.sampled_from(KNOWN), st.none() | actions)
def test_the_smallest_change(kb, state, action):
    rules, now = oracle.triples(kb), set(kb.infer(state))

    def wanted(other):
        found = oracle.infer(rules, other)
        return action in found if action else found and not found & now

    def cost(other):
        widths = {"x": 3, "n": 6}
        moved = [s for s in other if not oracle.same(other[s], state[s])]
        steps = [Fraction(abs(other[s] - state[s]), widths[s]) if s in widths else 1 for s in moved]
        return len(moved), sum(steps)

    change = kb.counterfactual(state, action)
    assert (change and cost(change.state)) == min(map(cost, filter(wanted, KNOWN)), default=None)
    assert change is None or (wanted(change.state) and change.actions == kb.infer(change.state))


def test_numbers_move_least(rules):
    kb = rules("sensor age: integers 0 .. 99\ntrue -> no\n20 <= age < 30 -> yes\nage >= 80 -> yes")
    assert [kb.counterfactual([age]).changes["age"] for age in (5, 40, 70, 27)] == [20, 29, 80, 30]


@given(bases)
def test_rules_that_never_fire(kb):
    fired = {rule for why in kb.explain_many(KNOWN) for rule in why.winners}
    assert set(kb.never_fire()) == set(kb.rules) - fired
    assert all(
        rule in kb.explain(s).winners for rule, states in kb.examples().items() for s in states
    )


@settings(max_examples=settings.default.max_examples // 2)
@given(
    bases,
    st.lists(st.tuples(st.sampled_from(KNOWN), st.sampled_from("abcd")), min_size=1, max_size=3),
)
def test_a_correction_changes_one_state_only(kb, pairs):
    for state, action in pairs:
        revised = kb.revise(state, action)
        assert revised.infer(state) == (action,)
        assert len(revised) <= len(kb) + (kb.infer(state) != (action,))
        answers = zip(
            ANY + KNOWN, inferred(kb, ANY + KNOWN), inferred(revised, ANY + KNOWN), strict=True
        )
        assert all(oracle.holds(state, s) for s, before, after in answers if before != after)
        kb = revised


@given(
    bases,
    st.lists(st.tuples(st.sampled_from(KNOWN), actions), max_size=8, unique_by=lambda p: str(p[0])),
)
def test_many_corrections_change_their_states_only(kb, pairs):
    revised = kb.revise_many(pairs)
    answers = zip(
        ANY + KNOWN, inferred(kb, ANY + KNOWN), inferred(revised, ANY + KNOWN), strict=True
    )
    for state, before, after in answers:
        told = [
            (action,) for given, action in pairs if given == state and oracle.holds(given, state)
        ]
        assert [after] == (told or [before])


def test_a_correction_inside_a_range_keeps_weights_honest():
    kb = qlearn.extract([[n] for n in range(10)], [n > 5 for n in range(10)]).revise([8], False)
    assert [kb.act([n]) for n in (7, 8, 9)] == [True, False, True]
    assert max(rule.weight for rule in kb.rules) == 1


def test_corrections_are_checked(river):
    with pytest.raises(qlearn.InputError, match="missing: y"):
        river.revise({"x": 1}, "west")
    with pytest.raises(qlearn.InputError, match="two actions"):
        river.revise_many([([1, 1], "west"), ([1, 1], "north")])


@settings(max_examples=settings.default.max_examples // 2)
@given(bases, bases)
def test_diff(old, new):
    difference = old.diff(new)
    assert set(old.rules) - set(difference.removed) | set(difference.added) == set(new.rules)
    listed = [change.state for change in difference.changed]
    assert len({tuple(state.items()) for state in listed}) == len(listed)
    assert all(
        (c.before, c.after) == (old.infer(c.state), new.infer(c.state)) for c in difference.changed
    )
    answers = [(state, old.infer(state), new.infer(state)) for state in KNOWN + BEYOND]
    changed = [state for state, before, after in answers[: len(KNOWN)] if before != after]
    assert sorted(map(str, listed)) == sorted(map(str, changed))
    assert (difference.count, difference.complete) == (len(changed), True)
    assert sum(region.count for region in difference.regions) == len(changed)
    for state, before, after in answers:
        around = [
            (region.before, region.after)
            for region in difference.regions
            if all(
                any(oracle.passes(c, state[s]) for c in tests)
                for s, tests in region.conditions.items()
            )
        ]
        assert around == [(before, after)] * (before != after)


@given(bases)
def test_the_lattice_is_the_hasse_diagram(kb):
    values = [-1, 0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 9, *DOMAINS["c"]]

    def implies(one, other):
        return all(
            s in one and all(oracle.passes(t, v) for v in values if oracle.passes(one[s], v))
            for s, t in other.items()
        )

    order = nx.DiGraph()
    order.add_nodes_from(range(len(kb)))
    for (i, general), (j, specific) in itertools.permutations(enumerate(kb.rules), 2):
        if implies(specific.premise, general.premise) and not implies(
            general.premise, specific.premise
        ):
            order.add_edge(i, j)
    lattice = kb.lattice()
    assert set(lattice.edges) == set(nx.transitive_reduction(order).edges)
    assert [lattice.nodes[i]["rule"] for i in lattice] == list(kb.rules)
    for i, j, kind in lattice.edges(data="kind"):
        assert kind == ("refinement" if kb.rules[i].action == kb.rules[j].action else "exception")
