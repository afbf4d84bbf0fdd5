"""``fit`` for probabilities, and the choice among its sizes."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import qlearn
from qlearn.knowledge.columns import encode
from qlearn.tables.smoothing import Smoother


def customers(rows, seed=0):
    """Most stay in every part of the table, so no rule can gain accuracy."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "plan": rng.choice(["basic", "plus", "family"], rows),
            "calls": rng.integers(0, 10, rows),
            "colour": rng.choice(["red", "blue"], rows),
        }
    )
    risk = np.where(frame.calls >= 6, np.where(frame.plan == "basic", 0.42, 0.2), 0.03)
    return frame, np.where(rng.random(rows) < risk, "leaves", "stays"), risk


def test_log_loss_ranks_where_accuracy_has_nothing_to_gain():
    (frame, labels, _), (new, truth, risk) = customers(2000), customers(4000, seed=1)
    assert len(qlearn.fit(frame, labels)) == 1
    kb = qlearn.fit(frame, labels, objective="log_loss")
    assert {rule.action for rule in kb.rules} == {"stays"}
    assert set(kb.sensors_read) == {"calls", "plan"}
    shares = kb.probabilities(new)
    assert np.abs(shares[:, 0] - risk).mean() < 0.02
    auc = roc_auc_score(truth == "leaves", shares[:, 0])
    assert kb.about["held_out_auc"] == pytest.approx(auc, abs=0.04)
    assert kb.about["held_out_log_loss"] == pytest.approx(log_loss(truth, shares), abs=0.04)


@pytest.mark.parametrize("objective", ["accuracy", "log_loss"])
def test_the_classifier_has_the_probabilities_of_its_rules(objective):
    frame, labels, _ = customers(400)
    model = qlearn.RuleClassifier(objective=objective, class_weight="balanced").fit(frame, labels)
    shares = model.predict_proba(frame)
    assert (shares == model.kb_.probabilities(frame)).all()
    assert (model.classes_[shares.argmax(axis=1)] == model.predict(frame)).all()


def test_few_rows_are_nearly_sure_where_there_is_no_noise():
    kb = qlearn.fit([[n] for n in range(60)], ["a"] * 45 + ["b"] * 15, objective="log_loss")
    assert kb.probabilities([[55]])[0, 1] > 0.8


def test_seeds_that_choose_one_size_give_the_same_rules():
    frame, labels, _ = customers(2000)
    found = [qlearn.fit(frame, labels, objective="log_loss", seed=seed) for seed in range(3)]
    assert len({str([(r.premise, r.action, r.weight) for r in kb.rules]) for kb in found}) == 1
    assert np.ptp([kb.probabilities(frame) for kb in found], axis=0).max() < 0.03


def test_weak_signals_are_used_for_ranking():
    rng = np.random.default_rng(0)
    states = rng.uniform(-1.7, 1.7, size=(12_000, 6)).round(2)
    labels = rng.random(len(states)) < 1 / (1 + np.exp(2 - 0.3 * states[:, :4].sum(axis=1)))
    kb = qlearn.fit(states[:2000], labels[:2000], objective="log_loss")
    assert roc_auc_score(labels[2000:], kb.probabilities(states[2000:])[:, 1]) > 0.58
    assert kb.conditions < 2 * len(kb)


def test_heavy_rows_of_the_common_class_do_not_hide_a_rare_one():
    rng = np.random.default_rng(0)
    states = rng.integers(0, 10, (400, 3))
    rare = rng.random(400) < np.where(states[:, 0] > 6, 0.25, 0.01)
    weights = np.where(~rare & (rng.random(400) < 0.05), 60, 1)
    kb = qlearn.fit(states, rare, weights=weights, objective="log_loss")
    assert "s1" in kb.sensors_read


def test_a_step_gets_one_rule_although_smoothed_labels_have_a_slope():
    rng = np.random.default_rng(0)
    states = rng.random((3000, 4)).round(2)
    kb = qlearn.fit(states, (states[:, 0] > 0.6) ^ (rng.random(3000) < 0.1), objective="log_loss")
    assert [str(rule.premise) for rule in kb.rules[1:]] == ["s1 >= 0.61"]


def test_smoothed_labels_know_nothing_of_held_out_classes():
    rng = np.random.default_rng(0)
    columns = [encode(rng.integers(0, 9, 90), "n"), encode(["a", "b", None] * 30, "l")]
    classes, training = rng.integers(0, 3, 90), np.arange(90) < 60
    one, other = (
        Smoother(columns, each, np.ones(90, int)).labels(training)
        for each in (classes, np.where(training, classes, 0))
    )
    assert (one == other).all()
    assert one.sum(axis=1) == pytest.approx(1)
    assert (one[np.arange(60), classes[:60]] > 0.5).all()


@pytest.mark.parametrize(
    "states",
    [
        [{}] * 40,
        [[1]] * 40,
        [[None, n % 2] for n in range(40)],
        [[date(2024, 1, 1 + n % 28), n % 2 == 0, 1e300 * n] for n in range(40)],
    ],
)
@pytest.mark.filterwarnings("ignore::qlearn.QlearnWarning")
def test_odd_columns_and_a_class_of_one_row_get_probabilities(states):
    kb = qlearn.fit(states, ["a", "b"] * 19 + ["a", "c"], objective="log_loss")
    assert kb.probabilities(states).sum(axis=1) == pytest.approx(1)


def test_noise_mostly_gets_the_top_rule_alone():
    rng = np.random.default_rng(0)
    tables = [(rng.normal(size=(400, 5)), rng.random(400) < 0.3) for _ in range(8)]
    assert sum(len(qlearn.fit(*table, objective="log_loss")) > 1 for table in tables) <= 1


@pytest.mark.parametrize("by", ["groups", "time"])
def test_rows_are_held_out_by_group_or_time(by):
    frame, labels, _ = customers(1000)
    kb = qlearn.fit(frame, labels, objective="log_loss", **{by: np.arange(1000) // 10})
    assert kb.about["held_out_by"] == by.rstrip("s")
    assert kb.about["held_out_auc"] > 0.7


def test_each_size_that_is_shown_can_be_had():
    frame, labels, _ = customers(600)
    kb = qlearn.fit(frame, labels, objective="log_loss", sizes=True)
    assert kb.rules == qlearn.fit(frame, labels, objective="log_loss").rules
    rows = qlearn.size_table(kb).rows
    assert [row.conditions for row in rows if row.chosen] == [kb.conditions]
    assert [row.conditions for row in rows] == sorted({row.conditions for row in rows})
    for row in rows:
        other = qlearn.fit(frame, labels, objective="log_loss", size=row.conditions)
        assert (len(other), other.conditions) == (row.rules, row.conditions)
        assert other.about["held_out_log_loss"] == row.log_loss


@pytest.mark.filterwarnings("ignore:.* restates the action")
def test_a_gain_too_small_to_matter_stays_out():
    states = np.random.default_rng(0).integers(0, 2, (20_000, 9))
    labels = states[:, 0] ^ (states[:, 1:].all(axis=1) & (states[:, 0] == 0))
    assert qlearn.fit(states, labels).conditions == 1


def test_the_command_shows_and_draws_the_sizes(cli, tmp_path):
    frame, labels, _ = customers(600)
    frame.assign(outcome=labels).to_csv(tmp_path / "t.csv", index=False)
    out = cli("fit", "t.csv", "--objective", "log-loss", "--sizes", "--plot", "s.svg").out
    assert "held-out AUC" in out
    assert out.count("chosen") == 1
    assert (tmp_path / "s.svg").stat().st_size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "auc"}, "log_loss"),
        ({"size": -1}, "size"),
        ({"objective": "log_loss", "target": "quantity"}, "for classes"),
    ],
)
def test_bad_aims_are_named(options, message):
    with pytest.raises(qlearn.InputError, match=message):
        qlearn.fit([[0], [1]], [0, 1], **options)
