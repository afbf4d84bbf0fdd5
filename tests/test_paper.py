"""Algorithm 1 as published."""

from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qlearn

UNSOUND = [(0, 0, 0), (0, 1, 0), (1, 0, 1), (1, 1, 0)], list("abba")


@pytest.mark.parametrize("method", ["paper", "compact"])
@pytest.mark.parametrize("switch", ["auto", "never", 30])
def test_scenarios_give_the_papers_knowledge_bases(method, switch):
    one, two = (qlearn.learn(f"scenario{n}", method=method, switch=switch).kb for n in (1, 2))
    assert oracle.triples(one) == [({}, "east", 1)]
    assert oracle.triples(two) == [
        ({}, "east", Fraction(7, 9)),
        ({"y": 0}, "north", 1),
        ({"x": 7}, "south", 1),
    ]


def test_example_2(rules):
    kb = rules("sensors: t, u\ntrue -> a1 [0.6]\nt=t1 -> a2 [0.9]")
    assert kb.infer({"t": "t2", "u": "u1"}) == ("a1",)
    assert kb.infer({"t": "t1", "u": "u1"}) == ("a2",)


def test_the_unsound_case_is_reported_by_paper_and_right_by_default():
    with pytest.warns(qlearn.QlearnWarning, match="1 of the 4 states wrong .s1=0 s2=1 s3=0"):
        kb = qlearn.extract(*UNSOUND, method="paper")
    half = Fraction(1, 2)
    assert oracle.triples(kb) == [
        ({}, "a", half),
        ({}, "b", half),
        ({"s3": 1}, "b", 1),
        ({"s3": 0}, "a", Fraction(2, 3)),
    ]
    assert kb.about["fidelity"] == 0.75
    assert list(qlearn.extract(*UNSOUND).act_many(UNSOUND[0])) == UNSOUND[1]


@pytest.mark.filterwarnings("ignore::qlearn_bridge.QlearnWarning")
@given(
    st.dictionaries(
        st.tuples(*[st.integers(0, 2)] * 4),
        st.sets(st.integers(0, 2), min_size=1, max_size=2),
        min_size=1,
        max_size=18,
    )
)
def test_paper_agrees_with_all_subsets(table):
    q = [[action in right for action in range(3)] for right in table.values()]
    kb = qlearn.extract_q(list(table), q, method="paper")
    cases = [(dict(zip(kb.sensors, state, strict=True)), right) for state, right in table.items()]
    expected, ours = oracle.algorithm1(cases), oracle.triples(kb)
    assert {(frozenset(p.items()), a, w) for p, a, w in ours} <= expected
    answers = [oracle.infer([(dict(p), a, w) for p, a, w in expected], state) for state, _ in cases]
    assert [set(kb.infer(state)) for state, _ in cases] == answers
    for i in range(len(ours)):  # step 6 has left nothing to drop
        fewer = ours[:i] + ours[i + 1 :]
        assert not ours[i][0] or [oracle.infer(fewer, state) for state, _ in cases] != answers


def test_exploding_premises_name_the_compact_method():
    rng = np.random.default_rng(0)
    with pytest.raises(qlearn.LimitError, match="compact"):
        qlearn.extract(rng.integers(0, 3, (2000, 40)), rng.integers(0, 2, 2000), method="paper")
