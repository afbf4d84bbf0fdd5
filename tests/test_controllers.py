"""The files of SCOTS, Storm and dtControl, and actions that are sets or have several parts."""

import json
import tracemalloc
import zipfile

import pytest
from conftest import ROOT

import qlearn
from qlearn.tables import scots

HEATER = (ROOT / "examples" / "heater.csv").read_text()


def grid(name, *axes):
    vectors = zip(("ETA", "LOWER_LEFT", "UPPER_RIGHT"), zip(*axes, strict=True), strict=True)
    lines = [f"#SCOTS:{name}", "#TYPE:UNIFORMGRID", "#MEMBER:DIM", len(axes)]
    for vector, numbers in vectors:
        lines += [
            f"#VECTOR:{vector}",
            f"#BEGIN:{len(axes)}",
            *(f"{n:.17g}" for n in numbers),
            "#END",
        ]
    return "".join(f"{line}\n" for line in lines)


SCOTS = (
    "#SCOTS:v0.2\n#TYPE:STATICCONTROLLER\n"
    + grid("STATE_SPACE", (0.1, 0.1, 0.3), (1, -1, 0))
    + grid("INPUT_SPACE", (0.5, 0, 0.5), (2, -2, 2))
    + "#TYPE:WINNINGDOMAIN\n#SCOTS:i (state) j_0 ... j_n (valid inputs)\n#MATRIX:DATA\n"
    + "#BEGIN:6 6\n0 0 1 \n2 1 5 \n3 \n4 2 \n#END\n"
)


def command(module, guard, *results, label=""):
    updates = [{"prob": "1/2", "result": result} for result in results]
    part = {"module": module, "guard": guard, "updates": updates}
    return {"index": 0, "prob": 1, "origin": {"action-label": label, "transitions": [part]}}


def edge(value):
    assigned = [{"ref": "n", "value": value, "comment": f"n <- {value}"}]
    part = {"automaton": "a", "location": "l"}
    part["destinations"] = [{"location": "l", "assignments": assigned}]
    return {"prob": 0.5, "origin": {"action-label": "", "transitions": [part]}}


STORM = [
    {"s": {"n": 0, "on": False}, "c": [command("m", "(n = 0)", "(n' = 1)", label="go")]},
    {"s": {"on": True, "n": 1}, "c": [command("m", "(n = 1)", "(n' = 2) & (on' = false)")]},
    {"s": {"n": 2, "on": True}, "c": [command("m", "(n = 2)", "(n' = 0)", "(n' = 1)")]},
    {"s": {"n": 3, "on": True}, "c": [command("m", "(n = 3)", "(n' = 0)", "(n' = 1)")]},
    {"s": {"n": 4, "on": True}, "c": [edge(-1), edge(5)]},
    {"s": {"n": 5, "on": True}, "c": [{"index": 9, "prob": 1}]},
    {"s": {"n": 6, "on": True}, "c": "undefined"},
]


@pytest.fixture
def read(tmp_path):
    def table(name, content, *words, **options):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode())
        found = qlearn.read_table(tmp_path / name, *words, **options)
        return {tuple(s.values()): a for s, a in zip(found.rows(), found.actions, strict=True)}

    return table


@pytest.mark.parametrize("text", [SCOTS, "\ufeff" + SCOTS.replace("\n", "\r\n")])
@pytest.mark.parametrize("block", [3, 1000])
def test_scots(read, text, block, monkeypatch):
    monkeypatch.setattr(scots, "_BLOCK", block)
    assert read("a.scs", text) == {
        (0.1, -1): {"0,-2", "0.5,-2"},
        (0.3, -1): {"0.5,-2", "0.5,2"},
        (0.2, 0): {"0,0"},
    }


def test_storm(read):
    assert read("a.storm.json", STORM) == {
        (0, False): {"go"},
        (1, True): {"m: n=2 on=false"},
        (2, True): {"m: n=0 | n=1 if n=2"},
        (3, True): {"m: n=0 | n=1 if n=3"},
        (4, True): {"a: n=-1", "a: n=5"},
    }


def test_storm_with_labels_but_no_origins(read):
    entries = [{"s": {"n": n}, "c": [{"labels": ["go"] * n, "prob": 1}]} for n in (0, 1)]
    with pytest.warns(qlearn.QlearnWarning, match="no label.*--buildchoiceorig"):
        assert read("a.storm.json", entries) == {(0,): {"[]"}, (1,): {"go"}}


def test_storm_is_streamed(tmp_path):
    entries = [{**STORM[1], "s": {"n": n}, "note": "x" * 4000} for n in range(2000)]
    (path := tmp_path / "long.storm.json").write_text(json.dumps(entries))
    qlearn.read_table(path)
    tracemalloc.start()
    qlearn.read_table(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 8


@pytest.mark.parametrize(
    "text",
    [
        HEATER,
        HEATER.replace("18,1,1,1", "18.0,1,1.0,1.00"),
        HEATER.replace("IVE", "IVE,,,").replace("2 2", "2 2,,,"),
        HEATER.replace(",", ";").replace(".", ","),
    ],
)
def test_dtcontrol(read, text):
    found = read("a.csv", text)
    assert (len(found), found[18, 0], found[18, 1]) == (6, {"1,0.5", "1,1"}, {"1,1"})


def test_names_come_from_dtcontrols_configuration(tmp_path):
    (tmp_path / "a.csv").write_text("#NON-PERMISSIVE\n#BEGIN 1 1\n0,1.0\n1,2.0\n")
    (tmp_path / "a_config.json").write_text('{"x_column_names": ["speed"]}')
    table = qlearn.read_table(tmp_path / "a.csv")
    assert (table.states, list(table.actions)) == ({"speed": [0, 1]}, [{1}, {2}])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.scs", SCOTS[:-5], "cut short"),
        ("a.scs", SCOTS.replace("4 2 ", "4 6"), "line 48: there is no input 6"),
        ("a.scs", SCOTS.replace("4 2 ", "6 2"), "line 48: there is no state 6"),
        ("a.scs", SCOTS.replace("4 2 ", "4 x"), "line 48: expected the numbers"),
        ("a.scs", SCOTS.replace("STATICCONTROLLER", "SYMBOLICSET"), "SYMBOLICSET"),
        ("a.scs", SCOTS.replace(":ETA", ":STEP"), "STATE_SPACE needs ETA"),
        ("a.storm.json", json.dumps(STORM)[:-9], "cannot be read as JSON"),
        ("a.storm.json", [{**STORM[0], "s": 3}], "--buildstateval"),
        ("a.storm.json", STORM[-2:], "--buildchoiceorig"),
        ("a.storm.json", [{**STORM[0], "m": 0}], "has a memory"),
        ("a.storm.json", [[1]], "entry 1"),
        ("a.storm.json", {"rules": []}, "JSON list"),
        ("a.csv", HEATER.replace("2 2", "2 1"), "line 2: '#BEGIN 2 1' announces"),
        ("a.csv", HEATER.replace("22,0,0,0", "22,0,0,"), "line 10: the action is missing"),
        ("a.csv", HEATER.replace("22,0,0,0", "22,0,0,NaN"), "line 10, column 'u2': the action is"),
        ("a.zip", "no archive", "zip"),
    ],
    ids=lambda item: str(item)[:20],
)
def test_bad_files_are_named(read, name, content, message):
    with pytest.raises(qlearn.InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "text"), [("a.scs", SCOTS), ("a.storm.json", json.dumps(STORM)), ("a.csv", HEATER)]
)
def test_extract_check_and_infer(cli, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert "fidelity 100.0%" in cli("extract", name, "--effort", "quick", "-o", "kb.pl").out
    assert "fidelity 100.0%" in cli("check", "kb.pl", name).out
    assert cli("infer", "kb.pl", "--states", name).out
    cli("extract", name, "--max-rules", 1, "-o", "one.pl")
    assert "but the table permits" in cli("check", "one.pl", name).out
    if name != "a.csv":
        with zipfile.ZipFile("a.zip", "w") as archive:
            archive.write(name)
        assert "fidelity 100.0%" in cli("check", "kb.pl", "a.zip").out


def test_any_of_a_set_of_actions_will_do():
    states, actions = [[0], [1], [2]], [{"a", "b"}, {"b", "c"}, "b"]
    kb = qlearn.extract(states, actions)
    assert [str(rule) for rule in kb.rules] == ["true -> b [1.00]"]
    score = qlearn.score(kb, states, [{"a", "b"}, {"a", "c"}, "b"])
    assert (score.agreed, score.mistakes[0].expected) == (2, ("a", "c"))


def test_several_columns_make_one_action(cli, tmp_path):
    (tmp_path / "t.csv").write_text("valve,x,mode\n0.5,1,heat\n1.0,2,heat\n1,3,cool\n")
    assert '"1,cool"' in cli("extract", "t.csv", "--action", "valve,mode", "-o", "kb.pl").out
    assert "fidelity 100.0%" in cli("check", "kb.pl", "t.csv").out
    assert qlearn.read_table("t.csv", ["mode", "valve"]).actions == ["heat,0.5", "heat,1", "cool,1"]
