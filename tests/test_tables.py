"""Tables in files, as people, Windows and spreadsheets save them."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qlearn
from qlearn.tables.reading import Dialect
from qlearn.worlds import read_map

CLEAN = "sky,wind,action\nsun,0.5,walk\nrain,12,stay\nsun,,ask\nsun,1200.25,sail\n"
STATES = {"sky": ["sun", "rain", "sun", "sun"], "wind": [0.5, 12, None, 1200.25]}


@pytest.fixture
def read(tmp_path):
    def read(content, *arguments, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return qlearn.read_table(tmp_path / name, *arguments, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , ").replace("\n", " \n"),
        CLEAN.replace("sun", '"sun"').replace("1200.25", '"1,200.25"'),
        "\n" + CLEAN.replace("\n", "\n\n,,\n"),
        "Weather log\n\n" + CLEAN,
        "Weather log,,\n" + CLEAN,
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",,", ",NaN,"),
        CLEAN + CLEAN.splitlines()[0],
    ],
)
def test_the_same_table_saved_otherwise(read, text):
    table = read(text)
    assert (table.states, table.actions) == (STATES, ["walk", "stay", "ask", "sail"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        (CLEAN + "sun,1\n", "line 6: 2 cells"),
        (CLEAN + "sun,1,2,3\n", "line 6: 4 cells"),
        (CLEAN + "sun,1,\n", "line 6: the action is missing"),
        (CLEAN.replace("stay", '"stay'), "line 3: a quoted value"),
        ("Weather, daily\n" + CLEAN, "line 1: .*title"),
        (CLEAN.replace("wind", "sky"), "2 columns are named 'sky'"),
        ("n;action\n1,234;a\n2,500;b\n", "line 2.*decimal"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("rain", "Müller").encode("latin-1"), "line 3: not UTF-8"),
        ("action\nwalk\n", "sensors and an action"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(qlearn.InputError, match=message):
        read(content)


def test_labels_stay_what_they_were(read):
    table = read("code,region,flag,action\n007,NA,True,1.0\n7,None,False,1\n")
    assert table.states == {"code": ["007", "7"], "region": ["NA", "None"], "flag": [True, False]}
    assert table.actions == ["1.0", "1"]


def test_a_stray_text_among_numbers_is_pointed_out(read):
    text = "n,action\n1,a\n2,a\nNA,b\n4,b\n"
    with pytest.warns(qlearn.QlearnWarning, match="line 4.*'NA' is no number"):
        read(text)
    assert read(text, dialect=Dialect(missing=["NA"])).states == {"n": [1, 2, None, 4]}


def test_letter_case(read):
    assert read(CLEAN, "SKY").actions == STATES["sky"]
    with pytest.warns(qlearn.QlearnWarning, match="line 3.*letter case"):
        read(CLEAN.replace("rain", "Sun"))


@pytest.mark.filterwarnings("ignore:line 1 is read as data")
@pytest.mark.parametrize(
    "text", ["yes,no,A\nno,yes,B\n", "yes no A\r\nno yes B\r\n", "p,q,r\nyes,no,A\nno,yes,B\n"]
)
def test_a_value_belongs_to_its_column(read, text):
    table = read(text, name="data.txt")
    kb = qlearn.extract(table.states, table.actions)
    assert (kb.act(["yes", "no"]), kb.act(["no", "yes"])) == ("A", "B")


def test_parquet(tmp_path, read):
    frame = pl.DataFrame({**STATES, "action": [0, 1, 2, 3]}, strict=False)
    frame.write_parquet(tmp_path / "t.parquet")
    table = qlearn.read_table(tmp_path / "t.parquet")
    assert (table.states, list(table.actions)) == (STATES, [0, 1, 2, 3])
    with pytest.raises(qlearn.InputError, match="Parquet"):
        read(CLEAN, name="t.parquet")


def test_states_are_read_as_the_rules_know_them(read):
    kb = qlearn.extract({"zip": ["01", "12"], "sky": ["sun", "sun"]}, ["a", "b"])
    table = read("note,SKY,Zip\nx,SUN,12\n", like=kb, with_actions=False)
    assert table.states == {"zip": ["12"], "sky": ["sun"]}
    with pytest.raises(qlearn.InputError, match="the rules read zip"):
        read("sky,other\nsun,1\n", like=kb, with_actions=False)


@pytest.mark.filterwarnings("ignore::qlearn_bridge.QlearnWarning")
@given(text=st.text(',;\t" \n\r\0ab01.-\ufeff', max_size=40))
def test_fuzzed_tables_and_maps_are_read_or_refused(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "fuzz.csv").write_text(text, "utf-8")
    for reader in (qlearn.read_table, read_map):
        try:
            found = reader(path)
        except qlearn.InputError as error:
            assert str(path) in str(error)
        else:
            assert reader is not qlearn.read_table or {len(c) for c in found.states.values()} == {
                len(found.actions)
            }
