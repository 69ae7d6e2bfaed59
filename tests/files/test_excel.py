import datetime as dt

import pytest
import xlsxwriter

from glasstree import GlasstreeError, GlasstreeWarning, read_table
from glasstree.data.schema import Column, Schema
from glasstree.files import ReadOptions, read_batches, read_file

FORMATS = {dt.date: "dd/mm/yy", dt.datetime: "dd/mm/yy hh:mm", dt.time: "hh:mm"}


@pytest.fixture
def workbook(tmp_path):
    def save(corner=(0, 0), **sheets):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for r, row in enumerate(rows, corner[0]):
                    for c, cell in enumerate(row, corner[1]):
                        style = book.add_format({"num_format": FORMATS.get(type(cell), "General")})
                        sheet.write(r, c, cell, style)
        return path

    return save


def test_each_type_of_cell_keeps_its_value(workbook):
    rows = [
        (1.23456789012e-12, 1.234, "01234", True, dt.date(2024, 4, 3), dt.time(9, 30), 1e-10),
        (2.5, 2.345, "1234", False, dt.date(2024, 5, 6), dt.time(17), None),
    ]
    written = [("Title",), (), list("abcdefg"), rows[0], (), (*rows[1][:-1], "n/a")]
    table = read_table(workbook((2, 1), data=written))
    assert table.columns == list("abcdefg") and table.rows() == rows


def test_numbers_typed_as_text_follow_the_sheets_decimal_mark(workbook):
    path = workbook(data=[("a", "b", "c"), ("1.234", "0,5", 1.234), ("2.000", "1,5", 2.345)])
    assert read_table(path).row(0) == (1234, 0.5, 1.234)


def test_a_huge_number_is_a_float_and_long_digits_stay_exact(workbook):
    table = read_table(workbook(data=[("a", "b"), (1e20, "9007199254740995"), (1, "1")]))
    assert repr(table.row(0)) == "(1e+20, 9007199254740995)"


def test_a_stray_text_is_named_with_its_row(workbook):
    with pytest.raises(GlasstreeError, match="row 6 has '12 kg'"):
        read_table(workbook((2, 0), data=[("a", "b"), (1, 1), (2, 1), ("12 kg", 1)]))


def test_the_sheet_is_the_one_with_the_table_or_the_one_asked_for(workbook):
    path = workbook(About=[("Notes",)], Old=[("a", "b"), (1, 2)], New=[("a", "y"), (3, 4)])
    with pytest.warns(GlasstreeWarning, match="Read sheet 'Old'.*sheet="):
        assert read_table(path).row(0) == (1, 2)
    assert read_table(path, sheet="new").row(0) == read_table(path, sheet=3).row(0) == (3, 4)
    reading = read_file(path, ReadOptions(), "y")
    assert reading.target.to_list() == [4] and "sheet 'New'" in reading.notes[0]
    with pytest.raises(GlasstreeError, match="Choose from 'About', 'Old', 'New'"):
        read_table(path, sheet="Newest")


def test_an_empty_row_keeps_its_place_among_the_rows_to_score(workbook):
    path = workbook(data=[("a", "b"), (1, 2), (), (3, 4)])
    with pytest.warns(GlasstreeWarning, match="no value in row 3"):
        [batch] = read_batches(path, Schema((Column("b"),)), ReadOptions())
    assert batch.frame["b"].to_list() == [2, None, 4]


def test_cells_merged_down_a_column_are_filled(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("About")
        sheet = book.add_worksheet("Rows")
        sheet.merge_range("B1:D1", "Title")
        sheet.write_row("B3", ["region", "rate", "n"])
        sheet.merge_range("B4:B6", "North")
        sheet.merge_range("C5:C6", 0.25)
        sheet.write_column("D4", [1, 2, 3, 4])
    expected = [("North", None, 1), ("North", 0.25, 2), ("North", 0.25, 3), (None, None, 4)]
    assert read_table(path, sheet="Rows").rows() == expected


def test_hours_beyond_a_day_are_durations_and_dates_of_1900_are_not(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["wait", "day"])
        for column, style in enumerate(["[h]:mm:ss", "yyyy-mm-dd"]):
            cells = [[0.5, 2.125, 400.25, "n/a"], [1, 2, 45385, 3]][column]
            sheet.write_column(1, column, cells, book.add_format({"num_format": style}))
    table = read_table(path)
    assert table["wait"].to_list() == [*map(dt.timedelta, (0.5, 2.125, 400.25)), None]
    assert table["day"][0] == dt.date(1900, 1, 1)


def test_a_cell_in_the_far_corner_is_refused_at_once(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx", {"constant_memory": True}) as book:
        stray, styled = book.add_worksheet("Stray"), book.add_worksheet("Styled")
        for sheet in stray, styled:
            sheet.write_column(0, 0, ["a", 1])
        stray.write("XFD1048576", " ")
        styled.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    with pytest.raises(GlasstreeError, match="column XFD and row 1,048,576"):
        read_table(path, sheet="Stray")
    assert read_table(path, sheet="Styled").rows() == [(1,)]


def test_units_totals_and_notes_around_a_sheets_table(workbook):
    rows = [("a", 1, 0.5), ("b", 2, 1.5), ("a", 4, 2.5)]
    above, below = [("name", "n", "rate"), (None, "kg", "%")], [(None, 7, 4.5), (), ("Draft",)]
    path = workbook((0, 1), data=[("Year", 2024, 2025), *above, *rows, *below])
    with pytest.warns(GlasstreeWarning) as caught:
        assert read_table(path, skip=1).rows() == rows
    assert len(caught) == 3 and "row 7, which holds totals" in str(caught[0].message)


def test_an_empty_workbook(workbook):
    with pytest.raises(GlasstreeError, match="empty"):
        read_table(workbook(data=[]))


@pytest.mark.parametrize(
    "number", [0.5, 0.123456789, 0.1234567891, 1e-12, -2.5e-7, 123456.789, 1e20]
)
def test_numbers_keep_every_digit(number, workbook):
    assert read_table(workbook(data=[("x",), (number,), (2,)]))["x"].to_list() == [number, 2]
