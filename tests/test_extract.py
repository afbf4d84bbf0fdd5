"""Data in memory: its kinds of container, its values and its mistakes."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import qlearn

COLUMNS = {
    "sky": ["sun", "rain", "sun", None],
    "wind": [0, 0, 9, None],
    "warm": [True, False, True, True],
}
ACTIONS = ["walk", "stay", "sail", "ask"]
ROWS = list(zip(*COLUMNS.values(), strict=True))


@pytest.mark.parametrize(
    "states",
    [
        COLUMNS,
        [{s: v for s, v in zip(COLUMNS, row, strict=True) if v is not None} for row in ROWS],
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"sky": "category"}),
        pl.DataFrame(COLUMNS),
    ],
)
def test_containers_keep_names_and_labels(states):
    kb = qlearn.extract(states, pd.Series(ACTIONS, dtype="category"))
    assert kb == qlearn.extract(ROWS, ACTIONS, list(COLUMNS))
    assert kb.sensors == tuple(COLUMNS)
    assert list(kb.act_many(states)) == [kb.act(row) for row in ROWS] == ACTIONS


def test_values_come_back_as_they_went_in():
    values = [1, "1", True, "Müller", 2.5, "true", False, 0, "", 2**70, "a\0b"]
    kb = qlearn.extract([[v] for v in values], values)
    for answers in ([kb.act([v]) for v in values], list(kb.act_many([[v] for v in values]))):
        assert [(type(a), a) for a in answers] == [(type(v), v) for v in values]


def test_numpy_scalars_match_pythons_and_none_escapes():
    kb = qlearn.extract(
        [[np.int8(1), np.str_("a"), np.bool_(True)], [2, "b", False]], np.array([0, 7])
    )
    assert kb.infer([1, "a", True]) == kb.infer([np.int64(1), np.str_("a"), np.True_]) == (0,)
    assert {type(v) for rule in kb.rules for v in [rule.action, *rule.premise.values()]} <= {
        int,
        str,
        bool,
    }


def test_repeated_rows_give_no_repeated_rules():
    assert qlearn.extract(ROWS * 5, ACTIONS * 5).rules == qlearn.extract(ROWS, ACTIONS).rules


def test_conflicts_are_counted_and_the_majority_wins():
    with pytest.warns(qlearn.QlearnWarning, match="1 of the 4 rows conflict"):
        kb = qlearn.extract([[0], [0], [0], [1]], list("aabc"))
    assert (kb.act([0]), kb.about["conflicts"], kb.about["fidelity"]) == ("a", 1, 0.75)


def test_a_row_id_is_pointed_out():
    with pytest.warns(qlearn.QlearnWarning, match="'n' looks like a row id"):
        qlearn.extract({"n": range(30), "x": [0, 1] * 15}, [0, 1] * 15)


@pytest.mark.parametrize("method", ["compact", "paper"])
def test_negative_q_masks_and_tolerance(method):
    states, q = [[0], [1]], [[-5.0, -1.0, -9.0], [-1.02, -3.0, -1.0]]
    assert list(qlearn.extract_q(states, q, method=method).act_many(states)) == [1, 2]
    masked = qlearn.extract_q(states, q, method=method, mask=[[1, 0, 1], [1, 1, 0]])
    assert [(r.action, r.level) for r in masked.rules] == [(0, 0)]
    assert (
        len(qlearn.extract_q(states, [[0, -1, -1], [-0.01, 0, -1]], method=method, tolerance=0.05))
        == 1
    )


def test_q_as_a_frame_names_the_actions():
    assert qlearn.extract_q([[0]], pd.DataFrame({"stop": [0], "go": [1]})).act([0]) == "go"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qlearn.extract([], []), "no states"),
        (lambda: qlearn.extract([[1], [2]], [1]), "2 states but 1 actions"),
        (lambda: qlearn.extract([[1], [2, 3]], [1, 2]), "row 1: a state has 2 values"),
        (lambda: qlearn.extract([1, 2], [1, 2]), "rows"),
        (lambda: qlearn.extract([[1]], [None]), "row 0 is missing"),
        (lambda: qlearn.extract([[np.inf]], [1]), "infinite"),
        (lambda: qlearn.extract([[1j]], [1]), "'s1'.*not complex"),
        (lambda: qlearn.extract([[1]], [datetime.date.min]), "action.*not the date"),
        (lambda: qlearn.extract([[datetime.date.min], ["soon"]], [1, 2]), "mixes dates"),
        (lambda: qlearn.extract([[[1]]], [1]), "not list"),
        (lambda: qlearn.extract([["\ud800"]], [1]), "Unicode"),
        (lambda: qlearn.extract([[1, 2]], [1], ["a", "a"]), "named 'a'"),
        (lambda: qlearn.extract([[1]], [1], effort="max"), "quick, normal, thorough"),
        (lambda: qlearn.extract([[1]], [1], categorical=["z"]), "unknown sensor 'z'"),
        (lambda: qlearn.extract([[1]], [1], max_rules=0), "max_rules"),
        (lambda: qlearn.extract([[1]], [1], method="paper", max_rules=3), "compact"),
        (lambda: qlearn.extract(np.zeros((1, 6000)), [1]), "limit"),
        (lambda: qlearn.extract(np.zeros((2000, 1)), range(2000)), "different actions"),
        (
            lambda: qlearn.extract(np.arange(1_100_000)[:, None], np.arange(1_100_000) % 100),
            "110,000,000 pairs",
        ),
        (lambda: qlearn.extract_q([[1]], [[np.nan, 1]]), "row 0 of q"),
        (lambda: qlearn.extract_q([[1]], [[1, 2]], mask=[[0, 0]]), "no legal action"),
        (lambda: qlearn.extract_q([[1]], [[1, 2]], ["a"]), "shape"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(qlearn.InputError, match=message):
        call()


@pytest.mark.filterwarnings("ignore::qlearn_bridge.QlearnWarning")
@parametrize_with_checks([qlearn.RuleClassifier(effort="quick", max_rules=4, plain=True)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:values beyond those seen")
def test_the_classifier_keeps_column_names_and_generalises():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.random(300), "kind": rng.choice(["a", "b", "c"], 300)})
    labels = np.where((frame["size"] > 0.5) & (frame["kind"] == "b"), "yes", "no")
    model = qlearn.RuleClassifier(effort="quick")
    assert model.fit(frame, labels).kb_.sensors == ("size", "kind")
    assert cross_val_score(model, frame, labels).mean() > 0.98
