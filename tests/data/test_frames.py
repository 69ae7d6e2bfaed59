import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp

from glasstree import GlasstreeError, GlasstreeWarning
from glasstree.data import columns, inputs
from glasstree.data.frames import describe, encode
from glasstree.data.schema import OTHER, Column, Kind, Schema
from glasstree.kernels.threads import Threads

DAY = 86_400e6
NAN = np.nan

# Python values, and the kind, the levels and the numbers that they stand for.
COLUMNS = {
    "floats": ([1.5, None, -2.0], Kind.NUMBER, (), [1.5, NAN, -2]),
    "integers": ([2**53, None, -2], Kind.NUMBER, (), [2**53, NAN, -2]),
    "decimals": ([Decimal("0.30"), None, Decimal("1.10")], Kind.NUMBER, (), [0.3, NAN, 1.1]),
    "truths": ([True, None, False], Kind.BOOLEAN, (), [1, NAN, 0]),
    "truths as text": (["TRUE", None, "false"], Kind.BOOLEAN, (), [1, NAN, 0]),
    "text": (["b", None, "NA"], Kind.CATEGORY, ("NA", "b"), [1, NAN, 0]),
    "codes": (["1234", None, "01234"], Kind.CATEGORY, ("01234", "1234"), [1, NAN, 0]),
    "dates": ([dt.date(1970, 1, 2), None, dt.date(1969, 12, 31)], Kind.DATE, (), [DAY, NAN, -DAY]),
    "dates as text": (["1970-01-02", None, "1969-12-31"], Kind.DATE, (), [DAY, NAN, -DAY]),
    "moments": (
        [dt.datetime(1970, 1, 1, 0, 0, 1), None, dt.datetime(1970, 1, 2)],
        *(Kind.DATETIME, (), [1e6, NAN, DAY]),
    ),
    "zoned": (
        [
            dt.datetime(1970, 1, 1, hour, tzinfo=dt.timezone(dt.timedelta(hours=2)))
            for hour in (2, 14)
        ],
        *(Kind.DATETIME, (), [0, DAY / 2]),
    ),
    "times": ([dt.time(12), None, dt.time(0, 0, 0, 5)], Kind.TIME, (), [DAY / 2, NAN, 5]),
    "durations": (
        [dt.timedelta(1), None, dt.timedelta(-2)],
        Kind.DURATION,
        (),
        [DAY, NAN, -2 * DAY],
    ),
    "nothing": ([None, None], Kind.NUMBER, (), [NAN, NAN]),
}
CONTAINERS = {
    "pandas": lambda values: pd.DataFrame({"x0": pd.array(values)}),
    "pandas objects": lambda values: pd.DataFrame({"x0": pd.Series(values, dtype=object)}),
    "pandas on Arrow": lambda values: pa.table({"x0": values}).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars": lambda values: pl.DataFrame({"x0": values}),
    "lazy": lambda values: pl.LazyFrame({"x0": values}),
    "Arrow": lambda values: pa.concat_tables([(table := pa.table({"x0": values}))[:1], table[1:]]),
    "objects": lambda values: np.array(values, object)[:, None],
    "dict": lambda values: {"x0": values},
    "records": lambda values: [{"x0": value} for value in values],
}


def values_of(table, index=0):
    return table.column(index).tolist()


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", COLUMNS)
def test_every_library_gives_the_same_column(name, container):
    values, kind, levels, numbers = COLUMNS[name]
    for repeats in (1, 150):  # Short and long columns take different paths.
        X = CONTAINERS[container](values * repeats)
        schema, table = describe(X)
        assert schema.columns == (Column("x0", kind, levels),)
        np.testing.assert_array_equal(table.column(0), numbers * repeats)
        np.testing.assert_array_equal(encode(X, schema).column(0), numbers * repeats)


@pytest.mark.parametrize("repeats", [1, 150])
def test_only_an_ordered_categorical_keeps_its_order_and_unused_levels(repeats):
    values, order = ["low", "high", None] * repeats, ["low", "mid", "high"]
    plain = pd.DataFrame({"x": pd.Categorical(values, order)})
    own = pl.DataFrame({"x": values}).cast(pl.Categorical(pl.Categories.random()))
    for X in plain, pa.table(plain), pl.from_pandas(plain), own:
        schema, table = describe(X)
        assert schema.columns == (Column("x", Kind.CATEGORY, ("high", "low")),)
        np.testing.assert_array_equal(table.column(0), [1, 0, NAN] * repeats)
    ordered = pd.DataFrame({"x": pd.Categorical(values, order, ordered=True)})
    for X in ordered, pa.table(ordered), own.cast(pl.String).cast(pl.Enum(order)):
        schema, table = describe(X)
        assert schema.columns == (Column("x", Kind.ORDERED, tuple(order)),)
        np.testing.assert_array_equal(table.column(0), [0, 2, NAN] * repeats)


@pytest.mark.parametrize(
    ("X", "numbers"),
    [
        (np.ma.array([[1], [2]], mask=[[0], [1]]), [1, NAN]),
        (np.ma.array([["a"], ["b"]], mask=[[1], [0]]), [NAN, 0]),
        (np.array([(1.5, "a"), (2, "b")], [("n", float), ("t", "U1")]), [1.5, 2]),
        ([[1.5, "a"], [2, "b"]], [1.5, 2]),
        (pd.DataFrame({"x": pd.arrays.SparseArray([0, 3])}), [0, 3]),
        (pd.DataFrame({"x": pd.period_range("1970-01", periods=2, freq="M")}), [0, 31 * DAY]),
        (pd.DataFrame({("a", "b"): [1, 2]}), [1, 2]),
        (pl.DataFrame({"x": pl.Series([1, 2], dtype=pl.Int128)}), [1, 2]),
        (pl.DataFrame({"^a$": [True, None]}), [1, NAN]),
        (pd.Series({"n": 1.5, "t": "a"}), [1.5]),
        ({"n": 1.5, "t": "a"}, [1.5]),
        (sp.coo_matrix(([1, 2], ([1, 1], [0, 0]))), [0, 3]),
    ],
)
def test_other_containers(X, numbers):
    np.testing.assert_array_equal(describe(X)[1].column(0), numbers)


def test_text_that_is_numbers():
    amounts = [f"{n}.5" for n in range(20)] * 2
    assert values_of(describe({"x": amounts})[1]) == [n + 0.5 for n in range(20)] * 2
    np.testing.assert_array_equal(
        describe({"x": [*amounts, " ", "n/a"]})[1].column(0)[-3:], [19.5, NAN, NAN]
    )
    np.testing.assert_array_equal(describe({"x": [1, "?", "2"]})[1].column(0), [1, NAN, 2])
    with pytest.raises(GlasstreeError, match="'x' holds numbers, but also '12 kg'"):
        describe({"x": [*amounts, "12 kg"]})
    for codes in (
        [str(n) for n in range(1000, 1020)] * 2,
        pd.Series(amounts, dtype="category"),
        [1, 2, "5more"],
    ):
        assert describe({"x": codes})[0].columns[0].kind is Kind.CATEGORY


@pytest.mark.parametrize(
    ("n_rows", "n_distinct", "kind"),
    [
        (5, 5, "category"),
        (8, 8, "identifier"),
        (10, 9, "category"),
        (100, 95, "identifier"),
        (100, 50, "category"),
    ],
)
def test_identifiers(n_rows, n_distinct, kind, recwarn):
    recwarn.clear()
    X = pd.DataFrame({"x": [f"n{row % n_distinct}" for row in range(n_rows)]})
    assert describe(X)[0].columns[0].kind == kind
    assert len(recwarn) == (kind == "identifier")


def test_a_categorical_with_no_values_is_still_one():
    X = pd.DataFrame({"x": pd.Categorical([None, None], ["t"])})
    assert describe(X)[0].columns == (Column("x", Kind.CATEGORY),)


def test_levels_that_do_not_occur_make_no_identifier():
    X = pd.DataFrame({"x": pd.Categorical(["a", "b"] * 15, ["a", "b", *map(str, range(99))])})
    assert describe(X)[0].columns[0].levels == ("a", "b")


@pytest.mark.parametrize(
    ("column", "given", "numbers"),
    [
        (Column("x", Kind.CATEGORY, ("FALSE", "TRUE", "n")), pl.Series([True, None]), [1, NAN]),
        (Column("x", Kind.CATEGORY, ("1", "2.5")), np.array([2.5, 1, NAN]), [1, 0, NAN]),
        (Column("x", Kind.CATEGORY, (str(2**60 + 1),)), np.array([2**60 + 1]), [0]),
        (Column("x", Kind.CATEGORY, ("a", OTHER)), ["a", "new", None], [0, 1, NAN]),
        (Column("x", Kind.BOOLEAN), ["true", "False", ""], [1, 0, NAN]),
        (Column("x", Kind.BOOLEAN), np.array([1.0, 0, NAN]), [1, 0, NAN]),
        (Column("x"), ["1.5", "NA", True], [1.5, NAN, 1]),
        (Column("x"), pd.Series(["2"], dtype="category"), [2]),
        (Column("x", Kind.DATE), ["1970-01-01T12:00:00Z"], [DAY / 2]),
        (Column("x", Kind.DATE), np.array([NAN]), [NAN]),
    ],
)
def test_a_column_of_another_type_at_prediction_is_converted(column, given, numbers):
    np.testing.assert_array_equal(encode({"x": given}, Schema((column,))).column(0), numbers)


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        (Kind.DATE, np.array([20240103])),
        (Kind.DATE, ["03/04/2024"]),
        (Kind.NUMBER, pl.Series([dt.date(2024, 1, 3)])),
        (Kind.NUMBER, ["many"]),
        (Kind.BOOLEAN, np.array([2])),
        (Kind.DURATION, [dt.time(1)]),
    ],
)
def test_or_refused(kind, given):
    with pytest.raises(GlasstreeError, match=f"'x' should hold a {kind}"):
        encode({"x": given}, Schema((Column("x", kind),)))


def test_unseen_values_are_named_but_unused_levels_are_not():
    X = pd.DataFrame({"x": pd.Categorical(["a", "b"], ["unused", "b", "a"])})
    with pytest.warns(GlasstreeWarning, match="missing: 'b'.$"):
        encode(X, Schema((Column("x", Kind.CATEGORY, ("a",)),)))


def test_columns_go_by_name_where_both_sides_have_names():
    row = np.array([[1.0, 2.0]])
    named, numbered, unnamed = (describe(X)[0] for X in ({"a": 1, "b": 2}, pd.DataFrame(row), row))
    for X, schema in [
        ({"b": 2, "extra": "x", "a": 1}, named),
        (row, named),
        (pd.DataFrame(row), named),
        (pd.DataFrame(row)[[1, 0]], numbered),
        (row, numbered),
        ({"p": 1, "q": 2}, unnamed),
        ({"x1": 2, "x0": 1}, unnamed),
        (pd.DataFrame([[1, 2, 0, 0]], columns=["a", "b", "c", "c"]), named),
    ]:
        assert values_of(encode(X, schema), 1) == [2]
    with pytest.raises(GlasstreeError, match="2 columns are named 'a'"):
        encode(pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"]), named)
    with pytest.raises(GlasstreeError, match="X has 1 features"):
        encode(row[:, :1], named)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "2 columns are named '1'"),
        (pd.DataFrame({"x": [[1], [2]]}), "'x' holds lists"),
        (pd.DataFrame({"x": ["a"] * 300 + [{}]}), "'x' holds lists"),
        (pa.table({"x": [[1], [2]]}), "'x' holds lists"),
        ({"x": [10**400, 1]}, r"'x' has integers above 2\^53"),
        ([[2**63 + 1], [-1]], r"2\^53"),
        (np.array([[0, 2**53 + 1]]), r"'x1' has integers above 2\^53"),
        (pd.DataFrame({"x": pd.array([2**53 + 1, None])}), r"2\^53"),
        (pl.DataFrame({"x": [Decimal(2**53 + 1), None]}), r"2\^53"),
        (sp.csr_array(np.array([[2**53 + 1]])), r"2\^53"),
        (np.array([[1j]]), "Complex"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1, 2], "b": [1]}, "one length"),
        (np.zeros(3), "Reshape"),
        ("loans.csv", "read_table"),
        (sp.csr_array((1, inputs.MAX_COLUMNS + 1)), "limit is 1,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(X, message):
    with pytest.raises(GlasstreeError, match=message):
        describe(X)


def chunked(matrix):
    frame = pl.DataFrame(matrix, orient="row").fill_nan(None)
    return pl.concat([frame[:3], frame[3:]], rechunk=False)


@pytest.mark.parametrize(
    "form",
    [np.asarray, np.float32, pd.DataFrame, chunked, sp.csr_matrix, sp.csc_array, sp.lil_array],
)
def test_every_table_gives_the_same_values(form, monkeypatch):
    monkeypatch.setattr(columns, "_MANY_ROWS", 5)
    rng = np.random.default_rng(0)
    matrix = rng.choice([0, 0, 0, 1.5, -2, NAN], (30, 6))
    table, rows, places = (
        describe(form(matrix))[1],
        rng.integers(30, size=50),
        rng.integers(6, size=50),
    )
    block, where = table.block(slice(7, 20), np.array([1, 4]))
    np.testing.assert_array_equal(block[:, where], matrix[7:20, [1, 4]])
    np.testing.assert_array_equal(table.take(rows, places), matrix[rows, places])
    np.testing.assert_array_equal(table.subset(rows).column(2), matrix[rows, 2])
    assert block.dtype == np.float64


def test_float_columns_are_not_copied():
    matrix = np.zeros((300, 3))
    assert describe(matrix)[1].matrix is matrix
    for frame in pd.DataFrame({"x": matrix[:, 0]}), pl.DataFrame({"x": matrix[:, 0].copy()}):
        assert np.shares_memory(describe(frame)[1].column(0), frame["x"].to_numpy())


@pytest.mark.parametrize("n_rows", [5, 50_000])
def test_a_frame_of_floats_reads_alike_in_one_piece_or_several(n_rows):
    X = np.random.default_rng(0).random((n_rows, 3))
    whole = pd.DataFrame(X, columns=["a", "b", "c"])
    joined = whole[["a", "b"]].assign(c=X[:, 2])
    for frame in (whole, joined):
        schema, table = describe(frame)
        assert schema == Schema(tuple(map(Column, "abc")))
        for read in (table, encode(frame, schema), encode(frame[["c", "a", "b"]], schema)):
            assert np.array_equal(np.column_stack([read.column(i) for i in range(3)]), X)
        if n_rows > 5:
            assert np.shares_memory(table.column(0), frame["a"].to_numpy())


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_threads_read_each_column_into_its_place(library):
    codes = np.random.default_rng(0).integers(3, size=(6, 30_000))
    levels = [(f"a{j}", f"b{j}", f"c{j}") for j in range(6)]
    frame = library({f"t{j}": np.take(levels[j], codes[j]).tolist() for j in range(6)})
    with Threads(2) as threads:
        schema, table = describe(frame, threads=threads)
        encoded = encode(frame, schema, threads=threads)
    assert [column.levels for column in schema.columns] == levels
    for read in (table, encoded):
        assert np.array_equal([read.column(j) for j in range(6)], codes)


def test_an_arrays_schema_equals_one_that_lists_its_columns():
    listed = Schema((Column("x0"), Column("x1")), named=False)
    numbered = describe(np.zeros((1, 2)))[0]
    assert numbered == listed == numbered == Schema.of_numbers(2) != Schema.of_numbers(3)
    assert hash(numbered) == hash(listed)
    assert (numbered.columns[-1], numbered.columns[:1]) == (Column("x1"), (Column("x0"),))


@pytest.mark.parametrize("lazy", [True, False])
def test_some_columns_of_a_schema_can_be_replaced(lazy):
    schema = Schema.of_numbers(3) if lazy else Schema(tuple(Schema.of_numbers(3).columns))
    flag, home = Column("x0", Kind.BOOLEAN), Column("x2", Kind.CATEGORY, ("a", "b"))
    changed = schema.with_columns({0: flag}).with_columns({2: home})
    assert list(changed.columns) == [flag, Column("x1"), home]
    assert changed.columns[-1] == home
    assert changed.has_kind(Kind.NUMBER).tolist() == [False, True, False]
    assert schema.all_numbers


@pytest.mark.parametrize("n_texts", [0, 1, 30, 500, 5000])
def test_polars_text_is_coded_in_order_of_first_appearance(n_texts):
    picks = np.random.default_rng(0).integers(-1, n_texts, 20_000).tolist()
    texts = [None if pick < 0 else f"a text that is too long to inline {pick}" for pick in picks]
    halves = (pl.Series(half, dtype=pl.String) for half in (texts[:777], texts[777:]))
    coded = columns.read_column("x", pl.concat(halves, rechunk=False))
    assert coded.distinct == list(dict.fromkeys(filter(None, texts)))
    assert [[*coded.distinct, None][code] for code in coded.codes] == texts
