"""Cells that are easily taken for something else."""

import datetime as dt
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from glasstree import GlasstreeError, GlasstreeWarning, read_table
from glasstree.data.frames import describe


@pytest.fixture
def column(saved):
    def read(cells, name="x", **options):
        text = f"id,{name}\n" + "".join(f'1,"{cell}"\n' for cell in cells)
        return read_table(saved(text), **options)[name].to_list()

    return read


def test_na_is_missing_where_it_is_bare_among_quoted_texts(saved):
    text = '"","n","answer","country"\n"1",1,"yes","NA"\n"2",2,NA,"DE"\n"3",3,"no",NA\n'
    with pytest.warns(GlasstreeWarning, match="'country' has the category 'NA'"):
        assert read_table(saved(text)).rows() == [
            (1, "yes", "NA"),
            (2, None, "DE"),
            (3, "no", None),
        ]


@pytest.mark.parametrize("marker", ["NA", "NULL", "n/a"])
def test_a_marker_is_missing_among_words_if_numbers_use_it(marker, saved):
    table = read_table(saved(f"n,answer\n1,yes\n{marker},no\n3,{marker}\n"))
    assert table.rows() == [(1, "yes"), (None, "no"), (3, None)]


def test_a_country_code_stays(saved):
    with pytest.warns(GlasstreeWarning, match="missing='NA'"):
        table = read_table(saved('"n","country"\n1,NA\nNA,DE\n3,FR\n'))
    assert table.rows() == [(1, "NA"), (None, "DE"), (3, "FR")]


@pytest.mark.parametrize("years", [range(1940, 2000), range(1925, 2006), range(1931, 1961)])
def test_two_digit_years_keep_their_order(years, column):
    cells = [f"6/15/{year % 100:02}" for year in years]
    with pytest.warns(GlasstreeWarning, match=f"{years[0]} to {years[-1]}.*first_year"):
        assert column(cells) == [dt.date(year, 6, 15) for year in years]


def test_recent_and_stated_centuries(column):
    assert [day.year for day in column(["6/15/98", "2/29/00", "6/15/21"])] == [1998, 2000, 2021]
    assert column(["6/15/50"], first_year=2000) == [dt.date(2050, 6, 15)]
    with pytest.warns(GlasstreeWarning, match="2024 to 2054"):
        assert [day.year for day in column(["6/15/24", "6/15/39", "6/15/54"])][-1] == 2054


@pytest.mark.parametrize("mark", "/-.")
def test_daily_dates_with_the_year_first_are_not_guessed(mark, column):
    days = [dt.date(2021, 3, 1) + dt.timedelta(day) for day in range(60)]
    year_first, day_first = (mark.join(fields) for fields in ("ymd", "dmy"))
    year_first, day_first = (
        "".join(f"%{c}" if c.isalpha() else c for c in own) for own in (year_first, day_first)
    )
    cells = [day.strftime(year_first) for day in days]
    with pytest.raises(GlasstreeError, match=f"'{day_first}' or date_format='{year_first}'"):
        column(cells)
    assert column(cells, date_format=year_first) == days
    assert column([day.strftime(day_first) for day in days]) == days


@pytest.mark.parametrize(
    "cell",
    [
        *["2020-04", "2020/04", "04/2020", "Apr-2020", "April 2020", "APR2020", "Apr-20"],
        *["2020m4", "2020M04", "2020q2", "2020-Q2", "2020 Apr", "01APR2020", "01apr20"],
        *["01-APR-2020", "01APR2020:00:00:00", "01apr2020 00:00:00", "Wednesday, April 1, 2020"],
    ],
)
def test_months_and_the_dates_of_statistics_packages(cell, column):
    assert column([cell]) == [dt.date(2020, 4, 1)]


@pytest.mark.parametrize("cells", [["2018-19", "2019-20"], ["1000-01", "3000-12"], ["May", "June"]])
def test_texts_that_only_resemble_months(cells, column):
    assert column(cells) == cells


def test_every_month_by_its_name(column):
    days = [dt.date(2020, month, 1) for month in range(1, 13)]
    for spelling in "%B %Y", "%d %b %Y", "%A, %B %d, %Y":
        assert column([day.strftime(spelling) for day in days]) == days
    assert column(["Decade 2020", "Market 2021"]) == ["Decade 2020", "Market 2021"]


def test_times_with_points(column):
    assert column(["18.00.00", "10.05.12"]) == [dt.time(18), dt.time(10, 5, 12)]
    assert column(["31.01.2024 18.30.00"]) == [dt.datetime(2024, 1, 31, 18, 30)]


@pytest.mark.parametrize("mark", ".,:")
def test_a_fraction_of_a_second_is_read_as_strptime_reads_it(mark, column):
    for spelling, cell in ("%H:%M:%S", "10:20:30"), ("%d/%m/%Y %H:%M:%S", "01/02/2024 10:20:30"):
        spelling, cells = f"{spelling}{mark}%f", [f"{cell}{mark}5", f"{cell}{mark}123456"]
        expected = [dt.datetime.strptime(own, spelling) for own in cells]
        times = [own if "Y" in spelling else own.time() for own in expected]
        assert column(cells, date_format=spelling) == times


@pytest.mark.parametrize(
    "cells",
    [
        ["038.9", "250.1", "250.10"],
        ["250.1", "250.10", "250.00", "250"],
        [f"{code}.1" for code in range(240, 260)] + ["250.10"],
        ["401.9", "428.0"] * 200 + ["038.9"],
        [f"{code:05.1f}" for code in range(38, 160)] + ["V45.81"],
    ],
)
def test_codes_with_a_point_stay_apart(cells, saved):
    table = read_table(saved("id,x\n" + "".join(f"1,{cell}\n" for cell in cells * 2)))
    assert table["x"].to_list() == cells * 2
    assert describe(table)[0].columns[1].levels == tuple(sorted(set(cells)))


def test_amounts_are_no_codes(column):
    assert column(["007.50", "120.25"]) == [7.5, 120.25]
    assert column(["07.50", "120.25"]) == column(["007.5000", "120.2500"]) == [7.5, 120.25]
    assert column(["172.5", "180", "165.25"]) == [172.5, 180, 165.25]
    with pytest.warns(GlasstreeWarning, match=r"'1.1' and '1.10'.*categorical='x'"):
        assert column(["1.1", "1.10"]) == [1.1, 1.1]
    assert column(["1.1", "1.10", "2.0"], categorical="x") == ["1.1", "1.10", "2.0"]


def test_a_guessed_encoding_is_a_warning_worded_for_python(saved):
    path = saved("town,n\nŁódź,1\n".encode("cp1250"))
    with pytest.warns(GlasstreeWarning, match="pass encoding=") as caught:
        read_table(path)
    assert caught[0].filename == __file__
    assert read_table(path, encoding="cp1250")["town"][0] == "Łódź"


def test_serial_dates_are_noticed_and_can_be_read(column):
    assert column(["20240403"], "order_date") == [20240403]
    for name in "BirthDate", "closed on", "sales to date", "salary_at_hire_date":
        with pytest.warns(GlasstreeWarning, match=f"dates='{name}'"):
            assert column(["18429", "29000"], name) == [18429, 29000]
    with pytest.warns(GlasstreeWarning, match="dates='x'"):
        column(range(45000, 45100))
    assert column(["45385", "20240404"], dates="x") == [dt.date(2024, 4, 3), dt.date(2024, 4, 4)]
    assert column(["45385.75"], dates="x") == [dt.datetime(2024, 4, 3, 18)]
    assert column(range(20000, 90000, 1000), "income")[0] == 20000


def test_offsets_give_a_column_its_zone(column):
    cells, noon = ["2024-03-01T12:00:00+05:30", "2024-03-01 06:30Z"], dt.datetime(2024, 3, 1, 12)
    found = column(cells)
    assert found == [noon.replace(tzinfo=ZoneInfo("Asia/Kolkata"))] * 2
    assert found[0].replace(tzinfo=None) == noon
    with pytest.raises(GlasstreeError, match=r"line 4 has '2024-03-01 12:00'.*time_zone"):
        column([*cells, "2024-03-01 12:00"])
    assert column([*cells, "2024-03-01 12:00"], time_zone="Asia/Kolkata") == found[:1] * 3
    with pytest.raises(GlasstreeError, match="skipped"):
        column(["2024-03-31 02:30"], time_zone="Europe/Berlin")


def test_a_missing_code_may_be_for_one_column(saved):
    path = saved("days,balance,town,until\n-1,-1,none,9999-12-31\n-1.0,2,Bath,2024-01-31\n")
    codes = ["Days=-1", "town=none", "9999-12-31"]
    expected = [(None, -1, None, None), (None, 2, "Bath", dt.date(2024, 1, 31))]
    assert read_table(path, missing=codes).rows() == expected
    assert read_table(path, missing={"days": [-1]})[:, :2].rows() == [(None, -1), (None, 2)]
    for code in "days=-2", "dys=-1", "-7":
        with pytest.warns(GlasstreeWarning, match=f"missing='{code}' matches no cell"):
            read_table(path, missing=code)


def test_ordered_levels(saved):
    path = saved('size,stars\nL,1\n S,3\n"1,5",2\n,1\n')
    table = read_table(path, ordered={"Size": ["S", "1,5", "L"], "stars": [3, 2, 1]})
    assert table.schema == {"size": pl.Enum(["S", "1,5", "L"]), "stars": pl.Enum(["3", "2", "1"])}
    assert table["size"].to_list() == ["L", "S", "1,5", None]
    assert read_table(path, ordered='size=S,"1,5",L')["size"].equals(table["size"])
    with pytest.raises(GlasstreeError, match="'1,5' on line 4"):
        read_table(path, ordered="size=S,L")


def test_whole_numbers_are_told_from_what_only_starts_like_them(saved):
    last = {"plain": "7", "code": "007", "fraction": "7.5", "marked": "NA", "spaced": " 7"}
    table = read_table(saved(",".join(last) + "\n" + "0,0,0,0,0\n" * 150 + ",".join(last.values())))
    assert table.row(-1) == (7, "007", 7.5, None, 7)
