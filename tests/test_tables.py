"""Tables in files, as people, Windows and spreadsheets save them."""

import datetime
import itertools

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qlearn
from qlearn import Dialect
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
        "Weather, daily\nRows,4,\n" + CLEAN,
        CLEAN.replace("stay", "stay,,"),
        CLEAN.replace("1200.25", ' "1,200.25"').replace("stay", ' "stay"'),
        CLEAN.replace(",,", ",n/a,").replace("0.5", "$0.50").replace("1200.25", '"$1,200.25"'),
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
        ("Weather, daily\nsky,wind,action\nsun,low,walk\nrain,high,stay\n", "line 1: .*title"),
        (CLEAN.replace("sail", '"sail') + CLEAN[16:], "line 5: a quoted value"),
        ("\n\n" + CLEAN.replace("rain", '"ra\nin"') + "sun,1,\n", "line 9: the action"),
        ("n;action\n1,234;a\n2,500;b\n", "line 2.*decimal"),
        (CLEAN.encode("utf-16"), "not UTF-8.*--encoding utf-16"),
        (CLEAN.replace("rain", "Müller").encode("latin-1"), "line 3: not UTF-8.*--encoding cp1252"),
        ("n,size,note\n1,s,\n2,m,ok\n", "line 2.*last column, 'note'.*--action"),
        ("n,size,year\n1,s,2024\n2,m,2024\n", "last column, 'year', has 2024.*--action"),
        ("(0,1,true)=up\n(1,1,false)=down\n", "PRISM"),
        ("0:up\n1:down\n", "PRISM"),
        ("(x,y)\n0:(0,1)\n1:(1,1)\n", "PRISM"),
        ("n\tsize\nc\td\n\tclass\n1\ts\n", "Orange"),
        ("n\tsize\ncontinuous\tdiscrete\n\t\n1\ts\n2\tm\n", "Orange"),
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
    text = "n,action\n1,a\n2,a\nlost,b\n4,b\n"
    with pytest.warns(qlearn.QlearnWarning, match="line 4.*'lost' is no number"):
        read(text)
    assert read(text, dialect=Dialect(missing=["lost"])).states == {"n": [1, 2, None, 4]}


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


def test_a_column_acts_as_a_list(read):
    table = read(CLEAN)
    assert (table.actions[-1], table.actions[:2], len(table.actions)) == (
        "sail",
        ["walk", "stay"],
        4,
    )
    assert pd.DataFrame(table.states).equals(pd.DataFrame(STATES))
    assert next(table.rows()) == {"sky": "sun", "wind": 0.5}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "mac-roman"])
def test_the_encodings_that_excel_writes(read, encoding):
    content = CLEAN.replace("rain", "Müller €").replace(",", "\t").encode(encoding)
    assert read(content, dialect=Dialect(encoding=encoding)).states["sky"][1] == "Müller €"


def test_accents_are_one_label_however_they_are_stored(read):
    assert read("who,action\nZo\u00eb,a\nZoe\u0308,a\nBo,b\n").states["who"][:2] == ["Zoë"] * 2


def test_a_header_with_an_unnamed_column_is_no_title(read):
    table = read(",action\nsunny,walk\nrainy,read\n", dialect=Dialect(header=True))
    assert (table.states, table.action_column) == ({"s1": ["sunny", "rainy"]}, "action")


def test_a_long_file_is_read_in_blocks(read):
    rows = "".join(f"{i / 7},{i % 3},k{i % 5}\n" for i in range(150_000))
    table = read(f"x,n,action\n{rows}NA,1,k0\n")
    assert (table.states["x"][-2:], table.actions[-2]) == ([149_999 / 7, None], "k4")
    with pytest.raises(qlearn.InputError, match="line 150002, column 'x': 'lost'"):
        read(f"x,n,action\n{rows}lost,1,k0\n")


def test_a_pandas_index_is_not_the_action(tmp_path):
    frame = pd.DataFrame({**STATES, "action": list("abcd")}, pd.Index([7, 5, 3, 1], name="case"))
    frame.assign(day=pd.Timestamp("2024-03-09")).iloc[:, [0, 3, 2]].to_parquet(tmp_path / "t.pq")
    table = qlearn.read_table(tmp_path / "t.pq")
    assert (list(table.states), table.actions) == (["case", "sky", "day"], list("abcd"))
    assert table.states["day"][0] == datetime.date(2024, 3, 9)


def test_workbooks(tmp_path, read):
    frame = pd.DataFrame({**STATES, "day": pd.Timestamp("2024-03-09"), "vip": True, "action": 1})
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Notes": []}).to_excel(book, sheet_name="cover", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    table = qlearn.read_table(path, dialect=Dialect(sheet="data"))
    assert table.states == {**STATES, "day": [datetime.date(2024, 3, 9)] * 4, "vip": [True] * 4}
    with pytest.warns(qlearn.QlearnWarning, match="'Data' is read, and not cover"):
        assert qlearn.read_table(path).actions == [1] * 4
    with pytest.raises(qlearn.InputError, match="workbook"):
        read(CLEAN, name="text.xlsx")


def test_two_columns_of_one_name(read):
    text = "b,b,b.1,c,action\n1,2,3,4,x\n"
    with pytest.warns(qlearn.QlearnWarning, match=r"repeat a name.*b\.2"):
        assert read(text).states == {"b": [1], "b.2": [2], "b.1": [3], "c": [4]}
        assert list(read(text, ignore=["b"]).states) == ["b.1", "c"]


def test_a_time_of_day_is_no_date():
    kb = qlearn.extract({"at": [datetime.time(8), datetime.time(20)]}, ["day", "night"])
    assert (kb.act([datetime.time(7)]), kb.act(["9 pm"])) == ("day", "night")
    for wrong in ("2024-03-09", datetime.date(2024, 3, 9), 8):
        with pytest.raises(qlearn.InputError, match="not a time of day"):
            kb.act([wrong])
        with pytest.raises(qlearn.InputError, match="not a time of day"):
            kb.act_many({"at": [wrong]})


def test_a_doubtful_last_column_is_read_if_it_is_named(read):
    assert read("n,size,year\n1,s,2024\n2,m,2024\n", "year").actions == [2024] * 2


@pytest.mark.parametrize(
    ("known", "cell", "value"),
    [
        ([12_000, 90_000], "90.000", None),
        ([0, 90_000], "250.000", None),
        ([0.5, 4.25], '"1,250"', None),
        ([0.5, 99.5], "1.253", 1.253),
        ([0, 90_000], '"1,200"', 1200),
        ([0, 90_000], "90.5", 90.5),
    ],
)
def test_the_decimal_mark_must_suit_the_known_values(read, cli, known, cell, value):
    (kb := qlearn.extract({"pay": known}, ["no", "yes"])).save("kb.pl")
    text = f"pay,note\n{cell},x\n"
    cli("infer", "kb.pl", "pay=" + cell.strip('"'), status=0 if value else 2)
    if value:
        assert read(text, like=kb, with_actions=False).states["pay"] == [value]
    else:
        with pytest.raises(qlearn.InputError, match=r"line 2.*rules know 'pay' up to.*--decimal"):
            read(text, like=kb, with_actions=False)
        assert read(text, like=kb, with_actions=False, dialect=Dialect(decimal=",")).states["pay"]


@pytest.mark.parametrize(
    ("cells", "bound", "before", "after"),
    [
        ([f"{n // 3}:{n % 3 * 20:02}" for n in range(72)], "12:00", "11:50 am", "12:00:01"),
        (
            [f"{m}-{y}" for y in (2011, 2012) for m in ("Jan", "Jul")],
            "2012-01-01",
            "Dec-2011",
            "2012-02",
        ),
        ([f"{n * 10:05}" for n in range(80)], "400", "00137", "00400"),
    ],
)
def test_times_months_and_padded_numbers_get_one_bound(cli, tmp_path, cells, bound, before, after):
    rows = [f"{cell},{'ab'[2 * n >= len(cells)]}" for n, cell in enumerate(cells)]
    (tmp_path / "t.csv").write_text("\n".join(["v,action", *rows]))
    for name in ("kb.pl", "kb.rules", "kb.json"):
        assert f"v >= {bound} -> b" in cli("extract", "t.csv", "-o", name).out.replace(
            f"v < {bound} -> a", f"v >= {bound} -> b"
        )
        assert [cli("infer", name, f"v={cell}").out for cell in (before, after)] == ["a\n", "b\n"]
        assert "100.0%" in cli("check", name, "t.csv").out


@pytest.mark.parametrize(
    ("one", "other", "mark"), [("yes", "no", "-"), ("1", "0", "-"), ("y", "n", "*")]
)
def test_cells_that_stand_for_any_value(read, one, other, mark):
    text = "member,big,coupon,ship\ngold,M,M,free\nplain,Y,M,free\nplain,N,Y,cheap\nM,M,M,full\n"
    text += "guest,N,N,full\n"
    text = text.translate(str.maketrans({"Y": one, "N": other, "M": mark}))
    with pytest.raises(qlearn.InputError, match=r"line 5, column 'member'.*--any"):
        read(text)
    table = read(text, dialect=Dialect(any=[mark]))
    kb = qlearn.extract(table.states, table.actions)
    cases = itertools.product(["gold", "plain", "guest"], [one, other], [one, other])
    assert list(kb.act_many(list(cases))) == ["free"] * 6 + ["cheap"] + ["full"] * 5


def test_a_dash_in_a_log_is_a_label_or_a_gap(read):
    text = (
        "grade,age,action\n" + "good,31,a\n-,-,b\n" * 2 + "".join(f"bad,{n},b\n" for n in range(5))
    )
    with pytest.warns(qlearn.QlearnWarning, match="'grade': '-' is read as a label"):
        assert next(itertools.islice(read(text).rows(), 1, None)) == {"grade": "-", "age": None}
    assert read(text, categorical=["grade"]).states["grade"][1] == "-"


def test_a_column_of_q_values_for_each_action(cli, tmp_path):
    rows = [(x, y, -0.5 - x, -1.25 + y, "" if x else -0.75) for x in (0, 1) for y in (0, 1)]
    frame = pd.DataFrame(rows, columns=["x", "y", "left", "up", "wait"]).replace("", None)
    frame.iloc[:, :4].assign(up=frame.up - frame.x / 8).to_csv("two.csv", index=False)
    assert "--q" in cli("extract", "two.csv", status=2).err
    frame.to_csv("q.csv", index=False)
    assert "Q-values from left, up, wait" in cli("extract", "q.csv", "--q", "-o", "kb.pl").out
    assert list(qlearn.load("kb.pl").act_many(frame[["x", "y"]])) == ["left", "up", "up", "up"]
    frame.assign(x=[0.1, 0.2, 0.3, 0.4]).to_csv("real.csv", index=False)
    assert "Name them with --action" in cli("extract", "real.csv", "--q", status=2).err
    assert "from left, up" in cli("extract", "real.csv", "--q", "--action", "left,up").out


def test_names_stay_out_of_the_rules_unless_asked_for(cli, tmp_path):
    rows = "".join(f"Person {i},{'MF'[i % 2]},{'ab'[i % 3 > 0]}\n" for i in range(30))
    (tmp_path / "t.csv").write_text(f"name,sex,result\n{rows}")
    assert "'name' is left out" in cli("extract", "t.csv", "-o", "kb.pl").err
    assert "Person" not in (tmp_path / "kb.pl").read_text()
    assert "20 of 30 rows" in cli("check", "kb.pl", "t.csv").out
    assert "Person" in cli("extract", "t.csv", "--categorical", "name").out


def test_check_finds_the_actions_by_name_or_by_their_values(cli, tmp_path):
    (tmp_path / "t.csv").write_text("income,decision\n1,no\n9,yes\n")
    (tmp_path / "new.csv").write_text("Decision,Income,comment\nno,1,ok\nyes,9,fine\n")
    (tmp_path / "both.csv").write_text("decision,income,earlier\nno,1,yes\nyes,9,no\n")
    cli("extract", "t.csv", "-o", "kb.pl")
    cli("convert", "kb.pl", "kb.rules")
    for names in (("kb.pl", "new.csv"), ("kb.rules", "new.csv"), ("kb.pl", "both.csv")):
        assert "100.0%" in cli("check", *names).out


def test_infer_answers_every_row(cli, rules, tmp_path):
    rules("sensors: income, rate\nincome < 40 -> reject\nrate >= 6 -> review\nrate < 6 -> go [0.5]")
    (tmp_path / "t.csv").write_text('who,income,rate\n=1+1,"$12",8\n\n,,\nB,n/a,-1\n')
    done = cli("infer", "typed.rules", "--states", "t.csv")
    assert done.out == 'reject\n""\ngo\n'
    assert "line 2: reject, review" in done.err
    assert "no rule applies in 1 row" in done.err
    assert cli("infer", "typed.rules", "--states", "t.csv", "--keep").out.splitlines() == [
        "who,income,rate,action,rule,tie",
        "'=1+1,$12,8,reject,income < 40 -> reject [1.00]; rate >= 6 -> review [1.00],"
        '"reject, review"',
        ",,,,,",
        "B,n/a,-1,go,rate < 6 -> go [0.50],",
    ]
    rules("true -> no\nincome < 40 -> yes")
    (tmp_path / "t.csv").write_text("income\n1\n\n2\n\n")
    assert cli("infer", "typed.rules", "--states", "t.csv").out == "yes\nno\nyes\n"
