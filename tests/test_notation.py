"""Numbers, dates and gaps in files, as people write them."""

import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

import qlearn
from qlearn import Dialect

MARCH_9, JULY_31 = dt.date(2024, 3, 9), dt.date(2024, 7, 31)


@pytest.fixture(scope="module")
def column(tmp_path_factory):
    """The values of the first column, with ``beside`` in every row of the second."""

    def read(cells, separator=",", beside="x", **dialect):
        rows = [["v", "w", "action"], *([f'"{cell}"', f'"{beside}"', "go"] for cell in cells)]
        path = tmp_path_factory.getbasetemp() / "column.csv"
        path.write_text("\n".join(map(separator.join, rows)), "utf-8")
        return qlearn.read_table(path, dialect=Dialect(header=True, **dialect)).states["v"]

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$700.00", "$2,200.50", "-$5", "($1,000.00)", "$-2"], [700, 2200.5, -5, -1000, -2]),
        (["1.200,50 €", "3 €", "12,5-"], [1200.5, 3, -12.5]),
        (["EUR 5", "1.5e3", "7EUR"], [5, 1500, 7]),
        (["12.5%", "7 %", "0.3"], [0.125, 0.07, 0.3]),
        (["1,200", "12,000", "5"], [1200, 12000, 5]),
        (["1 200", "1'300", "1\u00a0400.5", "1,00,000"], [1200, 1300, 1400.5, 100000]),
        (["1.200.000", "5"], [1200000, 5]),
        (["\uff11\uff12", "\u22123"], [12, -3]),
        (["1.250", "2.375"], [1.25, 2.375]),
        (["4", "NA", "n/a", "-", "?", "Unknown", "#DIV/0!", ""], [4, *[None] * 7]),
        (["9007199254740993", "NA"], [9007199254740993, None]),
        (["123456789012345678901234567890", "-1"], [123456789012345678901234567890, -1]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["02134", "10001"], ["02134", "10001"]),
        (["NA", "EU", "None"], ["NA", "EU", "None"]),
        (["1.2.3", "10.0.0.1"], ["1.2.3", "10.0.0.1"]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
    ],
)
def test_numbers_and_labels(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d-%m-%Y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%d 00:00:00", "%m/%d/%Y 12:00 AM"),
    ],
)
def test_dates(column, spelling):
    days = [MARCH_9, JULY_31]
    assert column([*(day.strftime(spelling) for day in days), "n/a"]) == [*days, None]


@pytest.mark.parametrize(
    "spelling", ["%b-%Y", "%B %Y", "%b-%y", "%b '%y", "%Y-%m", "%m/%Y", "%Y %b", "%YQ{}", "Q{} %Y"]
)
def test_a_month_is_its_first_day(column, spelling):
    days = [dt.date(2011, 10, 1), dt.date(2012, 1, 1)]
    assert column([day.strftime(spelling).format(day.month // 3 + 1) for day in days]) == days


def test_zeros_pad_amounts_but_belong_to_codes(column):
    amounts = list(range(0, 900, 45))
    assert column([f"{n:05}" for n in amounts] * 2) == amounts * 2
    assert column([f"{n - 100:07.2f}" for n in amounts]) == [n - 100 for n in amounts]
    assert column([f"{n:02}" for n in range(24)] * 3) == list(range(24)) * 3
    postcodes = [f"{n:05}" for n in range(1067, 99_000, 3001)] * 2
    assert column(postcodes) == postcodes


def test_dates_with_points_are_no_numbers(column):
    assert column(["09.03.2024", "09.03.2024"]) == [MARCH_9] * 2


def test_times_of_day(column):
    cells = ["2024-03-09T10:30:00+02:00", "9.3.2024 8:30", "Mar 9th, 2024 8:30:00 am"]
    assert column(cells) == [dt.datetime(2024, 3, 9, 8, 30)] * 3


def test_the_file_as_a_whole_settles_what_a_column_leaves_open(column):
    assert column(["500", "1.200"], ";", beside="3,5") == [500, 1200]
    assert column(["500", "1.200"], ";", beside="3.5") == [500, 1.2]
    assert column(["500", "1.200"], ";", decimal=",") == [500, 1200]
    assert column(["09/03/2024"], beside="31/07/2024") == [MARCH_9]
    assert column(["03/09/2024"], dates="month-first") == [MARCH_9]


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["2.500", "1.250"], ";", "line 2.*'2.500'.*--decimal"),
        (["500", "1.200"], "\t", "line 3.*'1.200'.*--decimal"),
        (["01/01/2024", "03/09/2024"], ",", "line 3.*--dates day-first"),
        ([*map(str, range(12)), "about 5"], ",", "line 14.*'about 5' is no number"),
        ([*(f"${n}" for n in range(12)), "€5"], ",", "'€5' is no number like the others"),
        ([*(f"2024-02-{n}" for n in range(15, 31))], ",", "'2024-02-30' is no date"),
    ],
)
def test_nothing_is_guessed(column, cells, separator, message):
    with pytest.raises(qlearn.InputError, match=message):
        column(cells, separator)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
)
def test_amounts_come_back_in_any_style(column, cents, marks, style):
    written = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert column(list(map(style.format, written)), ";") == [amount / 100 for amount in cents]


@pytest.mark.filterwarnings("ignore::qlearn_bridge.QlearnWarning")
@given(st.lists(st.text("0019.,-+e%$() /:T\uff15²", max_size=7), min_size=1, max_size=4))
def test_any_cells_are_read_or_refused(column, cells):
    try:
        assert len(column(cells)) == len(cells)
    except qlearn.InputError as error:
        assert "line" in str(error)
