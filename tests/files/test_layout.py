"""What stands above a table, under it and in its header."""

import warnings

import pytest

from glasstree import GlasstreeError, GlasstreeWarning, read_table
from glasstree.data.schema import Column, Kind, Schema
from glasstree.files import ReadOptions, read_batches
from glasstree.files.formats import delimited

NAMES = ["town", "size", "price"]
ROWS = [("Bath", 3, 12.5), ("New York", 4, -7.25), ("Bath", None, 0.5), ("Ely", 12, 100.0)]
HEADER, BODY = "town,size,price\n", "Bath,3,12.5\nNew York,4,-7.25\nBath,,0.5\nEly,12,100\n"
SCHEMA = Schema(
    (Column("town", Kind.CATEGORY, ("Bath", "Ely", "New York")), Column("size"), Column("price"))
)


def both_readings(path, **options):
    """The rows as `fit` and as `predict` get them, and what the user is told."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = read_table(path, **options)
        batches = list(read_batches(path, SCHEMA, ReadOptions(**options)))
    assert table.columns == NAMES
    assert [row for batch in batches for row in batch.frame.rows()] == table.rows()
    return table.rows(), " ".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("footer", "told"),
    [
        ("Sum,19,105.75\n", "line 6, which holds totals"),
        (",19,105.75\n", "line 6, which holds totals"),
        ("Yhteensä,19,105.75\n", "totals"),
        ("All towns,19,26.44\n", "totals"),
        (",,105.75\n", "totals"),
        ("\nTotal,19,105.75\nAverage,6.3,26.4\n", "line 8, which holds totals"),
        ("Average,6,26.4\n", "line 6, which holds totals"),
        ("Mean,6.1,30\n", "totals"),
        ("Total,40,26.44\n", "totals"),
        ("Total,19,105.75\nSource: the register\n", "line 7 as a note"),
        ("Total,19,105.75\n,,\nchecked,,\n2024-01-31,,\n", "line 8 and 1 more as a note"),
        ("\nProvisional\n", "line 7 as a note"),
        ("(4 rows)\n", "(4 rows)"),
        ("* estimated,,\n", "estimated"),
        ("Source: Ann, Bob, Cy, and Di, 2024\n", "Source: Ann"),
        ("These figures have not yet been audited,,\n", "These figures"),
        (',,\n"A note\nof two lines",,\nRows,4,\n', "line 7 and 1 more"),
    ],
)
@pytest.mark.parametrize("chunk_bytes", [20, 1000])
def test_totals_and_notes_are_left_out(footer, told, chunk_bytes, saved, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", chunk_bytes)
    rows, warned = both_readings(saved(HEADER + BODY + footer))
    assert rows == ROWS and told in warned


def test_totals_are_checked_against_all_rows_and_not_the_last_ones(saved):
    rows, warned = both_readings(saved(HEADER + BODY * 1000 + ",19000,105750\n"))
    assert rows == ROWS * 1000 and "line 4,002" in warned
    assert len(both_readings(saved(HEADER + BODY * 1000 + ",9000,50000\n"))[0]) == 4001


@pytest.mark.parametrize(
    ("last", "row"),
    [
        ("Bath,19,105.75", ("Bath", 19, 105.75)),
        (",500,9000", (None, 500, 9000)),
        ("Stow on the Wold,,", ("Stow on the Wold", None, None)),
        ("York,,", ("York", None, None)),
    ],
)
def test_an_odd_last_row_stays(last, row, saved):
    assert both_readings(saved(HEADER + BODY + last))[0] == [*ROWS, row]


@pytest.mark.parametrize("amounts", [(0, 1, 1, 2), (100, 200, 300, 600)])
def test_a_few_round_numbers_add_up_by_chance(amounts, saved):
    rows = list(zip(["Ann", "Bob", "Cy", "Di"], [59, 27, 68, 33], amounts, strict=True))
    text = "name,age,amount\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    assert read_table(saved(text)).rows() == rows


def test_a_file_that_was_cut_short_is_still_refused(saved):
    for end in "Ely", "Ely,1":
        with pytest.raises(GlasstreeError, match="Line 6 has"):
            read_table(saved(HEADER + BODY + end))


@pytest.mark.parametrize(
    "header",
    [
        "V1,V2,V3\n" + HEADER,
        ",X1,Y\n" + HEADER,
        "0,1,2\n" + HEADER,
        HEADER + "---+---+---\n",
        "Column1,Column2,Column3\n" + HEADER,
        HEADER + ",rooms,EUR\n",
        HEADER + "-,-,[€]\n",
        HEADER + "-,-,-\n",
        HEADER + "string,int,float64\n",
        HEADER + "<chr>,<int>,<dbl>\n,m2,1000 EUR\n",
        HEADER + "Where is it?,How many rooms?,What did it cost?\n",
        HEADER + "----,----,-----\n",
        "Sales\n\nV1,V2,V3\n" + HEADER + ",m²,k$\n",
    ],
)
def test_further_rows_of_a_header_are_no_data(header, saved):
    assert both_readings(saved(header + BODY))[0] == ROWS
    assert both_readings(saved(header + BODY.splitlines()[0]))[0] == ROWS[:1]


def test_a_slip_in_the_first_row_is_no_row_of_units(saved):
    with pytest.raises(GlasstreeError, match="line 2 has 'three'"):
        read_table(saved(HEADER + "Hull,three,1\n" + BODY))
    first = "Hull,refused,refused\n"
    assert read_table(saved(HEADER + first + BODY), missing="refused").height == 5


def test_a_row_with_a_level_of_the_model_is_a_row_of_data(saved):
    doors = Column("doors", Kind.CATEGORY, ("2", "4", "5more", "Total"))
    path = saved("doors,size\n5more,\n2,1\n4,2\n2,1\n4,2\nTotal,3\n")
    [batch] = read_batches(path, Schema((doors,)), ReadOptions())
    assert batch.frame["doors"].to_list() == ["5more", "2", "4", "2", "4", "Total"]


def test_skip_settles_what_is_ambiguous(saved):
    path = saved("region,rows,sum\nSouth,4,105.75\nNorth,0,0\n" + HEADER + BODY)
    assert both_readings(path, skip=3) == (ROWS, "")
    assert read_table(path, skip=4, header=False).rows() == ROWS
    with pytest.raises(GlasstreeError, match="skip"):
        read_table(path, skip=-1)


@pytest.mark.parametrize("at", [0, 1, 60, 98, 150])
def test_a_remark_in_an_unnamed_column_does_not_move_the_header(at, saved):
    lines = [f"{'fm'[row % 2]},Bath,{row},{'ask again' * (row == at)}\n" for row in range(200)]
    table = read_table(saved("sex,town,age,\n" + "".join(lines)))
    assert table.columns[:3] == ["sex", "town", "age"]
    assert table["age"].to_list() == list(range(200))


@pytest.mark.parametrize(
    "text",
    [
        "town      size   price\nBath         3   12.5\nNew York     4   -7.25\n"
        "Bath              0.5\nEly         12  100\n",
        "Sales\n\n    town size  price\n    Bath    3  12.50\nNew York    4  -7.25\n"
        "    Bath   NA   0.50\n     Ely   12 100.00\n\n4 rows in all\n",
        "town  size  price\nBath  3  12,5\nNew York  4  -7,25\nBath  ?  0,5\nEly  12  100\n",
        '"town" "size" "price"\n"1" "Bath" 3 12.5\n"2" "New York" 4 -7.25\n"3" "Bath" NA 0.5\n'
        '"4" "Ely" 12 100\n',
        "town     , size, price\nBath     ,    3,  12.5\nNew York ,    4, -7.25\n"
        "Bath     ,     ,   0.5\nEly      ,   12,   100\n",
    ],
)
def test_columns_padded_with_spaces(text, saved):
    assert both_readings(saved(text))[0] == ROWS


def test_a_tab_among_padded_numbers_and_totals_with_a_second_label(saved):
    path = saved('18.0   8\t"a b"\n15.5   4\t"c"\n')
    assert read_table(path, header=False).rows() == [(18, 8, "a b"), (15.5, 4, "c")]
    text = "firm,n,country\na,2,UK\nb,3,US\nc,1,US\nTotal,{},France\n"
    with pytest.warns(GlasstreeWarning, match="Kept line 5"):
        assert read_table(saved(text.format(9))).height == 4
    with pytest.warns(GlasstreeWarning, match="totals"):
        assert read_table(saved(text.format(6))).height == 3


def test_spaces_that_set_no_columns_apart(saved):
    assert read_table(saved("full name\nAnn Lee\nBo Li\n")).columns == ["full name"]
    assert read_table(saved("a b c\n1  3\n"), separator="space").rows() == [(1, None, 3)]
    padded = saved("  1.5   20\n 10.5    3\n")
    assert read_table(padded, separator="space", header=False).rows() == [(1.5, 20), (10.5, 3)]


def test_a_csv_file_named_as_arff_and_a_weight_in_other_letters(saved):
    assert read_table(saved(HEADER + BODY, "table.arff")).rows() == ROWS
    assert read_table(saved("x,w\n1,2\n"), weight="W").rows(named=True) == [{"x": 1, "W": 2}]
    with pytest.warns(GlasstreeWarning, match="no column 'v'"):
        read_table(saved("x,w\n1,2\n"), weight="v")


@pytest.mark.parametrize("start", ["\ufeff", "\ufeff\n"])
@pytest.mark.parametrize("body", [BODY, BODY.replace("Bath", '"Bath"'), BODY + "Total,19,105.75\n"])
@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_byte_order_mark_is_no_part_of_the_first_cell(start, body, saved):
    path = saved(start + body)
    assert read_table(path, header=False).rows() == ROWS
    [batch] = read_batches(path, SCHEMA, ReadOptions(header=False))
    assert batch.frame.rows() == ROWS


def test_the_only_column_may_end_in_average(saved):
    assert read_table(saved("grade\nGood\nPoor\nGood\nAverage\n"))["grade"][-1] == "Average"


def test_a_comma_in_every_row_is_not_the_separator_where_semicolons_trail(saved):
    table = read_table(saved("name;x, eur\n" + "".join(f"a{i % 3};{i},5;\n" for i in range(20))))
    assert table["x, eur"].to_list() == [i + 0.5 for i in range(20)]


@pytest.mark.parametrize("row", [("Average", 4, 80.5), ("Total", 9, 12.25)])
def test_a_labelled_last_row_that_sums_up_nothing_stays_with_a_warning(row, saved):
    path = saved("town,n,amount\n" + BODY + ",".join(map(str, row)) + "\n")
    with pytest.warns(GlasstreeWarning, match=f"Kept line 6, labelled '{row[0]}'"):
        assert read_table(path).rows() == [*ROWS, row]
