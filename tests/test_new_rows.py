"""Rows as they come: narrow floats, gaps, extra columns, and values beyond those seen."""

import pickle
import warnings
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import qlearn
from qlearn import InputError, Present, QlearnWarning
from qlearn.knowledge.decimals import decimal_array, decimal_list

DOSES = """
    sensor dose: 0.1 .. 0.9
    sensor boost: 0.1 .. 0.9
    true -> low
    dose >= 0.7 -> high
    dose = 0.3 -> exact
    dose + boost >= 0.9 & dose < 0.3 -> boosted
"""
SHOP = """
    sensor price: 1 .. 99.5
    sensor size is integer: 1, 2, 8
    sensor sky: sun, rain
    sensor day: 2024-01-01 .. 2024-12-31
    sensor cost: 0 .. 50.5
    sensor unread: 0 .. 1.5
    true -> wait
    price < 10 & size >= 2 & sky != rain & day >= 2024-07-01 -> buy
    price - cost > 60 -> sell
"""
USUAL = {"price": 5.0, "size": 2, "sky": "sun", "day": date(2024, 8, 1), "cost": 1.0, "unread": 1.0}


def said(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always", category=QlearnWarning) as caught:
        call(*arguments, **options)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("suffix", ["pl", "json", "rules"])
def test_is_not_missing(rules, tmp_path, suffix):
    kb = rules("true -> leaves\ncoupon is not missing -> buys")
    kb.source = None
    kb.save(path := tmp_path / f"kb.{suffix}")
    assert kb == qlearn.load(path) == pickle.loads(pickle.dumps(kb))
    assert kb.rules[1].premise == {"coupon": Present()}
    states = [{"coupon": value} for value in ("SAVE5", 0, False, None, np.nan, " ")]
    assert list(kb.act_many(states)) == list(map(kb.act, states)) == ["buys"] * 3 + ["leaves"] * 3


def test_is_not_missing_beside_another_condition(rules):
    assert rules("x is not missing & x > 3 -> a") == rules("x > 3 -> a")
    with pytest.raises(InputError, match="two conditions"):
        rules("x is not missing & x is missing -> a")


def test_decimals_are_those_that_numpy_prints():
    rng = np.random.default_rng(0)
    tens, twos = np.float32(10.0 ** np.arange(-8, 9)), np.float32(2.0 ** np.arange(-30, 30))
    edges = [tens, twos, np.nextafter(tens, 0), np.nextafter(tens, np.inf), [0, np.nan, np.inf]]
    scattered = rng.normal(size=5000) * 10.0 ** rng.integers(-7, 9, 5000)
    dyadic = rng.integers(1, 2**20, 5000) / 2.0 ** rng.integers(0, 24, 5000)
    for array in np.float32(np.concatenate([*edges, scattered, dyadic])), np.float16(dyadic % 9):
        expected = [float(str(number)) for number in array]
        np.testing.assert_array_equal(decimal_array(array), expected)
        assert decimal_list(array[:5]) == expected[:5]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_narrow_float_is_the_decimal_that_it_prints_as(rules, dtype):
    kb = rules(DOSES)
    rows = [[dose / 10, boost / 10] for dose in range(1, 10) for boost in range(1, 10)]
    expected, array = [kb.act(row) for row in rows], np.array(rows, dtype)
    assert len(set(expected)) == 4
    assert [kb.act(row) for row in array] == [kb.act(list(row)) for row in array] == expected
    assert [answer.actions[0] for answer in kb.explain_many(array)] == expected
    frame = pd.DataFrame(array, columns=kb.sensors)
    tables = [array, list(array), np.ma.array(array), frame, pa.table(frame)]
    tables += [frame.astype("Float32"), frame.astype("category")] if dtype is np.float32 else []
    for table in tables:
        assert list(kb.act_many(table)) == expected


def test_narrow_floats_among_many_bounds(rules):
    kb = rules("\n".join(f"{n / 100} <= x < {(n + 1) / 100} -> {n}" for n in range(100)))
    assert list(kb.act_many({"x": np.float32(np.arange(100) / 100)})) == list(range(100))


def test_extraction_sees_the_decimals():
    doses, actions = [[0.1], [0.7], [0.9]], ["low", "high", "low"]
    for options in ({}, {"categorical": True}):
        narrow, wide = (qlearn.extract(x, actions, **options) for x in (np.float32(doses), doses))
        assert (narrow, narrow.domains) == (wide, wide.domains)


def test_extra_columns_are_passed_over(rules):
    kb, row = rules(SHOP), {**USUAL, "customer": ["not", "a", "value"]}
    renamed = {f" {name.upper()}": value for name, value in row.items()}
    twice = pd.concat([pd.DataFrame([row]), pd.DataFrame({"customer": [1]})], axis=1)
    for table in ([row], iter([row]), [renamed], pd.DataFrame([renamed]), twice):
        assert list(kb.act_many(table)) == ["buy"]


def test_a_misspelt_name_is_no_missing_value(rules):
    kb, misspelt = rules(SHOP), {"prize" if n == "price" else n: v for n, v in USUAL.items()}
    for table in ([USUAL, misspelt], pd.DataFrame([{"id": 1, **misspelt}])):
        with pytest.raises(InputError, match=r"'prize' .did you mean 'price'"):
            kb.act_many(table)


@pytest.mark.parametrize("method", ["act_many", "infer_many", "explain_many", "fired_many"])
@pytest.mark.parametrize("shape", [list, pd.DataFrame])
def test_a_batch_names_new_gaps_and_values_beyond_those_seen(rules, method, shape):
    call = getattr(rules(SHOP), method)
    harmless = [USUAL, {**USUAL, "size": 5, "unread": 7.0}, {**USUAL, "unread": None}]
    assert said(call, shape(harmless)) == []
    changes = [{"price": None}, {"price": 100.0, "cost": None}, {"price": None, "sky": "fog"}]
    changes += [{"day": date(2026, 1, 1), "size": 0, "cost": -1.0}]
    table = shape([USUAL | change for change in changes])
    assert said(call, table) == [
        "new gaps: sensor price is missing in 2 of 4 rows; sensor cost is missing in 1 of 4 rows",
        "values beyond those seen: sensor price is outside 1 .. 99.5 in 1 of 4 rows; "
        "sensor size is outside 1 .. 8 in 1 of 4 rows; "
        "sensor sky has an unseen value in 1 of 4 rows (fog); "
        "sensor day is outside 2024-01-01 .. 2024-12-31 in 1 of 4 rows; "
        "sensor cost is outside 0 .. 50.5 in 1 of 4 rows",
    ]
    assert said(call, table, warn=False) == []


@pytest.mark.parametrize(
    ("line", "is_new"),
    [
        ("true -> a [1 of 9]", True),
        ("x is missing -> a", False),
        ("x is not missing -> a", False),
        ("true -> a [1 of 9]\nx is missing -> c [1 of 2]", False),
        ("true -> a [1 of 9]\nx is missing -> c", True),
        ("true -> a [1 of 9]\ngaps: x", False),
    ],
)
def test_which_gaps_are_new(rules, tmp_path, line, is_new):
    kb = rules(f"sensor x: 0 .. 9.5\nx > 3 -> b\n{line}")
    kb.save(tmp_path / "kb.json")
    qlearn.load(tmp_path / "kb.json").save(tmp_path / "kb.rules")
    for table in (np.array([[np.nan]]), [{}]):
        assert len(said(qlearn.load(tmp_path / "kb.rules").infer_many, table)) == is_new


def test_spaces_around_a_label_do_not_count(rules):
    kb = rules('sensor a: x, " y"\nsensor b: z, "z "\ntrue -> 0\na=x -> 1\na=" y" -> 2\nb=z -> 3')
    assert [kb.act({"a": text}) for text in (" X\t", "y", " y", "x y")] == [1, 2, 2, 0]
    assert [kb.act({"b": text}) for text in ("z", "z ")] == [3, 0]


def test_a_sample_is_overshot_a_little_without_remark():
    sizes = np.arange(100.0, 300.5)
    kb = qlearn.fit({"size": sizes}, sizes > 200, effort="quick")
    for shape in (list, np.array):
        assert said(kb.act_many, {"size": shape([95.0, 305.0])}) == []
        assert "2 of 2 rows" in said(kb.act_many, {"size": shape([95.0, 400.0])})[0]


def test_a_point_that_may_mark_thousands_is_not_taken_in_silence(rules):
    kb = rules("sensor pay: integers 0 .. 80000\ntrue -> high\npay < 30000 -> low")
    for text in ("64.000", "64.123", "64.000 €"):
        with pytest.raises(InputError, match=r"is '64\..*' 64\S* or 64\d\d\d\?"):
            kb.act([text])
    with pytest.raises(InputError, match="or 12000"):
        kb.act_many(pd.DataFrame({"pay": ["12.000", "64.000", "500"]}))
    assert [kb.act([text]) for text in ("64,000", "64.5", "64.000,00")] == ["high", "low", "high"]
    assert list(kb.act_many({"pay": ["64.000", "0.5"]})) == ["low", "low"]
    kb = rules("sensor volts: 0 .. 900.5\ntrue -> high\nvolts < 5 -> low")
    assert [kb.act([text]) for text in ("1.234", "64.000")] == ["low", "high"]


def test_the_classes_that_pandas_cuts_are_labels():
    frame = pd.DataFrame({"age": pd.cut([5, 30, 70], [0, 18, 65, 99])})
    kb = qlearn.extract(frame, ["half", "full", "half"])
    assert list(kb.act_many(frame)) == ["half", "full", "half"]
    assert kb.act(["(18, 65]"]) == "full"
