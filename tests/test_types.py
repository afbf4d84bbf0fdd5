"""Each sensor has one type, and every door turns values into it alike."""

import datetime as dt
import json
import os
import subprocess
import sys
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import ROOT, swipl
from hypothesis import given, settings
from hypothesis import strategies as st

import qlearn
from qlearn import Range

TYPED = """
sensor income: 12000, 45000, 90000
sensor vip: False, True
sensor signed: 2024-01-01 .. 2024-12-31
sensor zip: "02134", "10001"
sensor sky: sun, rain
gaps: income, vip, signed, zip, sky
true -> top [0.5]
income < 40000 -> low
vip=True -> free
signed < 2024-07-01 -> old
zip="10001" -> city
sky=rain -> read
"""
NONE = dict.fromkeys(["income", "vip", "signed", "zip", "sky"])


def test_types_are_found_and_stored(tmp_path):
    states = {
        "label": ["a", 1],
        "code": ["aB", "Ab"],
        "boolean": [True, False],
        "integer": [1.0, 2.0],
        "real": [1, Decimal("2.5")],
        "date": [dt.date(2024, 1, 1), dt.datetime(2024, 1, 2)],
        "datetime": [dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 8, 30, 0, 250)],
        "any": [None, None],
    }
    kb = qlearn.extract(states, ["x", "y"])
    assert dict(kb.types) == {name: name for name in states}
    for suffix in ("pl", "json", "rules"):
        kb.save(path := tmp_path / f"kb.{suffix}")
        assert (qlearn.load(path).types, qlearn.load(path).domains) == (kb.types, kb.domains)


@pytest.mark.parametrize(
    ("sensor", "value", "action"),
    [
        ("income", "12000", "low"),
        ("income", "39999.5", "low"),
        ("income", "$12,000.00", "low"),
        ("income", "12.000,50 €", "low"),
        ("income", "n/a", "top"),
        ("vip", 1, "free"),
        ("vip", 0.0, "top"),
        ("vip", "TRUE", "free"),
        ("vip", "yes", "free"),
        ("signed", "2024-06-30", "old"),
        ("signed", "30 Jun 2024", "old"),
        ("signed", dt.datetime(2024, 6, 30, 23, 59), "old"),
        ("signed", pd.Timestamp("2024-07-01 01:00+02:00"), "old"),
        ("signed", np.datetime64("2024-07-01"), "top"),
        ("zip", 10001, "city"),
        ("zip", 10001.0, "city"),
        ("sky", "RAIN", "read"),
    ],
)
def test_every_door_reads_a_value_alike(rules, cli, sensor, value, action):
    kb, state = rules(TYPED), {**NONE, sensor: value}
    frame = pd.DataFrame([state])
    frame.to_csv("states.csv", index=False)
    assert kb.infer(state) == kb.explain(state).actions == (action,)
    assert kb.act_many([state]) == kb.act_many(frame) == [action]
    assert kb.explain_many(frame)[0].actions == (action,)
    assert cli("infer", "typed.rules", f"{sensor}={value}").out == f"{action}\n"
    assert cli("infer", "typed.rules", "--states", "states.csv").out == f"{action}\n"


def test_the_shell_reads_values_alike(rules, tmp_path):
    rules(TYPED).save(path := tmp_path / "kb.pl")
    states = "[income=\"12000\", vip=1, signed='2024-06-30', signed=date(2024,7,1), zip=10001]"
    assert swipl(path, f"findall(A, (member(S, {states}), infer([S], A)), L), print(L)") == (
        "[low,free,old,top,city]"
    )
    goal = "catch(infer([income=high], _), error(qlearn(E), _), print(E))"
    assert swipl(path, goal) == "unfit_value(income,integer,high)"
    assert swipl(path, "infer([sky=' Rain'], A), print(A)") == "read"


@pytest.mark.parametrize(
    ("sensor", "value"),
    [("income", "high"), ("income", True), ("vip", 2), ("signed", 45470), ("signed", "2024-02-30")],
)
def test_a_value_of_another_type_is_refused_with_sensor_and_row(rules, cli, sensor, value):
    kb, state = rules(TYPED), {**NONE, sensor: value}
    for ask in (kb.infer, kb.explain, kb.counterfactual):
        with pytest.raises(qlearn.InputError, match=f"sensor '{sensor}'"):
            ask(state)
    for ask in (kb.act_many, kb.explain_many):
        with pytest.raises(qlearn.InputError, match=f"row 1: sensor '{sensor}'"):
            ask([NONE, state])
    pd.DataFrame([NONE, state]).to_csv("states.csv", index=False)
    message = cli("infer", "typed.rules", "--states", "states.csv", status=2).err
    assert f"line 3, column '{sensor}'" in message


def test_a_sensor_that_no_rule_reads_has_its_type_too():
    kb = qlearn.extract([[0, 5], [1, 5]], ["a", "b"])
    assert kb.infer([0, np.int64(6)]) == kb.infer([0, "6"]) == ("a",)
    for ask, given_state in ((kb.infer, [0, "six"]), (kb.act_many, [[0, "six"]])):
        with pytest.raises(qlearn.InputError, match="'s2'"):
            ask(given_state)


def test_a_table_needs_the_columns_that_the_rules_read(rules):
    kb = rules(TYPED)
    for table in (pd.DataFrame({"income": [1]}), {"income": [1]}, pa.table({"income": [1]})):
        with pytest.raises(qlearn.InputError, match="the rules read vip, signed, zip, sky"):
            kb.act_many(table)
    assert kb.act_many([{"income": 12000}]) == ["low"]


@pytest.mark.parametrize("declared", ['sensor zip: "02134", "10001"\n', ""])
def test_a_batch_counts_its_unseen_labels(rules, declared):
    kb = rules(f'{declared}true -> far\nzip="02134" -> near')
    with pytest.warns(qlearn.QlearnWarning, match="zip has an unseen value in 2 of 3 rows .2134"):
        assert list(kb.act_many({"zip": [2134, 10001, 2134]})) == ["far"] * 3


@pytest.mark.parametrize("words", [("TRUE", "FALSE"), ("true", "false"), ("yes", "no")])
def test_rules_from_a_file_answer_a_frame_of_booleans(cli, tmp_path, words):
    (tmp_path / "t.csv").write_text("vip,fee\n{},free\n{},pay\n".format(*words))
    cli("extract", "t.csv", "-o", "kb.pl")
    kb = qlearn.load("kb.pl")
    assert list(kb.act_many(pd.DataFrame({"vip": [True, False]}))) == ["free", "pay"]


def test_labels_that_differ_in_case_or_look_like_numbers(cli, tmp_path):
    others = "".join(f"k{i},go\n" for i in range(20))
    (tmp_path / "t.csv").write_text(f"code,act\naB,stop\nAb,go\n100,go\n{others}")
    for name in ("kb.pl", "kb.rules"):
        cli("extract", "t.csv", "-o", name)
        assert "100.0%" in cli("check", name, "t.csv").out
        assert cli("infer", name, "code=Ab").out == "go\n"
        assert "+ code=Ab -> stop" in cli("revise", name, "code=Ab", "--action", "stop").out
        assert '+ code="100" -> stop' in cli("revise", name, "code=100", "--action", "stop").out


@pytest.mark.filterwarnings("ignore:.*restates the action")
def test_the_classifier_takes_its_data_in_any_form():
    frame = pd.DataFrame(
        {
            "kind": pd.Series(["a", "b"] * 10, dtype="category"),
            "vip": [i % 4 < 2 for i in range(20)],
            "visits": pd.array([*range(19), None], "Int64"),
            "signed": pd.date_range("2024-01-01", periods=20),
        }
    )
    labels = np.where(frame.vip, frame.kind.astype(str), "c")
    model = qlearn.RuleClassifier(effort="quick").fit(frame, labels)
    assert (model.predict(frame) == labels).all()
    with pytest.warns(UserWarning, match="feature names"):
        assert (model.predict(frame.to_numpy().tolist()) == labels).all()
    numbers = np.random.default_rng(0).normal(size=(40, 2))
    model.fit(numbers, labels := numbers[:, 0] > 0)
    assert (model.predict(numbers.astype(str)) == labels).all()
    model.fit(flags := pd.DataFrame({"x": numbers[:, 1], "vip": labels}), labels)
    with pytest.warns(UserWarning, match="feature names"):
        assert (model.predict(flags.to_numpy(float)) == labels).all()


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table, dict])
@pytest.mark.parametrize("spell", [lambda day: day, lambda day: f"{day:%d %b %Y}"])
def test_dates_in_memory_get_one_round_threshold(container, spell):
    days = [dt.datetime(2024, 1, 3) + dt.timedelta(9 * i) for i in range(40)]
    states = container({"signed": [*map(spell, days), None], "n": [1] * 41})
    fees = ["old" if day.month < 4 else "new" for day in days] + ["new"]
    kb = qlearn.extract(states, fees)
    assert str(kb.rules[1]) == "signed < 2024-04-01 -> old [1.00]"
    assert (len(kb), list(kb.act_many(states))) == (2, fees)


def test_text_in_memory_is_read_unless_it_is_text_on_purpose():
    states = {
        "money": ["$5", "$1,200.50", "$7"],
        "gaps": [4, "n/a", 6],
        "codes": ["1", "2", "3"],
        "places": ["3,4", "1,2", "0,5"],
        "kept": ["5%", "6%", "7%"],
    }
    kb = qlearn.extract(states, list("abc"), categorical=["kept"])
    assert list(kb.types.values()) == ["real", "integer", "label", "label", "label"]
    with pytest.raises(qlearn.InputError, match="row 20, sensor 's1': 'lost' is no number"):
        qlearn.extract([[n] for n in [*range(20), "lost"]], [0] * 21)


@settings(max_examples=settings.default.max_examples // 3)
@given(st.lists(st.datetimes(), min_size=2, max_size=6, unique=True), st.booleans())
def test_moments_of_any_age_are_told_apart(tmp_path_factory, moments, categorical):
    actions = list(range(len(moments)))
    kb = qlearn.extract({"t": moments}, actions, effort="quick", categorical=categorical)
    for suffix in ("pl", "json", "rules"):
        kb.save(path := tmp_path_factory.getbasetemp() / f"moments.{suffix}")
        assert qlearn.load(path) == kb
    assert [kb.act([m]) for m in moments] == list(kb.act_many({"t": moments})) == actions
    assert [why.actions for why in kb.explain_many({"t": moments})] == [(a,) for a in actions]
    assert kb.counterfactual(moments[:1], 1).actions == (1,)


def test_questions_on_dates(rules):
    kb = rules(TYPED)
    start = {"income": 50_000, "vip": False, "zip": "02134", "sky": "sun"}
    assert kb.counterfactual({**start, "signed": "2024-09-09"}, "old").changes == {
        "signed": dt.date(2024, 6, 30)
    }
    assert not kb.ever("old", {"signed": Range(dt.date(2024, 7, 1))})
    assert len(kb.states_for("old", {**start, "signed": Range(dt.date(2024, 6, 1))})) == 30


def test_a_long_integer_beside_a_float(rules):
    kb = rules("true -> no\nt=1700000000000000001 -> yes")
    for value, action in ((1.7e18, "no"), (1700000000000000001, "yes")):
        state = {"t": value}
        assert kb.infer(state) == kb.explain(state).actions == (action,)
        assert kb.act_many({"t": np.array([value])}) == [action]


def test_prolog_facts_are_typed_as_pythons_are(tmp_path):
    facts = """[sensors([colour, n]), best(["red", 1], a), best([red, 1.0], a), best([red, 2], b),
                best(["blue", 1.0], "b"), best([blue, 2.0], b)]"""
    goal = f"extract_kb({facts}, [], KB), save_kb('{tmp_path}/kb.pl', KB)"
    swipl(ROOT / "prolog" / "qlearn.pl", goal)
    states = [["red", 1], ["red", 2], ["blue", 1], ["blue", 2]]
    expected, kb = (
        qlearn.extract(states, list("abbb"), ["colour", "n"]),
        qlearn.load(tmp_path / "kb.pl"),
    )
    assert (str(kb), kb.types, kb.domains) == (str(expected), expected.types, expected.domains)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensor x: 0 .. 9\ntrue -> a\nx=high -> b", "line 3: .*type real.*never hold"),
        ("sensor x is date\nx > 3 -> b", "line 2: .*type date"),
        ("sensor x is colour\ntrue -> a", "line 1: unknown type"),
        ("sensor x is boolean: 1, 2\ntrue -> a", "do not fit"),
    ],
)
def test_rules_must_fit_their_sensors(rules, text, message):
    with pytest.raises(qlearn.InputError, match=message):
        rules(text)


def test_letter_case_is_unicodes():
    """Letters that Unicode has added since the table was made stay as they are."""
    letters = [c for c in map(chr, range(0x20000)) if c.lower() != c or c.upper() != c]
    goal = (
        "read(Codes), atom_codes(Text, Codes), lower_case(Text, Lower), upper_case(Text, Upper),"
        "forall(member(A, [Lower, Upper]), (atom_codes(A, Own), write(Own), nl))"
    )
    out = swipl(ROOT / "prolog/core/letters.pl", goal, input=f"{[*map(ord, letters)]}.\n")
    lower, upper = (map(chr, json.loads(line)) for line in out.splitlines())
    later = int(unicodedata.unidata_version.partition(".")[0]) > 14
    for letter, small, big in zip(letters, lower, upper, strict=True):
        capital = next((own for own in (letter.upper(), letter.title()) if len(own) == 1), letter)
        assert (small, big) == (letter.lower()[0], capital) or (later and letter in (small, big))


def test_answers_do_not_depend_on_the_locale(tmp_path):
    (background := tmp_path / "shout.pl").write_text(
        "derived(loud, State, Loud) :- memberchk(name=Name, State), upcase_atom(Name, Loud).",
    )
    kb = qlearn.extract(
        [["müller"], ["ß"], ["x"], ["y"]], [*"abcc"], ["name"], background=background
    )
    kb.revise("loud=É", "d").save(path := tmp_path / "kb.pl")
    plain = {"env": os.environ | {"LC_ALL": "C"}}
    goal = r"forall(member(N, ['M\xDC\LLER', '\x1E9E\', '\xE9\']), (infer([name=N], A), write(A)))"
    assert swipl(path, goal, **plain) == "abd"
    code = r"print(*(kb.act([name]) for name in ['M\xdcLLER', '\u1e9e', '\xe9']))"
    command = [sys.executable, "-c", f"import qlearn; kb = qlearn.load({str(path)!r}); {code}"]
    assert subprocess.run(command, capture_output=True, text=True, **plain).stdout == "a b d\n"


def test_the_shell_shows_a_time_of_day_as_it_takes_one(rules, tmp_path):
    kb = rules("sensor at: 00:00 .. 23:59\ntrue -> day\nat < 06:05 -> night")
    kb.save(path := tmp_path / "shifts.pl")
    shown = swipl(path, "kb_help, show_list, ever(day, [at<'06:05'], V), print(V)")
    assert shown.count("[at<'06:05'] -> night") == 2
    assert "infer([at='00:00'], Action)" in shown
    assert shown.splitlines()[-1].startswith("never")
