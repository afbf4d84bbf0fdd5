"""Questions treat a number as a number, and say where they stop."""

import itertools
import json

import pytest

import qlearn
from qlearn import KnowledgeBase, Premise, Range, Rule

LOANS = """
sensor income: 12000, 28000, 45000, 90000
sensor region: north, south
true -> approve [0.5]
{} -> reject
"""


@pytest.fixture
def loans(rules):
    return lambda premise: rules(LOANS.format(premise))


def test_diff_gives_regions_and_true_counts(loans):
    difference = loans("income < 40000").diff(loans("income < 30000"))
    (region,) = difference.regions
    assert region.conditions == {"income": (Range(30000, 40000),)}
    assert (difference.count, difference.counted, difference.complete) == (20_000, True, False)
    assert "30000 <= income < 40000: reject -> approve (20,000 states)" in str(difference)
    small = loans("income < 30020").diff(loans("income < 30000"))
    assert (small.count, len(small.changed), small.complete) == (40, 40, True)


def test_diff_looks_beyond_the_values_seen(loans, rules):
    difference = loans("income < 40000").diff(loans("12000 <= income < 40000"))
    assert "income < 12000: reject -> approve (beyond the known values)" in str(difference)
    assert loans("income >= 100000").diff(loans("income >= 100010")).count == 20
    real = rules("true -> a\nx < 1.5 -> b").diff(rules("true -> a\nx < 2.5 -> b"))
    assert (real.count, str(real.regions[0])) == (None, "1.5 <= x < 2.5: a -> b")


def test_diff_says_when_it_stops_counting():
    sensors = {f"s{i}": (0, 1) for i in range(40)}
    top = Rule(Premise(), "a")
    pairs = [Rule(Premise({f"s{i}": 1, f"s{i + 1}": 1}), "b") for i in range(0, 40, 2)]
    old, new = (KnowledgeBase.from_rules(own, sensors) for own in ([top], [top, *pairs]))
    difference = old.diff(new, limit=3)
    assert (len(difference.regions), difference.counted) == (3, False)
    assert difference.count <= 4**20 - 3**20
    assert "states with another answer: at least" in str(difference)


@pytest.mark.parametrize(
    ("premise", "income", "nearest"),
    [
        ("income < 40000", 12000, 40000),
        ("income < 40000", 200_000, 39999),
        ("income <= 100000", 12000, 100_001),
        ("income > 90000", 45000, 90001),
    ],
)
def test_the_smallest_change_is_to_any_number(loans, premise, income, nearest):
    assert loans(premise).counterfactual([income, "north"]).changes == {"income": nearest}


def test_a_real_number_moves_just_past_its_bound(rules):
    kb = rules("sensor rate: 1.5 .. 8.25\ntrue -> a\nrate >= 6 -> b")
    assert [kb.counterfactual([rate]).changes["rate"] for rate in (2, 8)] == [6, 5.999]


def test_the_smallest_change_among_many_rules():
    rules = [Rule(Premise(), "a"), *(Rule(Premise({"x": x}), "b") for x in range(1000, 1600))]
    kb = KnowledgeBase.from_rules(rules)
    assert [kb.counterfactual({"x": x}).changes["x"] for x in (1600, 1200)] == [1599, 999]


def test_a_change_to_any_other_label(rules):
    change = rules("true -> walk [0.6]\nsky=rain -> read").counterfactual({"sky": "rain"})
    assert str(change) == 'sky="(any other value)" gives walk'
    labels = [[f"k{i}"] for i in range(300)]
    kb = qlearn.extract(labels, [i == 7 for i in range(300)], effort="quick")
    assert kb.infer(kb.counterfactual(["k7"]).state) == (False,)


def test_states_are_listed_or_given_as_ranges(loans, cli):
    kb = loans("income < 40000")
    assert len(kb.states_for("reject", "income >= 39980")) == 40
    with pytest.warns(qlearn.QlearnWarning, match="a few values stand for each long stretch"):
        ends = kb.states_for("reject", "region=north")
    assert ends == [{"income": income, "region": "north"} for income in (12000, 39999)]
    assert cli("states", "typed.rules", "approve", "income < 45000", "region=SOUTH").out == (
        "40000 <= income < 45000 & region=south\n"
    )
    assert kb.regions_for("approve", "income > 100000")[0]["income"] == Range(100000, None, False)
    with pytest.warns(qlearn.QlearnWarning, match="more than 30 states"):
        assert len(kb.states_for("reject", "income >= 39980", limit=30)) == 30
    printed = cli("states", "typed.rules", "reject", "income>=39980", "--limit", 30, "--json").out
    assert json.loads(printed)["complete"] is False


def test_a_rule_between_the_values_seen_does_fire(loans):
    kb = loans("30000 <= income < 40000")
    assert (kb.never_fire(), kb.ever("reject").unseen) == ((), False)


def test_a_correction_keeps_every_sensor_that_it_names(rules):
    kb = rules("true -> walk [0.6]\nsky=rain -> read")
    revised = kb.revise({"sky": "rain", "wind": 9}, "hide")
    states = [{"sky": "rain", "wind": 9}, {"sky": "rain", "wind": 2}, {"sky": "rain"}]
    assert list(revised.act_many(states, warn=False)) == ["hide", "read", "read"]
    with pytest.raises(qlearn.InputError, match="missing: wind"):
        kb.revise_many(zip(states[::2], ["hide", "walk"], strict=True))


def test_a_refutation_is_not_repeated_for_unrelated_choices():
    sensors = {f"s{i}": (0, 1) for i in range(64)}
    noise = [Rule(Premise({f"s{i}": 0, f"s{i + 1}": 0}), "stop") for i in range(0, 60, 2)]
    guards = [
        Rule(Premise(zip(("s61", "s62", "s63"), values, strict=True)), "stop")
        for values in itertools.product((0, 1), repeat=3)
    ]
    top = Rule(Premise(), "go")
    assert KnowledgeBase.from_rules([top, *noise, *guards], sensors).never_fire()[0] == top
