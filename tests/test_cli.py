"""The command line and the Prolog shell."""

import json
import subprocess
import sys

import pytest
from conftest import swipl

import qlearn


@pytest.fixture(autouse=True)
def files(river, tmp_path):
    river.save(tmp_path / "kb.pl")
    (tmp_path / "log.csv").write_text("x,y,move\n0,0,north\n3,1,east\n7,1,west\n")


def test_learn(cli, river, tmp_path):
    done = cli("learn", "scenario2", "-o", "new.pl", "--plot", "curve.png", "--history")
    assert done.out.startswith(str(river))
    assert "rules -8; Q-table -8" in done.out
    assert "3 rules, 2 conditions; Q-table 188 weights" in done.out
    assert ": switch: a way to an end is known" in done.out
    assert done.err == ""
    assert qlearn.load(tmp_path / "new.pl") == river
    assert (
        json.loads(cli("learn", "scenario1", "--episodes", 40, "--switch", 5, "--json").out)[
            "episodes"
        ]
        == 40
    )


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        ("infer kb.pl x=7 y=0", "north\nsouth\n"),
        ("infer kb.pl 3 3", "east\n"),
        (
            "infer kb.pl x=0 y=0 --why",
            "north\n  because y=0 -> north [1.00]\n  overrides true -> east [0.78]\n",
        ),
        ("infer kb.pl --states log.csv", "north\neast\nsouth\n"),
        ("why-not kb.pl south x=1 y=1", "x=7 -> south [1.00] needs x=7\n"),
        ("what-changes kb.pl x=1 y=1 --to south", "x=7 gives south\n"),
        ("states kb.pl south y>3", "x=7 y=4\nx=7 y=5\n"),
        (
            "ever kb.pl east y=0",
            "never\ntrue -> east [0.78]\n  is overridden by y=0 -> north [1.00]\n",
        ),
        ("show kb.pl --never-fire", "every rule fires somewhere\n"),
        ("diff kb.pl kb.pl", "no difference\n"),
        ("check kb.pl --env scenario2", "return -8 over 100 episodes, from -8 to -8\n"),
    ],
)
def test_answers(cli, words, printed):
    assert cli(*words.split()).out == printed
    assert json.loads(cli(*words.split(), "--json").out)


def test_extract_then_check(cli):
    assert "fidelity 100.0% on 3 rows" in cli("extract", "log.csv", "-o", "log.pl").out
    assert json.loads(cli("check", "log.pl", "log.csv", "--json").out)["fidelity"] == 1
    out = cli("check", "kb.pl", "log.csv").out
    assert "2 of 3 rows" in out
    assert "x=7 y=1: south, but the table says west" in out


def test_revise_diff_and_convert(cli):
    cli("revise", "kb.pl", "--table", "log.csv", "-o", "a.pl")
    cli("revise", "kb.pl", "x=7", "y=1", "--action", "west", "-o", "b.pl")
    cli("convert", "b.pl", "b.json")
    assert cli("diff", "a.pl", "b.json").out == "no difference\n"
    assert cli("diff", "kb.pl", "a.pl").out.splitlines() == [
        "+ x=7 & y=1 -> west [1.00]",
        "states with another answer: 1",
        "  x=7 y=1: south -> west",
    ]


def test_awkward_text_in_arguments(cli, hostile):
    hostile.save("odd.pl")
    for text in hostile.sensors:
        assert cli("infer", "odd.pl", f"{text}={text}").out == f"{text}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("infer kb.pl X=1", "did you mean 'x'"),
        ("infer kb.pl x=1 x=2", "twice"),
        ("infer absent.pl x=1", "No such file"),
        ("infer log.csv x=1", "only written"),
        ("extract log.csv --action mve", "did you mean 'move'"),
        ("extract log.csv -o log.csv", "overwrite the input"),
        ("extract log.csv -o absent/kb.pl", "no folder"),
        ("learn Nowhere-v0", "Nowhere"),
        ("lattice kb.pl -o kb.gif", ".svg"),
        ("ever kb.pl fly", "east, north"),
        ("check kb.pl --env Taxi-v4", "sensors of Taxi-v4"),
        ("compare scenario1 --agents dqn", "unknown agent"),
        ("revise kb.pl x=1 y=1", "--action"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, words, message):
    done = cli(*words.split(), status=2)
    assert done.out == ""
    assert message in done.err.splitlines()[-1]
    assert "Traceback" not in done.err


@pytest.mark.parametrize(
    ("goal", "printed"),
    [
        ("findall(A, infer([x=7, y=0], A), L)", "[north,south]"),
        ("findall(X, infer([x=X, y=2], south), L)", "[7]"),
        ("why([x=0, y=0], _, L)", "rule([y=0],north,1.0)"),
        ("findall(P-A, kb_rule(P, A, _), L)", "[[]-east,[y=0]-north,[x=7]-south]"),
        ("findall(A-G, exception_to(rule(_, A, _), rule(_, G, _)), L)", "[north-east,south-east]"),
        ("why_not([x=1, y=1], west, L)", "no_rule"),
        ("what_changes([x=1, y=1], L, south)", "[x=7]"),
        ("findall(S, taken_in(south, [y>4], S), L)", "[[x=7,y=5]]"),
        ("ever(north, [y>=1], L)", "never([excluded(rule([y=0],north,1.0))])"),
        ("findall(R, never_fires(R), L)", "[]"),
        ("catch(infer([z=1], _), error(qlearn(L), _), true)", "unknown_sensor(z,[x,y])"),
    ],
)
def test_a_saved_file_in_plain_swipl(tmp_path, goal, printed):
    assert swipl(tmp_path / "kb.pl", f"{goal}, print(L)") == printed


def test_a_program_can_hold_several_knowledge_bases(river, rules, tmp_path):
    other = rules("sensors: x, y\ntrue -> wait")
    (tmp_path / "old").mkdir()
    for name in ("plan.pl", "old/kb.pl", "pairs.pl"):  # two of one name, and a library's
        other.save(tmp_path / name)
    (tmp_path / "main.pl").write_text(
        ":- use_module(kb).\n:- use_module(plan, []).\n:- use_module('old/kb', [infer/2 as old]).\n"
        ":- use_module(kb).\n"
    )
    goal = (
        "S = [x=0, y=0], infer(S, A), kb:infer(S, B), plan:infer(S, C), old(S, D), print(A/B/C/D)"
    )
    assert swipl(tmp_path / "main.pl", goal) == "north/north/wait/wait"
    assert swipl(tmp_path / "pairs.pl", "never_fires(_) ; infer([], A), print(A)") == "wait"


def test_the_shell_greets_answers_and_runs_no_code_from_the_file(tmp_path):
    with (tmp_path / "kb.pl").open("a") as file:
        file.write(":- writeln(planted).\n")
    command = [sys.executable, "-m", "qlearn", "shell", tmp_path / "kb.pl"]
    queries = "infer([x=0, y=0], A).\nwhy([x=7, y=1], A, R).\ninfer([z=0], A).\n"
    done = subprocess.run(command, input=queries, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0
    assert done.stdout.startswith("3 rules")
    assert "A = north." in done.stdout
    assert "R = rule([x=7], south, 1.0)." in done.stdout
    assert "Unknown sensor z. The sensors are [x,y]" in done.stderr
    assert "planted" not in done.stdout
