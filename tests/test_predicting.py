"""What ``fit`` does about rows to come: their gaps, their dates, and whose they are."""

import json
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest

import qlearn

fit = partial(qlearn.fit, effort="quick")


def claims(rows, seed):
    """Large claims are checked, unless the customer is an old one; so are a few others."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 10, (rows, 3)), columns=["sum", "years", "hour"])
    checked = np.where(frame.years >= 3, frame.hour == 0, frame["sum"] >= 2)
    return frame, checked ^ (rng.random(rows) < 0.03)


def rings(rows, seed):
    """Both sensors matter everywhere, so each rule is good only with its exceptions."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 6, (rows, 2)), columns=["x", "y"])
    return frame, (frame.x < 4) & (frame.y >= 4) | (frame.x == 5) & (frame.y == 0)


def worst_blanked(kb, frame, labels):
    with warnings.catch_warnings(action="ignore"):
        return min((kb.act_many(frame.assign(**{s: None})) == labels).mean() for s in frame)


def mostly_fine(rows, seed):
    """The shortest rules have the rare action on top."""
    frame, _ = claims(rows, seed)
    return frame, ((frame["sum"] < 9) & (frame.years > 0)).to_numpy()


@pytest.mark.parametrize("table", [claims, rings, mostly_fine])
@pytest.mark.parametrize("most", [None, 3])
def test_a_blank_column_is_no_worse_than_guessing(table, most):
    kb, (frame, labels) = fit(*table(400, 0), max_rules=most), table(2000, 1)
    commonest = labels.mean() > 0.5
    assert kb.rules[0].action == commonest and len(kb) <= (most or 6)
    assert worst_blanked(kb, frame, labels) >= (labels == commonest).mean()
    assert kb.about["gaps"] == "[]"


def test_a_weak_rule_that_a_gap_would_leave_alone_gets_a_guard(cli, tmp_path):
    """Without ``alarm``, all that is left is a rule whose lead on guessing could be chance."""
    cells = {
        ("on", "day", "check"): 60,
        ("off", "day", "pay"): 200,
        ("off", "night", "check"): 30,
        ("off", "night", "pay"): 14,
    }
    rows = [row for row, count in cells.items() for _ in range(count)]
    frame = pd.DataFrame(rows, columns=["alarm", "shift", "step"])
    frame.to_csv(tmp_path / "t.csv", index=False)
    out = cli("fit", "t.csv", "--effort", "quick", "-o", "kb.rules").out
    assert "no row has shift=night & alarm is missing; that rule keeps a gap" in out
    kb = qlearn.load(tmp_path / "kb.rules")
    guard = kb.rules[-1]
    assert (len(kb), guard.action, guard.weight, guard.support) == (4, "pay", 14 / 44, 0)
    assert (kb.act(["off", "night"]), kb.act([None, "night"])) == ("check", "pay")
    steps = frame.pop("step")
    assert [str(rule.premise) for rule in fit(frame, steps, max_rules=3).rules] == [
        "true",
        "alarm=on",
    ]


def test_a_gap_that_tells_the_action_is_followed_and_named(cli, tmp_path):
    frame, _ = claims(200, 0)
    labels = np.arange(200) % 4 == 0
    frame = frame.assign(hour=frame.hour.mask(labels), late=labels ^ (np.arange(200) % 29 == 0))
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert "a gap in 'hour' tells" in cli("fit", "t.csv", "--effort", "quick", "-o", "kb.json").out
    kb = qlearn.load(tmp_path / "kb.json")
    assert str(kb.rules[1].premise) == "hour is missing"
    assert json.loads(kb.about["gaps"]) == ["hour"]


@pytest.mark.filterwarnings("ignore:'voucher' is left out of the rules, but for its gaps")
@pytest.mark.parametrize("make", [fit, partial(qlearn.extract, effort="quick")])
@pytest.mark.parametrize("codes", [3, 12, 10_000, None])
def test_that_a_value_is_there_is_said_directly(make, codes):
    rng = np.random.default_rng(0)
    given, age = rng.random(200) < 0.4, rng.integers(0, 10, 200)
    values = rng.normal(size=200) if codes is None else [f"v{n}x" for n in rng.choice(codes, 200)]
    frame = pd.DataFrame({"age": age, "voucher": pd.Series(values).where(given)})
    kb = make(frame, given & (age < 7))
    said = {text for rule in kb.rules for text in rule.premise.conditions() if "voucher" in text}
    assert said == {"voucher is not missing"} or (
        make is not fit and said == {"voucher is missing"}
    )
    assert kb.act({"age": 1, "voucher": 7.5 if codes is None else "new"})


def visits(people, each, spelling):
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(people), each)
    frame = pd.DataFrame({"key": [spelling(n) for n in person], "side": person % 2})
    return frame, (rng.random(people) < 0.5)[person], person


@pytest.mark.filterwarnings("ignore:.* rest on chance")
@pytest.mark.parametrize(
    ("name", "each", "spelling", "copies"),
    [
        ("who", 2, "mx{}y".format, True),
        ("who", 4, "mx{}y".format, False),
        ("contact", 12, "m{}@shop.test".format, False),
        ("member_id", 10, lambda n: 7 * n, False),
    ],
)
def test_identifiers_that_repeat_are_left_out_and_held_out_whole(name, each, spelling, copies):
    frame, labels, _ = visits(40, each, spelling)
    frame = frame.rename(columns={"key": name}).assign(day=0 if copies else frame.index % each)
    with pytest.warns(qlearn.QlearnWarning, match=f"'{name}' is left out"):
        kb = fit(frame, labels)
    assert name not in kb.sensors_read and kb.about["group_column"] == name
    assert kb.about["held_out"] < 0.66


def test_a_category_with_many_labels_stays():
    frame, labels, _ = visits(20, 12, "town{}x".format)
    assert fit(frame, labels).about["held_out"] > 0.95
    frame, labels, _ = visits(20, 5, "town{}x".format)
    assert "key" in fit(frame, labels, categorical=["key"]).sensors_read


@pytest.mark.filterwarnings("ignore:.* rest on chance")
def test_groups_are_held_out_whole(cli, tmp_path):
    _, labels, person = visits(24, 10, str)
    rng = np.random.default_rng(1)
    frame, *others = (
        pd.DataFrame({"height": rng.permutation(24)[person] + rng.random(240) / 2})
        for _ in range(4)
    )
    assert np.mean([fit(each, labels).about["held_out"] for each in (frame, *others)]) > 0.8
    by_values, by_name = (
        fit(frame, labels, groups=person),
        fit(frame.assign(ward=person), labels, groups="ward"),
    )
    assert by_values.about["held_out"] == by_name.about["held_out"] < 0.7
    frame.assign(ward=person, ill=labels).to_csv(tmp_path / "t.csv", index=False)
    out = cli("fit", "t.csv", "--group", "ward", "--effort", "quick").out
    assert "the same 'ward' were held out together" in out


@pytest.mark.filterwarnings("ignore:.* rest on chance")
def test_a_hold_out_by_time_shows_the_drift(cli, tmp_path):
    """The outcome turns round every 200 days, which dates can tell only afterwards."""
    day = np.sort(np.random.default_rng(0).integers(0, 1200, 300))
    frame = pd.DataFrame({"hour": day % 3, "joined": np.datetime64("2020-01-01") + day})
    leaves = (day // 200) % 2 == 0
    at_random, timed = fit(frame, leaves), fit(frame, leaves, time="joined")
    assert at_random.about["held_out"] > 0.9 and timed.about["held_out"] < 0.75
    assert timed.about["held_out"] == fit(frame, leaves, time=day).about["held_out"]
    frame.assign(leaves=leaves).to_csv(tmp_path / "t.csv", index=False)
    run = partial(cli, "fit", "t.csv", "--effort", "quick")
    assert "use --time 'joined'" in run().out
    out = run("--time", "joined", "--ignore", "joined").out
    assert "later rows by 'joined' were held out" in out and "joined <" not in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1, 1]}, "at least two groups"),
        ({"groups": [1]}, "2 rows, but 1 groups"),
        ({"groups": "ward"}, "unknown column 'ward'"),
        ({"time": [1, None]}, "time of row 1 is missing"),
        ({"time": ["dawn", "dusk"]}, "a date or a number, not dawn"),
        ({"time": [3, 3]}, "the same time"),
        ({"time": [1, 2], "groups": [1, 2]}, "not by both"),
    ],
)
def test_bad_groups_and_times_are_named(options, message):
    with pytest.raises(qlearn.InputError, match=message):
        fit([[0], [1]], ["a", "b"], **options)


@pytest.mark.parametrize("make", [fit, partial(qlearn.extract, effort="quick")])
@pytest.mark.parametrize("spelling", [("open", "shut"), (0, 1), (None, "refunded")])
def test_a_column_that_restates_the_action_is_named(make, spelling):
    frame, labels = claims(100, 0)
    with pytest.warns(qlearn.QlearnWarning, match="'status' restates the action in 100 of the 100"):
        make(frame.assign(status=[spelling[label] for label in labels.tolist()]), labels)


def test_labels_that_are_no_actions_are_named():
    kb = qlearn.extract([[0], [1]], ["go", "stop"])
    assert str(qlearn.score(kb, [[0], [1]], ["GO", "halt"])).count("not among the actions: halt")
    assert not qlearn.score(kb, [[0], [1]], ["stop", "go"]).unknown_labels
    with pytest.warns(qlearn.QlearnWarning, match="no label is one of the actions.*go, stop"):
        assert qlearn.score(kb, [[0], [1]], [0, 1]).unknown_labels == (0, 1)
