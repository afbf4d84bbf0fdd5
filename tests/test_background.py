"""Background knowledge: what it adds, how it travels, and what it may not do."""

import itertools
import pickle

import pytest
from conftest import swipl

import qlearn
from qlearn import InputError

SOURCE = """% Where each parcel goes.
shelf(books, 1).  shelf(toys, 4).  shelf('café', 6).

derived(shelf_x, State, X) :- memberchk(parcel=Parcel, State), shelf(Parcel, X).
"""
SHELVES = {"books": 1, "toys": 4, "café": 6}
ROWS = list(itertools.product(range(8), SHELVES))
ACTIONS = ["right" if x < SHELVES[p] else "left" if x > SHELVES[p] else "drop" for x, p in ROWS]


@pytest.fixture
def extract(tmp_path):
    def extract(source, **options):
        (path := tmp_path / "shelves.pl").write_text(source, "utf-8")
        return qlearn.extract(ROWS, ACTIONS, ["x", "parcel"], background=path, **options)

    return extract


def test_rules_use_what_the_user_defines(extract):
    kb = extract(SOURCE)
    assert (len(kb), kb.sensors) == (3, ("x", "parcel"))
    assert all("shelf_x" in str(rule) for rule in kb.rules[1:])
    assert [kb.act(row) for row in ROWS] == kb.act_many(ROWS).tolist() == ACTIONS
    assert kb.explain([40, "toys"]).actions == ("left",)
    assert kb.counterfactual([3, "toys"], "drop").changes == {"x": 4}
    assert kb.never_fire() == ()
    with pytest.raises(InputError, match="unknown sensor 'shelf_x'"):
        kb.infer({"x": 1, "shelf_x": 3})


@pytest.mark.parametrize("suffix", [".pl", ".json", ".rules"])
def test_the_clauses_travel_in_the_file(extract, tmp_path, suffix):
    kb = extract(SOURCE)
    kb.save(path := tmp_path / f"kb{suffix}")
    (tmp_path / "shelves.pl").unlink()
    for loaded in qlearn.load(path), pickle.loads(pickle.dumps(kb)):
        assert (loaded, loaded.about["background"]) == (kb, SOURCE.rstrip())
        assert loaded.act_many(ROWS).tolist() == ACTIONS
    if suffix == ".pl":
        assert swipl(path, "infer([x=4, parcel=toys], A), print(A)") == "drop"
        assert swipl(path, "ever(drop, [x < shelf_x], never(_)), print(yes)") == "yes"
    path.write_text(path.read_text("utf-8").replace("shelf(Parcel, X)", "shell(X)"), "utf-8")
    with pytest.raises(InputError, match="line 4: shell/1 is neither"):
        qlearn.load(path)


def test_diff_keeps_two_backgrounds_apart(extract):
    old = extract(SOURCE)
    new = qlearn.KnowledgeBase._copy_of(old, background=SOURCE.replace("toys, 4", "toys, 5"))
    assert old != new
    assert {tuple(c.state.values()) for c in old.diff(new).changed} == {(4, "toys"), (5, "toys")}


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        (":- halt.", "directives"),
        ("p :- halt.", "halt/0 is neither"),
        ("p :- assertz(q).", "assertz/1"),
        ("p :- write(x).", "write/1"),
        ("p(G) :- G.", "written out"),
        ("p(G) :- call(G).", "call/1"),
        ("p :- system:halt.", r"\(?:\)?/2"),
        ("p :- findall(X, \\+ halt(X), _).", "halt/1"),
        ("p :- maplist(halt, [1]).", "halt/1"),
        ("p(G) :- maplist(G, [1]).", "must be a predicate"),
        ("p :- catch(p, _, true).", "catch/3"),
        ("p(X) :- X is random(3).", "random/1 is not pure arithmetic"),
        ("user:portray(_).", "cannot be defined"),
        ("atom(_).", "cannot be defined"),
        ("derived(_, _, 1).", "the new sensor's name"),
        ("p(.", "syntax error"),
        ("p(" + "f(" * 60_000 + "x" + ")" * 60_001 + ".", "nested more than"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_impure_is_refused_with_its_line(extract, clause, cause):
    with pytest.raises(InputError, match=f"shelves.pl: .*line 5: .*{cause}"):
        extract(SOURCE + clause)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("derived(d, [], V)", "limit of 100,000 inferences"),
        ("length(L, 1000000000), V = L", "limit of 100,000 inferences"),
        ("V is 9 ^ 9 ^ 9", "overflow"),
        ("E = random(3), V is E", "type_error"),
        ("sum_list([cputime], V)", "type_error"),
        ("V is 1 // 0", "zero_divisor"),
        ("V = f(x)", "must be a number, an atom or a date"),
        ("var(V)", "must be a number, an atom or a date"),
    ],
)
def test_what_goes_wrong_while_it_runs_names_the_state(extract, body, cause):
    with pytest.raises(InputError, match=f"{cause}.* in the state"):
        extract(f"derived(d, _, V) :- {body}.")


def test_a_derived_sensor_is_compared_from_either_side(rules):
    kb = rules("sensor n: 1, 2\nbackground: derived(d, _, 2).\nd == n -> a\nn !== d -> b")
    assert (kb.infer([2]), kb.infer([1])) == (("a",), ("b",))


def test_nothing_runs_on_loading(rules):
    kb = rules("background: member(A, B) :- member(A, B). derived(d, _, 1).\nd=1 -> go")
    assert kb.act({}) == "go"


def test_a_file_from_windows_is_the_same(extract):
    assert extract("\ufeff" + SOURCE.replace("\n", "\r\n")) == extract(SOURCE)


def test_a_new_sensor_needs_a_new_name(extract):
    with pytest.raises(InputError, match="defines x, which is a sensor already"):
        extract("derived(x, _, 1).")
    with pytest.raises(InputError, match="no clause for derived"):
        extract("shelf(books, 1).")
