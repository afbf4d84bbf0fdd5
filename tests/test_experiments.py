"""The paper's figures, comparisons, and sweeps that resume and spread."""

import json
from statistics import fmean

import pytest
from distributed import LocalCluster

import qlearn
from qlearn.experiments import sweep
from qlearn.experiments.judge import Judge, runs_for_stability
from qlearn.experiments.runs import RunSpec, run_all
from qlearn.worlds import World


def counts(comparison):
    return [(row["episodes"], row["steps"]) for row in comparison.agents]


def test_equation_2():
    assert (runs_for_stability(7), runs_for_stability(9)) == (6, 7)


@pytest.mark.parametrize(
    ("env", "optimum"),
    [("scenario2", -8), ("CliffWalking-v1", -13), ("Taxi-v4", 7.93), ("FrozenLake-v1", 0.744)],
)
def test_the_judge_knows_the_optimum(env, optimum):
    assert Judge(World(env)).optimum == pytest.approx(optimum, abs=0.001)


@pytest.mark.parametrize(("env", "episodes"), [("scenario1", 196), ("scenario2", 219)])
def test_table_1(env, episodes):
    costs = run_all(env, Judge(World(env)), [RunSpec("q", seed) for seed in range(40)])
    assert fmean(cost.episodes for _, cost in costs) == pytest.approx(episodes, abs=5)


def test_baselines_are_tuned_and_the_rule_agent_still_gains():
    plain, rules = qlearn.compare("scenario2", ["q", "rules"], runs=4, jobs=1).agents
    assert (plain["alpha"], rules["alpha"]) == (1, None)
    assert 4 * rules["steps"] < plain["steps"] < 1300
    assert 0 < rules["good_steps"] < rules["steps"] - 6 * 9


def test_runs_that_never_get_there_are_counted():
    result = qlearn.compare("scenario2", ["q"], runs=3, max_steps=500, jobs=1)
    assert result.agents[0]["never_stable"] == 3
    assert "3 of 3" in str(result)


def test_workers_and_a_cluster_change_nothing():
    def run(**options):
        return counts(qlearn.compare("scenario2", ["q", "rules"], runs=2, **options))

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert run(jobs=1) == run(jobs=2) == run(scheduler=cluster.scheduler_address)


def test_an_interrupted_sweep_resumes(tmp_path, monkeypatch):
    ran, real = [], sweep.run_all

    def counted(env, judge, specs):
        if len(ran) == 3 and interrupted:
            raise KeyboardInterrupt
        ran.extend(specs)
        return real(env, judge, specs)

    monkeypatch.setattr(sweep, "run_all", counted)
    interrupted = True
    with pytest.raises(KeyboardInterrupt):
        qlearn.compare("scenario1", ["path"], runs=5, jobs=1, folder=tmp_path)
    with (tmp_path / "runs.jsonl").open("a") as journal:
        journal.write('\n["cut sho')
    interrupted = False
    resumed = qlearn.compare("scenario1", ["path"], runs=5, jobs=1, folder=tmp_path)
    assert [spec.seed for spec in ran] == [0, 1, 2, 3, 4]
    assert counts(resumed) == counts(qlearn.compare("scenario1", ["path"], runs=5, jobs=1))
    assert counts(qlearn.compare("scenario2", ["path"], runs=5, jobs=1, folder=tmp_path)) != counts(
        resumed
    )


def test_reproduce_writes_everything(cli, tmp_path):
    printed = json.loads(cli("reproduce", "-o", "paper", "--runs", 2, "--jobs", 1, "--json").out)
    assert [(row["l"], row["k"]) for row in printed["table1"]] == [(7, 6), (9, 7)]
    assert printed == json.loads((tmp_path / "paper" / "results.json").read_text())
    written = {path.name for path in (tmp_path / "paper").iterdir()}
    assert {
        "sweep.png",
        "sweep.csv",
        "table1.csv",
        "worlds.png",
        "scenario2-lattice.png",
    } <= written
    assert "y=0 -> north" in printed["knowledge_bases"]["scenario2"]
