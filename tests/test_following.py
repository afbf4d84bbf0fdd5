"""What is printed leads a reader to the inferred action; corrections by conditions."""

import csv
import json
import pickle
import re
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import oracle
import pytest
from conftest import swipl
from hypothesis import given, settings
from hypothesis import strategies as st
from test_ties import ANY, DERIVED, KNOWN, TESTS, every_kind, full, premises, with_gaps

import qlearn
from qlearn import KnowledgeBase, Premise, Range, Rule, Span
from qlearn.knowledge.syntax import Names, parse_premise

pytestmark = pytest.mark.filterwarnings("ignore:.*unseen value")


def holds(text, kb, state):
    names = Names.declared(kb.domains, kb.types, ["double"])
    return oracle.holds(parse_premise(text, names), full(state))


def read_outline(kb, outline, state):
    """The actions of the lines that hold, and that nothing written beside them beats."""
    line = r"(?: *(\d+)\. )?( *)(?:normally|.*?when (.*):) (\w)(?:, unless (.*) holds)?"
    lines, path = [], []
    for number, indent, premise, action, unless in re.findall(f"^{line}", outline, re.MULTILINE):
        path[len(indent) // 2 :] = [holds(premise, kb, state)]
        lines.append((number, len(path), all(path), action, re.findall(r"\d+", unless)))
    holding = {number for number, _, met, _, _ in lines if met}
    answers = set()
    for place, (_, depth, met, action, unless) in enumerate(lines):
        end = next((i for i in range(place + 1, len(lines)) if lines[i][1] <= depth), len(lines))
        excepted = any(own[2] for own in lines[place + 1 : end])
        answers |= {action} if met and not excepted and not holding & set(unless) else set()
    first = min(((int(n), action) for n, _, met, action, _ in lines if met and n), default=None)
    return answers, first


@settings(max_examples=50)
@given(every_kind)
def test_the_outline_and_the_list_lead_to_the_inferred_action(kb):
    outline = kb.outline()
    listed = re.findall(r"^ *\d+\. (.*) -> (\w)", kb.numbered_list(), re.MULTILINE)
    for state in ANY[::7]:
        inferred = kb.infer(state)
        answers, first = read_outline(kb, outline, state)
        assert answers <= set(inferred)
        assert first[1] == inferred[0] if first else bool(answers) == bool(inferred)
        followed = [action for premise, action in listed if holds(premise, kb, state)]
        assert followed[:1] == list(inferred[:1])


def test_a_heavier_rule_beside_an_exception_is_named(rules):
    kb = rules("true -> died [0.66]\nclass=third -> died [0.81]\nsex=female -> survived [0.66]")
    assert "except when sex=female: survived, unless rule 1 holds" in kb.outline()
    assert "ties with rule 2" in rules("a=1 -> x\nb=1 -> y").numbered_list()


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    states = rng.integers(0, 4, (400, 3))
    actions = np.where(rng.random(400) < 0.15, 2, (states[:, 0] > 1) ^ (states[:, 1] == 0))
    with pytest.warns(qlearn.QlearnWarning, match="conflict"):
        return qlearn.extract(states, actions, max_rules=5, effort="quick"), states, actions


def test_each_rule_counts_the_rows_that_it_decides(log):
    kb, states, actions = log
    order = kb.decision_list()
    named = [dict(zip(kb.sensors, state, strict=True)) for state in states.tolist()]
    firsts = [next(rule for rule in order if oracle.holds(rule.premise, own)) for own in named]
    decides = Counter(firsts)
    right = Counter(rule for rule, own in zip(firsts, actions, strict=True) if rule.action == own)
    assert [rule.tally for rule in order] == [(decides[rule], right[rule]) for rule in order]
    assert kb.numbered_list(states, actions) == kb.numbered_list()
    assert "tally" not in kb.about


def test_the_counts_are_stored_until_the_rules_change(log, tmp_path):
    kb = log[0]
    for name in ("kb.pl", "kb.json"):
        kb.save(tmp_path / name)
        assert qlearn.load(tmp_path / name).numbered_list() == kb.numbered_list()
    assert pickle.loads(pickle.dumps(kb)).numbered_list() == kb.numbered_list()
    decides, right = kb.decision_list()[0].tally
    assert f"(decides {decides}, right in {right})" in swipl(tmp_path / "kb.pl", "show_list")
    moved = [*kb.rules[:-1], replace(kb.rules[-1], action=7)]
    for changed in (
        kb.revise([0, 0, 0], 7),
        kb.revise("s1=0", 7),
        KnowledgeBase.from_rules(kb.rules[:-1], kb.domains),
        KnowledgeBase.from_rules(moved, kb.domains),
    ):
        assert not any(rule.tally for rule in changed.rules)


def test_tables_of_rules_and_the_command_follow_the_list(log, cli):
    (kb := log[0]).save("kb.pl")
    expected = [str(rule.premise) for rule in kb.decision_list()]
    kb.save("kb.csv")
    rows = list(csv.DictReader(Path("kb.csv").read_text().splitlines()))
    assert [row["premise"] for row in rows] == expected
    assert sum(int(row["decides"]) for row in rows) == 400
    kb.save("kb.md")
    assert Path("kb.md").read_text().splitlines()[len(kb) + 1].startswith(f"| {len(kb)} | 0 | true")
    assert cli("show", "kb.pl", "--list").out == kb.numbered_list() + "\n"
    Path("new.csv").write_text("s1,s2,s3,action\n0,0,0,1\n0,0,0,2\n")
    counted = json.loads(cli("show", "kb.pl", "--table", "new.csv", "--json").out)["rules"]
    assert [(r["decides"], r["right"]) for r in counted if r["decides"]] == [(2, 1)]


@settings(max_examples=80)
@given(every_kind, st.data(), st.sampled_from("abd"))
def test_a_condition_changes_all_its_states_and_no_others(kb, data, action):
    when = data.draw(premises(TESTS | DERIVED if kb._derived_read else TESTS).filter(len))
    revised = kb.revise(str(when), action)
    old, new = oracle.triples(kb), oracle.triples(revised)
    for state in map(full, ANY[::2] + KNOWN[::2]):
        expected = {action} if oracle.holds(when, state) else oracle.infer(old, state)
        assert oracle.infer(new, state) == expected
    assert len(revised) <= 2 * len(kb) + 1
    assert kb._derived_read or revised.revise(str(when), action) == revised


@settings(max_examples=40)
@given(with_gaps, premises(TESTS).filter(len), st.sampled_from(KNOWN))
def test_an_edited_rule_file_says_what_the_corrected_rules_do(tmp_path_factory, kb, when, state):
    kb.save(path := tmp_path_factory.mktemp("edited") / "kb.rules")
    lines = path.read_text().splitlines()
    path.write_text("".join(f"{line}  # note {n}.\n" for n, line in enumerate(lines)))
    revised = qlearn.load(path).revise(str(when), "d").revise({**state, "c": "new"}, "a")
    revised.save(path)
    again = qlearn.load(path)
    assert (again, again.domains, again.actions) == (revised, revised.domains, revised.actions)
    assert all(f"# note {n}." in path.read_text() for n in range(len(lines)))


OWNED = """\
sensors: age, income, region  # as in the form
true -> reject [0.5]
income >= 40000 & region=north -> approve
# added by the policy owner
age < 18 -> reject
"""


def test_the_command_keeps_the_file_as_it_was_written(cli):
    Path("kb.rules").write_text(OWNED)
    cli("revise", "kb.rules", "age < 18", "--action", "reject", "-o", "kb.rules")
    added = "\n# added by a correction\nage < 18 & income >= 40000 & region=north -> reject [1]\n"
    assert Path("kb.rules").read_text() == OWNED + added
    assert "already right" in cli("revise", "kb.rules", "age<=3", "--action", "reject").out
    assert "--when" in cli("revise", "kb.rules", "region=north", "--action", "ask", status=2).err
    cli("revise", "kb.rules", "--when", "region=north", "--action", "ask", "-o", "new.rules")
    assert "# removed by a correction: income >= 40000" in Path("new.rules").read_text()
    assert qlearn.load("new.rules").act({"age": 3, "region": "north"}) == "ask"


def test_conditions_on_what_the_rules_did_not_know(rules, tmp_path):
    for text in (
        "true -> walk\nsky=rain -> read",
        "sensors: sky, age\ntrue -> walk\nsky=rain -> read",
    ):
        rules(text).revise({"age": Range(None, 3)}, "sleep").save(tmp_path / "new.rules")
        kb = qlearn.load(tmp_path / "new.rules")
        assert [kb.act({"sky": "rain", "age": age}) for age in (2.5, 3)] == ["sleep", "read"]
    with pytest.warns(qlearn.QlearnWarning, match="no value rian until now"):
        rules("sensor sky: sun, rain\ntrue -> walk").revise("sky=rian", "read")
    with pytest.raises(qlearn.InputError, match="unknown sensor 'aeg'"):
        rules(OWNED).revise("aeg < 18", "reject")


def test_a_rule_for_gaps_is_not_called_needless(cli):
    Path("kb.rules").write_text("sensor x: 0 .. 9\ntrue -> ask\nx < 5 -> a\nx >= 5 -> b\n")
    assert (
        "but it fires only with an unseen or missing" in cli("show", "kb.rules", "--never-fire").out
    )


def test_states_in_doubt_are_not_passed_over_in_silence(tmp_path):
    kb = KnowledgeBase.from_rules(
        [
            Rule(Premise(), "a"),
            Rule(Premise({"square": 12.25**2}), "b"),
            Rule(Premise({"k": 2, "m": 2}), "b"),
        ],
        {"x": Span(0.5, 100), "k": (1, 2), "m": (1, 2)},
        about={"background": "derived(square, S, V) :- memberchk(x=X, S), V is X * X."},
    )
    for question in (kb.states_for, kb.regions_for):
        with pytest.warns(qlearn.QlearnWarning, match="neither found nor ruled out"):
            assert question("b", "k=1") == []
    change = kb.counterfactual({"x": 3, "k": 1, "m": 1}, "b")
    assert (change.changes, change.smallest) == ({"k": 2, "m": 2}, False)
    assert "not ruled out" in str(change)
    assert kb.ever_fire(kb.rules[1:2])[0].unknown
    kb.save(tmp_path / "kb.pl")
    goal = """assertz((user:message_hook(_, warning, _) :- writeln(warned))),
        \\+ taken_in(b, [k=1], _), what_changes([x=3, k=1, m=1], _, b)"""
    assert swipl(tmp_path / "kb.pl", goal) == "warned\nwarned\n"


@settings(max_examples=40)
@given(every_kind, st.sampled_from(KNOWN))
def test_few_known_values_leave_no_doubt(kb, state):
    with warnings.catch_warnings(action="error"):
        kb.regions_for("a")
    change = kb.counterfactual(state)
    assert change is None or change.smallest
