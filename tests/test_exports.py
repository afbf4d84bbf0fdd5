"""Exported code, really run, against ``kb.act``."""

import itertools
import random
import runpy
import shutil
import sqlite3
import subprocess
import sys
import unicodedata
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from math import inf, nan, nextafter

import exported
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import HOSTILE, ROOT
from exported import REFUSED, outcomes
from exported import browser as browser
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import qlearn
from qlearn import (
    KnowledgeBase,
    Missing,
    NoneOf,
    OneOf,
    Premise,
    Present,
    Range,
    Rule,
    Same,
    Span,
    Sum,
)

LANGUAGES = ["python", "c", "browser", "sqlite", "duckdb"]
LONG = 1_700_000_000_000_000_001
JULY, NOON = date(2024, 7, 1), datetime(2024, 7, 1, 12, 30, 0, 250)
DECOMPOSED = unicodedata.normalize("NFD", "Müller")


@pytest.fixture(scope="module")
def runners(request, tmp_path_factory):
    """Runs ``kb`` on ``states`` in a language."""
    folder, made = tmp_path_factory.mktemp("exports"), {}

    def run(language, kb, states):
        if language not in made:
            made[language] = getattr(exported, f"in_{language}")
            if language == "browser":
                page = request.getfixturevalue("browser").new_page()
                made[language] = partial(made[language], page)
            elif language == "duckdb":
                made[language] = partial(made[language], exported.new_duckdb())
        return made[language](kb, states, folder)

    return run


@pytest.fixture(scope="module", params=LANGUAGES)
def run(request, runners):
    return partial(runners, request.param)


def assert_agrees(run, kb, states, *, or_refuses=False):
    pairs = zip(states, outcomes(kb.act, states), run(kb, states), strict=True)
    wrong = [row for row in pairs if row[1] != row[2] and not (or_refuses and row[2] == REFUSED)]
    assert wrong == []


def each_of(**columns):
    return [dict(zip(columns, row, strict=True)) for row in itertools.product(*columns.values())]


DOMAINS = {
    "x": Span(0, 9, True),
    "y": Span(-1.0, 1.0),
    "int": Span(0, 9, True),
    "t": Span(0, 2 * LONG, True),
    "u": Span(0, 2 * LONG, True),
    "day": Span(date(2000, 1, 1), JULY),
    "end": Span(date(2000, 1, 1), NOON),
    "class": ("rain", "Sun", "Müller", "it's"),
    "select": ("rain", "snow", "SUN"),
    "code": ("Ab", "aB"),
    "size": ("small", "medium", "large"),
    "zone": (1, 2, 30),
    "vip": (False, True),
    "smoker": ("yes", "no"),
    "note": None,
}
VALUES = {
    "x": [-1, 0, 1, 2, 3, 7],
    "y": [-0.5, 0.0, 0.1, nextafter(0.1, 0), 0.1 + 0.2, 0.3, 1 / 3, 2.0, 1e30, inf, -inf, nan],
    "int": [0, 1, 2.0, 2.5, 3, nan],
    "t": [0, LONG - 1, LONG, LONG + 1],
    "u": [1, LONG - 1, LONG],
    "day": [date(1900, 3, 1), date(2024, 2, 29), date(2024, 6, 1), date(2024, 6, 30), JULY, NOON],
    "end": [JULY, NOON, NOON - timedelta(0, 0, 1), date(2024, 7, 31), datetime(2101, 1, 1, 5)],
    "class": ["rain", "RAIN", "sun", "MÜLLER", DECOMPOSED, "it's", "fog", "Fog", "", "Zürich"],
    "select": ["Rain", "snow", "Sun", "fog", "Müller", "\xa0snow ", " ", " fog", " Sun\t"],
    "code": ["Ab", "aB", "ab", " aB"],
    "size": ["small", "Medium", "large", "huge"],
    "zone": [1, 2, 2.0, 30, 4],
    "vip": [False, True],
    "smoker": ["yes", "NO", "y", "true", "0", "sometimes"],
    "note": ["a", ""],
}


PRESENCE = st.sampled_from([Missing(), Present()])


def on(*values, ranges=True):
    some = st.lists(st.sampled_from(values), min_size=1, max_size=3, unique=True).map(tuple)
    tests = st.sampled_from(values) | some.map(OneOf) | some.map(NoneOf) | PRESENCE
    ends = list(itertools.combinations([None, *values, None], 2)) if ranges else []
    ends = [pair for pair in ends if pair != (None, None)]
    flags = itertools.product([False, True], repeat=2)
    spans = [Range(*pair, *both) for both in flags for pair in ends]
    return tests | st.sampled_from(spans) if spans else tests


TESTS = {
    "x": on(0, 2, 2.5, 7),
    "y": on(-0.5, 0.1, 0.1 + 0.2, 1 / 3, 1e30),
    "int": on(1, 2),
    "t": on(0, LONG),
    "day": on(date(2024, 2, 29), JULY),
    "end": on(JULY, NOON),
    **{
        name: on(*DOMAINS[name], ranges=False)
        for name in ("class", "code", "size", "vip", "smoker")
    },
    "zone": on(1, 2, 30),
    "note": PRESENCE,
    Sum((("x", 1), ("int", -1))): on(0) | on(-1, 1),
    Sum((("y", 1), ("x", -1))): on(0),
    Sum((("y", 3), ("x", 0.1), ("int", -0.7))): on(-0.7, 0.1 * 3, 1),
    Sum((("x", -1), ("int", 2))): on(0, 3),
    Sum((("t", 1), ("u", -1))): on(0) | on(1, 2),
    Sum((("end", 1), ("day", -1))): on(0) | on(0.5, 30, 45413),
    Same(("class", "select")): st.booleans() | PRESENCE,
}
conditions = st.sampled_from(list(TESTS)).flatmap(lambda s: st.tuples(st.just(s), TESTS[s]))
some_rules = st.builds(
    Rule,
    st.lists(conditions, min_size=1, max_size=2).map(Premise),
    st.sampled_from([*"abcdefgh", "it's"]),
    st.sampled_from([Fraction(1), Fraction(1, 2)]),
)


# Shrinking would run a compiler thousands of times.
@settings(max_examples=settings.default.max_examples // 10, phases=[Phase.generate])
@given(st.lists(some_rules, min_size=4, max_size=12), st.booleans(), st.integers(0, 1000))
def test_any_rules_agree_on_any_state(runners, rules, with_top, seed):
    rules = rules + [Rule(Premise(), "top")] * with_top
    types, about = {"size": "ordinal", "zone": "label"}, {"gaps": '["y", "int", "select"]'}
    kb = KnowledgeBase.from_rules(rules, DOMAINS, about=about, types=types)
    draw = random.Random(seed).choice
    states = [{name: draw([*values, None]) for name, values in VALUES.items()} for _ in range(150)]
    expected = outcomes(kb.act, states)
    for language in LANGUAGES:
        if language != "browser" or shutil.which("chromium"):
            assert runners(language, kb, states) == expected, language


def test_taxi(run, taxi, taxi_q):
    assert_agrees(run, taxi, [dict(zip(taxi.sensors, s, strict=True)) for s in taxi_q[0].tolist()])


def test_the_index_in_c(runners, tmp_path):
    domains = {"n": Span(-2, 14, True), "sky": ("sun", "rain"), "vip": (False, True), "z": (3, 7)}
    known = each_of(n=range(-2, 15), sky=domains["sky"], vip=domains["vip"], z=domains["z"])
    rules = [Rule(Premise(state), number - 9) for number, state in enumerate(known[1::2])]
    assert len(rules) > 64  # which is more than one word has bits
    kb = KnowledgeBase.from_rules(rules, domains, types={"z": "label"})
    kb.save(tmp_path / "policy.c")
    assert "policy_look_up" in (tmp_path / "policy.c").read_text()
    others = each_of(n=[-3, -1.5, 3, None], sky=["sun", "fog", None], vip=[True, None], z=[3, 4])
    assert_agrees(partial(runners, "c"), kb, known + others)


def test_c_names_do_not_pass_for_each_other(rules, tmp_path):
    text = 'true -> "0,-1"\nblood="A+" -> "0,1"\nblood="A-" & X=1 & x=2 -> "-1,0"'
    rules(text).save(path := tmp_path / "p.c")
    for line in (
        'P_ACTION_0_1 = 2, // "0,1"',
        'P_ACTION_0_MINUS_1 = 1, // "0,-1"',
        'P_BLOOD_A_1, // "A+"',
        "double x_1; // X:",
    ):
        assert line in path.read_text()


def test_text_stays_text(run):
    texts = [*HOSTILE, "a\nb", "*/", "??/", "a\\", "--", "<!--", "%s", "{x}", "\u2028", "😀", "1st"]
    texts += ["if", "None", "state", "type", "double", "NAN", "__proto__", "constructor", "where"]
    texts += ["a b", "a_b", "a-b", "policy_act", "_read", "missing", "refused", "温度", "湿度"]
    rules = [Rule(Premise({text: text}), text) for text in texts]
    kb = KnowledgeBase.from_rules(
        [Rule(Premise(), "plain"), *rules], {text: (text, "other") for text in texts}
    )
    assert_agrees(run, kb, [{}, *({text: text} for text in texts)])


@pytest.mark.parametrize("actions", [(-1, 0, 5), (False, True), (0.1, 2.0), (10**6, 1)], ids=str)
def test_actions_keep_their_values(run, actions):
    rules = [Rule(Premise({"x": number}), action) for number, action in enumerate(actions)]
    kb = KnowledgeBase.from_rules(rules)
    assert run(kb, each_of(x=range(len(actions) + 1))) == [*actions, REFUSED]


def test_a_top_rule_alone(run):
    kb = KnowledgeBase.from_rules([Rule(Premise(), "go")], {"x": (1, 2), "sky": ("sun", "rain")})
    assert run(kb, [{"x": 1, "sky": "sun"}]) == ["go"]


def test_undeclared_sensors(run, rules):
    kb = rules("true -> a\nlock == key -> b\nnote is missing & sky != rain -> c")
    labels = ["p", "P", None]
    assert_agrees(run, kb, each_of(lock=labels, key=labels, note=labels, sky=["RAIN", "sun", None]))


ODD = [
    *(0, 1, 7, 7.0, 2.5, -3, True, False, 2**53 + 1, LONG, 1.7e18, inf, JULY, NOON),
    *("0", "1", "7", "07", "7.0", "7.00", "+7", " 7", "7e0", "-0", "01", "1.0", "2.5", "2.50"),
    *("", "n/a", "12,000", "$7", "yes", "T", "true", "True", "TRUE", "no", "nan", "02134", 2134),
    *("2024-07-01", "2024-07-01 12:30", "2024-07-01T00:00:00", "2024-07-01T01:00:00+02:00"),
    *("2023-02-29", "2024-13-01", "2024-06-31", "2024-07-01T24:00", "1.7.2024", "2024-7-1"),
    *("RAİN", "rain ", "k\u2126", "KΩ", "ΟΔΟΣ", "e\u0301é", "ée\u0301", "ÉÉ", "many"),
    *(1e-7, "1e16", "$12,000", "1.200", "7%", "(7)", "1 000", "01.07.2024", "July 1, 2024"),
    *(" ", "\t7", "007", "-007", " 2.5 ", " true", " NA", "\xa0RAIN", " 2024-07-01", " e\u0301é"),
]
ONE_SENSOR = {
    "numbers": (0, 1, 7, 2.5),
    "long": (1, LONG),
    "booleans": (False, True),
    "dates": (date(2023, 3, 1), JULY, NOON),
    "words": ("rain", "kΩ", "οδοσ", "éé", "2024-07-01"),
    "numerals": ("7", "2.5", "02134", "many"),
    "truths": ("yes", "no"),
    "true texts": ("True", "False"),
    "spaced": (" rain", "7 ", "many"),
    "told apart by spaces": ("rain", "rain ", "7"),
    "codes": ("rain", "RAIN", "7"),
    "powers": ("1e-07", "1e-7", 10**16, "many"),
    "mixed": (1, 7, True, "many"),
}


@cache
def one_sensor(name):
    rules = [Rule(Premise({"v": value}), f"is {n}") for n, value in enumerate(ONE_SENSOR[name])]
    rules += [Rule(Premise({"v": Missing()}), "gap"), Rule(Premise(), "other")]
    return KnowledgeBase.from_rules(rules, {"v": ONE_SENSOR[name]})


@pytest.mark.parametrize("language", ["python", "browser", "sqlite", "c"])
def test_what_qlearn_converts_or_refuses_is_never_answered_wrongly(runners, language):
    for name, known in ONE_SENSOR.items():
        kb, values = one_sensor(name), ODD
        if language == "c":  # whose types rule out the rest
            values = [v for v in ODD if isinstance(v, str) and kb.types["v"] in ("label", "code")]
        elif language == "sqlite":  # which has no booleans, and dates only as text
            values = [v for v in ODD if not isinstance(v, bool | date)]
        elif name == "long":  # to code 1.200 is 1.2, where qlearn asks whether 1200 is meant
            values = [v for v in ODD if v != "1.200"]
        sure = () if (language, name) == ("sqlite", "mixed") else known
        states = each_of(v=[*sure, *values])
        answers = runners(language, kb, states)
        assert answers[: len(sure)] == outcomes(kb.act, states[: len(sure)])
        assert_agrees(lambda *_, answers=answers: answers, kb, states, or_refuses=True)


def test_sums_that_would_be_inexact_are_refused(run, rules):
    kb = rules("""
        sensor i: integers 0 .. 9
        sensor j: integers 0 .. 9
        sensor x: 0.5 .. 9
        sensor y: 0.5 .. 9
        true -> no
        i - j = 1 -> one
        2*x - 2*y < 1 -> near
    """)
    assert_agrees(run, kb, each_of(i=[2**60 + 1, 1], j=[2**60, 0]), or_refuses=True)
    assert_agrees(run, kb, each_of(x=[inf, 1e308, 1.0], y=[inf, 1e308, 1.0]), or_refuses=True)
    assert_agrees(run, kb, each_of(x=[inf, -1e308], y=[1.0]))


def test_python_takes_what_pandas_and_numpy_give(rules, tmp_path):
    kb = rules("""
        sensor x: 0 .. 1.5
        sensor day: 2024-01-01 .. 2024-12-31
        sensor sky: sun, rain
        gaps: x
        true -> a
        x > 0.1 -> b
        day >= 2024-07-01 -> c
        sky != sun -> d
    """)
    east = timezone(timedelta(hours=2))
    states = each_of(x=[np.float32(0.1), np.int8(1), Decimal("0.1"), pd.NA, np.nan, "0.2", [1]])
    states += each_of(day=[pd.Timestamp(NOON), pd.NaT, np.datetime64("2024-07-01", "ns"), 5])
    states += each_of(day=[datetime(2024, 7, 1, 1, tzinfo=zone) for zone in (UTC, east)])
    states += each_of(sky=[np.str_("RAIN"), np.nan, pd.NA, b"rain"])
    states += [pd.Series({"x": 1}), (1, None, "sun"), (1, 2), {"skye": "rain"}, "sun"]
    assert exported.in_python(kb, states, tmp_path) == outcomes(kb.act, states)
    code = "import policy; print(policy.act({'sky': 'Rain'}))"
    alone = subprocess.run([sys.executable, "-S", "-c", code], cwd=tmp_path, capture_output=True)
    assert alone.stdout == b"d\n"


def test_sql_over_columns_of_other_types(rules, tmp_path):
    kb = rules(
        "sensor x: 0 .. 1.5\nsensor sky: sun, rain\ntrue -> a\nx > 0.1 -> b\nsky != sun -> c"
    )
    query = exported.sql_query(kb, tmp_path)
    database = exported.new_duckdb()
    for column in (pa.array([0.1, nan], pa.float32()), pa.array([Decimal("0.1"), Decimal("0.2")])):
        database.register("states", pa.table({"x": column, "sky": ["sun", "sun"]}))
        expected = [(kb.act({"x": x}),) for x in column.to_numpy(zero_copy_only=False)]
        assert database.execute(query).fetchall() == expected
    for columns, row in (("x TEXT, sky", "'0.05', 'sun'"), ("x, weather", "0, 'sun'")):
        lite = sqlite3.connect(":memory:")
        lite.executescript(f"CREATE TABLE states ({columns}); INSERT INTO states VALUES ({row})")
        assert lite.execute(query).fetchall() == [(None,)]


def test_bounds_that_sqlite_would_misread(run):
    bounds = [4.91e-06, 0.0052678, 0.032093, 0.577903]
    kb = KnowledgeBase.from_rules([Rule(Premise({"x": x}), n) for n, x in enumerate(bounds)])
    assert run(kb, each_of(x=bounds)) == [0, 1, 2, 3]


@pytest.mark.parametrize("connect", [partial(sqlite3.connect, ":memory:"), exported.new_duckdb])
@pytest.mark.parametrize(
    ("text", "columns", "rows", "expected"),
    [
        ("sensor v: Ab, aB\nv=Ab -> b", "v TEXT COLLATE NOCASE", "('Ab'), ('aB')", ["b", "a"]),
        ("v == w -> b", "v TEXT COLLATE NOCASE, w TEXT", "('p', 'p'), ('p', 'P')", ["b", None]),
        ("v == w -> b", "v TEXT, w INTEGER", "('1', 1), ('1', 2)", [None, "a"]),
        ('sensor v: "0.3", x\nv="0.3" -> b', "v DOUBLE", "(0.3), (1e-7)", ["b", None]),
        ('sensor v: "2024-07-01", x\nv != x -> b', "v TEXT", "('2024-07-01')", ["b"]),
    ],
)
def test_sql_does_not_take_a_columns_word_for_what_is_equal(
    rules, tmp_path, connect, text, columns, rows, expected
):
    database = connect()
    database.execute(f"CREATE TABLE states ({columns})")
    database.execute(f"INSERT INTO states VALUES {rows}")
    query = exported.sql_query(rules(f"{text}\ntrue -> a"), tmp_path)
    assert [action for (action,) in database.execute(query).fetchall()] == expected


def test_two_c_files_share_a_program_and_call_no_library(rules, tmp_path):
    kb = rules("true -> 0\nsky=rain & day < 2024-07-01 & x + 0.3*y < 1 -> 4")
    kb.save(tmp_path / "left.c")
    kb.save(tmp_path / "right-2.c")
    (tmp_path / "both.c").write_text('#include "left.c"\n#include "right-2.c"\n')
    subprocess.run(["cc", "-std=c99", "-O2", "-c", "both.c"], cwd=tmp_path, check=True)
    symbols = subprocess.run(["nm", "both.o"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert {"left_act", "right_2_act"} <= set(symbols.split())
    assert " U " not in symbols


def test_javascript_as_a_module_and_with_dates(browser, rules, tmp_path):
    rules("true -> new\nsigned < 2024-07-01 -> old").save(path := tmp_path / "policy.mjs")
    run = """async (code) => {
        const file = new Blob([code], { type: "text/javascript" });
        const { act } = await import(URL.createObjectURL(file));
        const states = ["2024-06-30T23:59Z", "2024-07-01"].map((t) => ({ signed: new Date(t) }));
        return [...states.map(act), act.holding(states[0])];
    }"""
    assert browser.new_page().evaluate(run, path.read_text()) == ["old", "new", [1, 2]]


def with_background(clauses, premises, domains):
    rules = [Rule(Premise(premise), f"a{n}") for n, premise in enumerate([{}, *premises])]
    return KnowledgeBase.from_rules(rules, domains, about={"background": clauses})


def test_background_knowledge_becomes_a_table(run):
    clauses = (ROOT / "examples" / "depots.pl").read_text()
    clauses += """
        derived(side, S, V) :- memberchk(n=N, S), nth0(N, [red, blue], V).
        derived(share, S, V) :- memberchk(n=N, S), V is 1 / (N - 3).
        derived(due, S, date(2024, 7, D)) :- memberchk(n=N, S), D is N + 1.
    """
    places = ("red", "green", "yellow", "blue")
    domains = {"row": Span(0.0, 4.5), "n": Span(0, 3, True), "passenger": (*places, "taxi")}
    premises = [
        {Sum((("row", 1), ("target_row", -1))): Range(None, 0)},
        {"target_column": Missing()},
        {Same(("side", "destination")): True, "share": Range(-0.4)},
        {"due": Range(JULY, None, False), "side": NoneOf(("red",))},
    ]
    kb = with_background(clauses, premises, {**domains, "destination": places})
    states = each_of(
        row=[0.5, 77.0], n=[0, 1.0, 2, None], passenger=["Yellow", "taxi", None], destination=places
    )
    assert_agrees(run, kb, states)
    assert len(set(map(kb.act, states))) == len(kb)
    assert run(kb, [{"n": 3, "row": 1.0}, {"n": 4}, {"passenger": "pink"}]) == [REFUSED] * 3


@pytest.mark.parametrize(
    "body",
    [
        "memberchk(x=X, S), V is 2 * X",
        "length(S, V)",
        "member(_=V, S)",
        "T = S, memberchk(x=V, T)",
        "S = [_=V|_]",
        "look([S], V)",
        "findall(S, true, [[_=V|_]])",
    ],
)
def test_background_knowledge_without_a_finite_table_is_refused_by_name(tmp_path, body):
    clauses = f"derived(twice, S, V) :- {body}.\nlook([S], V) :- memberchk(x=V, S)."
    kb = with_background(clauses, [{"twice": Range(1)}], {"x": Span(0.0, 1.5), "k": (1, 2)})
    with pytest.raises(qlearn.InputError, match=r"twice cannot be exported .* depends on x"):
        kb.save(tmp_path / "policy.py")
    large = with_background(clauses, [{"twice": Range(1)}], {"x": Span(0, 10**9, True)})
    with pytest.raises(qlearn.LimitError, match="more than 20,000 rows"):
        large.save(tmp_path / "policy.c")


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        ("c", f"x={10**30} -> a", "more than 64 bits"),
        ("js", f"sensor t: integers 0 .. {LONG}\nsensor y: 0 .. 0.5\nt + y < 1 -> a", "fractions"),
        ("sql", "a=1 & A=2 -> b", "letter case"),
        ("sql", '"true"=1 -> b', "keyword"),
        ("sql", 'x=1 -> 1\nx=2 -> "1"', "written alike"),
        ("c", 'sensor v: 1, "1"\nv=1 -> a', "written alike"),
        ("c", 'v="a\\u0000" -> a', "the text"),
    ],
)
def test_what_a_language_cannot_hold_is_refused_by_name(rules, tmp_path, suffix, text, cause):
    with pytest.raises(qlearn.InputError, match=cause):
        rules(text).save(tmp_path / f"policy.{suffix}")
    rules(text).save(tmp_path / "policy.py")


def test_convert(cli, rules):
    rules("true -> east\ny=0 & x < 7 -> north").save("kb.pl")
    cli("convert", "kb.pl", "policy.py")
    assert runpy.run_path("policy.py")["act"]({"x": 0, "y": 0}) == "north"
    assert "only written" in cli("show", "policy.py", status=2).err


@pytest.mark.parametrize("language", ["python", "browser"])
def test_nan_is_refused_unless_the_rules_provide_for_the_gap(runners, rules, language):
    kb = rules("gaps: c\ntrue -> 2\na < 0 -> -2\nb is missing & c < 1 -> 0\nb > 1 -> 1")
    usual = {"a": 1, "b": 0, "c": 0}
    states = [usual | {name: gap} for name in usual for gap in (nan, None)]
    assert runners(language, kb, states) == [REFUSED, 2, 0, 0, 2, 2]


@pytest.mark.parametrize("language", ["python", "browser"])
def test_extra_keys_pass_but_misspelt_ones_do_not(runners, rules, language):
    kb = rules("sensors: speed, sky, unread\ntrue -> go\nspeed > 3 & sky=rain -> brake")
    states = [{"speed": 5, "sky": "rain", "id": 7}, {"Speed": 5, " sky": "rain"}, {"speed": 5}]
    states += [{"sped": 5, "sky": "rain"}, {"speed": None, "sky": "rain", "id": 7}]
    assert runners(language, kb, states) == ["brake", "brake", "go", REFUSED, "go"]


def test_the_cells_of_a_file_as_they_stand(run, tmp_path):
    text = "kind, coupon, plan\n" + " tea, SAVE, a\n tea, , b\njam , SAVE, b\n jam, MORE, b\n"
    (path := tmp_path / "spaced.csv").write_text(text + "tea , MORE, a\n")
    table = qlearn.read_table(path)
    kb = qlearn.extract(table.states, table.actions)
    lines = [line.split(",") for line in path.read_text().splitlines()[1:]]
    states = [{"kind": kind, "coupon": coupon} for kind, coupon, _ in lines]
    assert run(kb, states) == [plan.strip() for *_, plan in lines]


SINGLES = """
    sensor x: -2 .. 20000.5
    sensor y: -2 .. 2.5
    sensor z: -2 .. 2.5
    true -> none
    x >= 0.7 -> high
    0.1 < x <= 0.3 -> low
    x = -0.6 -> equal
    x >= 12345.67 -> far [2]
    y + z >= 0.9 & x != 0.2 -> sum
    y - 2*z = 0.1 & x not in {0.1, 0.7} -> line [2]
    y <= 0.1 & y == z & x < 1.3 -> same
"""
TENTHS = [-0.6, 0.1, 0.2, 0.3, 0.7, 1.3]
DECIMALS = each_of(x=[*TENTHS, 12345.67], y=TENTHS, z=TENTHS)


@pytest.mark.parametrize("language", LANGUAGES)
def test_float32_rows_are_answered_as_their_decimals(runners, rules, tmp_path, language):
    kb = rules(SINGLES)
    states = DECIMALS if language != "sqlite" else each_of(x=TENTHS, y=[0.5], z=[0.0, 1.0])
    expected = list(map(kb.act, states))
    narrow = [{name: np.float32(value) for name, value in state.items()} for state in states]
    if language == "duckdb":
        database = exported.new_duckdb()
        database.register("states", pa.Table.from_pandas(pd.DataFrame(narrow)))
        rows = database.execute(exported.sql_query(kb, tmp_path)).fetchall()
        assert [action for (action,) in rows] == expected
    else:
        widened = [{name: float(value) for name, value in state.items()} for state in narrow]
        assert runners(language, kb, narrow if language == "python" else widened) == expected


def test_doubles_that_a_float32_could_hold_stay_as_they_are(run, rules):
    kb = rules("""
        true -> none
        x + y = 1 -> whole
        x - y >= 1048576.25 -> far
        t <= 1700000100 -> early
        w >= 0.699999988079071 & w < 0.7 -> widened
    """)
    states = [{"x": n / 1024, "y": 1 - n / 1024} for n in range(1, 1024, 37)]
    states += [{"x": 1048576.25, "y": 0.0}, {"t": 1700000128.0}, {"w": 0.699999988079071}]
    assert_agrees(run, kb, states)


def test_javascript_takes_a_float32_array(browser, rules, tmp_path):
    (kb := rules(SINGLES)).save(path := tmp_path / "policy.js")
    (page := browser.new_page()).set_content(f"<script>{path.read_text()}</script>")
    rows = [list(state.values()) for state in DECIMALS]
    answers = page.evaluate("(rows) => rows.map((row) => act(Float32Array.from(row)))", rows)
    assert answers == list(map(kb.act, rows))


def test_a_sensor_known_by_widened_float32_values(runners):
    doses = np.float32([0.1, 0.7, 0.3])
    kb = qlearn.extract({"dose": doses.tolist()}, list("aba"), categorical=True)
    assert runners("python", kb, each_of(dose=doses)) == list(kb.act_many({"dose": doses}))
    assert kb.act(doses[1:2]) == "b"


def test_times_of_day(run, rules):
    kb = rules("""
        sensor at: 00:00 .. 23:59
        sensor shut: 00:00 .. 23:59
        true -> day
        at < 06:00 -> night
        at=00:00 & shut is not missing -> midnight
        18:30:00.000001 <= at -> late
        0 < shut - at <= 0.02083333337213844 -> closing [2]
        at == shut -> shut [3]
    """)
    times = ["00:00", "05:59:59.999999", "06:00", "12:00", "12:30", "18:30", "18:30:00.000001"]
    states = each_of(at=[*times, None], shut=["12:30", "06:30", None])
    assert len(set(map(kb.act, states))) == len(kb)
    assert_agrees(run, kb, states)


@pytest.mark.parametrize("language", ["python", "browser", "sqlite"])
def test_what_is_no_time_of_day_is_refused(runners, rules, language):
    texts = ["24:00", "18:61", "18:30+02:00", "18:30Z", "2024-07-01 03:00", "1830"]
    kb = rules("true -> day\nat < 06:00 -> night")
    assert runners(language, kb, each_of(at=texts)) == [REFUSED] * len(texts)
