"""What released versions stored opens whole. The samples were written by those versions."""

import pickle

import pytest
from conftest import ROOT, run_python, swipl

import qlearn

VERSION_1 = ROOT / "tests" / "files" / "version1"


def opened(name):
    path = VERSION_1 / name
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else qlearn.load(path)


def test_prolog():
    kb = opened("typed.pl")
    assert str(kb).splitlines()[1::2] == [
        "  true -> wait [0.60]",
        '  20 <= age < 30.5 -> "5\\" pipe" [0.75]',
        "  name=Müller & member=True -> 1 [1.00]",
    ]
    assert (kb.sensors, kb.rules[1].support) == (("age", "name", "member"), 4)
    assert swipl(VERSION_1 / "typed.pl", "infer([age=25], A), print(A)") == "'5\" pipe'"


@pytest.mark.parametrize("name", ["mixed.json", "mixed.rules", "mixed.pickle"])
def test_the_same_rules_and_domains_with_types_found(name, tmp_path):
    kb = opened(name)
    assert type(kb) is qlearn.KnowledgeBase
    assert f"{kb}\n" == (VERSION_1 / "printed.txt").read_text("utf-8")
    assert [rule.support for rule in kb.rules] == [r.support for r in opened("mixed.json").rules]
    assert kb.domains["age"] == qlearn.Span(18, 97, integers=True)
    assert kb.domains["sky"] == ("Müller", "rain", "sun", "true")
    assert list(kb.types.values())[:6] == ["integer", "real", "label", "boolean", "label", "label"]
    assert kb.infer({"vip": 1, "flag": True}) == ("free",)
    kb.save(tmp_path / "again.pl")
    assert qlearn.load(tmp_path / "again.pl") == kb == pickle.loads(pickle.dumps(kb))


def test_labels_that_were_not_kept_are_told_apart_by_case(tmp_path):
    text = (VERSION_1 / "mixed.json").read_text("utf-8").replace('"sky": "true"', '"code": "aB"')
    (tmp_path / "kb.json").write_text(text, "utf-8")
    kb = qlearn.load(tmp_path / "kb.json")
    assert [kb.act({"code": code, "vip": False}) for code in ("aB", "Ab")] == ["read", "go"]


def test_intekrator(river):
    assert not river.diff(opened("river.kb")).regions


def test_a_classifier_opens_in_a_program_that_has_not_imported_qlearn():
    code = f"""
    import pickle
    model = pickle.load(open({str(VERSION_1 / "classifier.pickle")!r}, "rb"))
    print(*model.predict([[1, "a"], [3, "b"], [9, "a"]]), model.get_params()["effort"])
    """
    assert run_python(code) == "low other high normal\n"


def test_version_2_from_before_rules_had_tallies():
    folder = ROOT / "tests" / "files" / "version2"
    kb = pickle.loads((folder / "outings.pickle").read_bytes())
    assert kb == qlearn.load(folder / "outings.json") == qlearn.load(folder / "outings.rules")
    assert [rule.tally for rule in kb.rules] == [None] * len(kb)
    assert kb.revise("sky=rain", "sleep").act({"sky": "rain"}) == "sleep"
