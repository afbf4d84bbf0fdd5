"""Files that declare their types: Parquet, workbooks and ARFF."""

import datetime as dt
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest

import qlearn

MARCH_9 = dt.date(2024, 3, 9)
SIZES = ["small", "medium", "large", "huge"]


def test_parquet_is_the_frame_in_memory(tmp_path):
    days = pd.to_datetime(["2024-03-09", None, "1969-07-20"])
    periods = {code: days.to_period(code) for code in ("Y", "Q", "M", "W", "D", "h", "min", "s")}
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta([5, None, 0.25], unit="s"),
            "at": [dt.time(9, 30), None, dt.time()],
            **periods,
            "action": list("aab"),
        },
        pd.RangeIndex(10, 16, 2, name="step"),
    )
    frame.to_parquet(path := tmp_path / "t.parquet")
    table = qlearn.read_table(path)
    assert (table.states["step"], table.states["wait"]) == ([10, 12, 14], [5, None, 0.25])
    for code, column in periods.items():
        assert table.states[code] == [
            column[0].start_time.date(),
            None,
            column[2].start_time.date(),
        ]
    kept = qlearn.extract(frame.reset_index().iloc[:, :-1], frame.action)
    read = qlearn.extract(table.states, table.actions)
    assert (read.domains, read.types) == (kept.domains, kept.types)
    without_pandas = f"import qlearn; print(qlearn.read_table({str(path)!r}).states['Q'][0])"
    assert subprocess.check_output([sys.executable, "-c", without_pandas]).strip() == b"2024-01-01"
    frame.assign(odd=days.to_period("Q-NOV")).to_parquet(path)
    with pytest.raises(qlearn.InputError, match="'odd' has periods of the frequency Q-NOV"):
        qlearn.read_table(path)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_ordered_categories_keep_their_order(tmp_path, library):
    path, sizes, actions = tmp_path / "t.parquet", ["large", "small", "medium"], list("baa")
    if library == "pandas":
        pd.DataFrame({"size": pd.Categorical(sizes, SIZES, True), "y": actions}).to_parquet(path)
    else:
        pl.DataFrame({"size": pl.Series(sizes, dtype=pl.Enum(SIZES)), "y": actions}).write_parquet(
            path
        )
    table = qlearn.read_table(path)
    kb = qlearn.extract(table.states, table.actions)
    assert (kb.types["size"], kb.domains["size"]) == ("ordinal", tuple(SIZES))


def workbook(path, rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return qlearn.read_table(path)


def test_merged_cells_have_their_value(tmp_path):
    rows = [["Plans"], ["sky", "dawn", "dusk", "plan"], ["sun", 1, 2, "go"], [None, 3, None, "sit"]]
    table = workbook(
        tmp_path / "t.xlsx", [*rows, ["fog", 4, 5]], "A1:D1", "A3:A4", "B4:C4", "D4:D5"
    )
    assert table.states == {"sky": ["sun", "sun", "fog"], "dawn": [1, 3, 4], "dusk": [2, 3, 5]}
    assert table.actions == ["go", "sit", "sit"]
    wide = [["n", "plan"], [1, "go"], [2, "sit"]]
    assert workbook(tmp_path / "t.xlsx", wide, "B1:C1", "B2:C2").states == {"n": [1, 2]}


def test_merged_cells_of_open_document(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'  # fmt: skip  # noqa: E501

    rows = [
        cell("sky") + cell("wind") + cell("plan"),
        cell("sun", 'table:number-rows-spanned="2"') + cell("calm") + cell("swim"),
        "<table:covered-table-cell/>" + cell("gale") + cell("sail"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path := tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="a">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert qlearn.read_table(path).states["sky"] == ["sun", "sun"]


def test_a_formula_needs_its_value(tmp_path):
    with pytest.raises(qlearn.InputError, match="cell B3 has a formula but no stored value"):
        workbook(path := tmp_path / "t.xlsx", [["a", "b", "y"], [1, 2, "p"], [2, "=A3*2", "q"]])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(saved := tmp_path / "u.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            new.writestr(name, content.replace(b"<v></v>", b"<v>4</v>"))
    assert qlearn.read_table(saved).states["b"] == [2, 4]


def test_times_and_durations_in_a_workbook(tmp_path):
    rows = [["at", "took", "y"], [dt.time(9, 30), dt.timedelta(hours=26), "a"]]
    table = workbook(tmp_path / "t.xlsx", rows)
    kb = qlearn.extract(table.states, table.actions)
    assert (kb.types["at"], table.states["took"]) == ("time", [93600])


HEADER = """% trips
@RELATION trips
@attribute 'wind force' integer % in knots
@attribute class {1, 2}
@attribute gusty\t{TRUE, FALSE}
@attribute day DATE "yy/MM/dd"
@attribute version string
@attribute plan {go, 'stay, read', '50%'}
@data
"""


@pytest.fixture
def arff(tmp_path):
    def read(text):
        (tmp_path / "t.arff").write_text(text)
        return qlearn.read_table(tmp_path / "t.arff")

    return read


def test_arff(arff):
    table = arff(
        HEADER + "1.900,1,TRUE,24/03/09,'1.10',go % first\n\n"
        "?\t2\t FALSE\t?\t007\t'stay, read', {2.5}\n"
        "{2 FALSE, 4 \"it\\'s\", 5 '50%'}, {3}\n"
    )
    assert table.states == {
        "wind force": [1.9, None, 0],
        "class": ["1", "2", "1"],
        "gusty": [True, False, False],
        "day": [MARCH_9, None, dt.date(1970, 1, 1)],
        "version": ["1.10", "007", "it's"],
    }
    assert (table.actions, list(table.weights)) == (["go", "stay, read", "50%"], [1, 2.5, 3])


@pytest.mark.parametrize(
    ("form", "cell"),
    [
        ("", "2024-03-09T00:00:00"),
        ("'MM/dd/yyyy'", "03/09/2024"),
        ("\"d MMM yyyy 'at' h:mm a\"", "'9 Mar 2024 at 12:00 AM'"),
        ("yyyyMMddHHZ", "2024030902+0200"),
    ],
)
def test_arff_dates(arff, form, cell):
    table = arff(f"@relation r\n@attribute day date {form}\n@attribute y {{a}}\n@data\n{cell},a")
    assert table.states == {"day": [MARCH_9]}


def test_the_weights_of_arff_count_in_fit(cli, tmp_path):
    header = "@relation r\n@attribute n real\n@attribute y {a,b}\n@data\n"
    (tmp_path / "t.arff").write_text(header + "1,a\n" * 20 + "1,b,{9}\n" * 10)
    assert "true -> b" in cli("fit", "t.arff").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,3,TRUE,?,x,go", "line 10: '3' is not among"),
        (HEADER + "1,1,TRUE,?,x y,go", "7 values for 6"),
        (HEADER + "1,1,TRUE,?,'x,go", "7 values|quote"),
        (HEADER + "1,1,TRUE,2024-03-09,x,go", "line 10.*2024-03-09"),
        (HEADER + "{0 1}", "'version' is left out"),
        (HEADER + "{6 1}", "index up to 5"),
        (HEADER + "1,1,TRUE,?,x,go,{-1}", "weight"),
        (HEADER + "1,1,TRUE,?,x,?", "line 10: the action is missing"),
        (HEADER.replace("string", "relational"), "'version' is relational"),
        (HEADER.replace("yy/MM", "YYYY-ww"), "'YYYY' in the date format"),
        (HEADER, "no rows"),
        ("a,b\n1,2", "line 1: expected @attribute"),
    ],
    ids=lambda text: text[-20:],
)
def test_bad_arff_is_named(arff, text, message):
    with pytest.raises(qlearn.InputError, match=message):
        arff(text)
