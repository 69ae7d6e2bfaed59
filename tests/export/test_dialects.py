"""The types that a table may hold a column in, and the query that checks an engine."""

import datetime as dt
import re
from dataclasses import replace
from decimal import Decimal

import polars as pl
import pytest
import sqlglot

from glasstree import GlasstreeError, export
from glasstree.data.schema import Column, Kind, Schema, Target
from glasstree.export.boundaries import boundary_rows
from glasstree.export.lowering import Program
from glasstree.export.sql.dialects import UNTESTED
from glasstree.model.splits import Split, Test
from tests.export.answers import assert_same, in_points, telltale
from tests.export.conftest import DATABASES, on
from tests.export.databases import Database
from tests.random_trees import AWKWARD, random_tree, with_codes

pytestmark = pytest.mark.filterwarnings("ignore::glasstree.errors.GlasstreeWarning")

NOON = 12 * 3600e6
FLAG = telltale([Column("x", Kind.BOOLEAN)], [Split(0, 0, threshold=0.5)])
NUMBER = telltale([Column("x")], [Split(0, 0, threshold=9.5)])
TIME = telltale([Column("x", Kind.TIME)], [Split(0, 0, threshold=NOON + 1)])
MOMENT = telltale([Column("x", Kind.DATETIME)], [Split(0, 0, threshold=NOON + 1)])
SPAN = telltale([Column("x", Kind.DURATION)], [Split(0, 0, threshold=t) for t in (-NOON, NOON + 1)])
SPANS = [dt.timedelta(microseconds=n) for n in (-NOON - 1, -NOON, NOON, NOON + 1, 9 * NOON)]
SPAN_TEXTS = ["-12:00:00.000001", "-12:00:00", "12:00:00", "12:00:00.000001", "108:00:00"]
INTERVALS = [f"INTERVAL '{text}' HOUR TO SECOND" for text in SPAN_TEXTS]


def categories(*levels):
    splits = [Split(0, 0, Test.IN_SET, levels=(level,)) for level in range(len(levels))]
    return telltale([Column("x", Kind.CATEGORY, levels)], splits)


@pytest.mark.parametrize(
    ("engine", "tree", "values", "type"),
    [
        ("mysql", categories("Zürich", "Bern"), ["Zürich", "Zurich"], "text CHARACTER SET latin1"),
        ("mysql", categories("Zürich", "Bern"), ["Zürich", "Bern"], "ENUM('Bern', 'Zürich')"),
        ("mysql", categories("False", "True"), [True, False, None], "BIT(1)"),
        ("mysql", FLAG, ["true", "false", None], "ENUM('true', 'false')"),
        ("mysql", FLAG, [True, False, None], "BIT(1)"),
        ("mysql", NUMBER, ["10", "9", "-.5", "", "NA"], "text"),
        ("mysql", TIME, ["12:00:00", "12:00:00.000001", "09:00:00"], "text"),
        ("spark", TIME, ["12:00:00", "12:00:00.000001", "09:00:00"], "string"),
        ("mysql", MOMENT, ["1970-01-01T12:00:00", "1970-01-01 12:00:00.000001"], "text"),
        ("spark", MOMENT, ["1970-01-01T12:00:00", "1970-01-01 12:00:00.000001"], "string"),
        ("spark", MOMENT, ["1970-01-01T12:00:00", "1970-01-01 12:00:00.000001"], "timestamp"),
        ("spark", categories("${x}", "${env:HOME}"), ["${x}", "${env:HOME}", ""], "string"),
    ],
    indirect=["engine"],
)
def test_a_column_of_another_type(engine, tree, values, type):
    assert_same(engine, tree, pl.DataFrame({"x": values}), types={"x": type})


@on("python", "sqlite", "mysql", "spark")
def test_missing_codes_among_dates_that_are_held_as_text(engine):
    column = Column("x", Kind.DATE, missing=("0", "never", "9999-12-31"))
    days = ["0", "never", "9999-12-31", "2024-01-03", "1960-01-03"]
    assert_same(engine, replace(MOMENT, schema=Schema((column,))), pl.DataFrame({"x": days}))


@on(*DATABASES, "spark")
def test_long_and_small_codes_that_a_table_holds_as_floats(engine):
    tree = categories("10000000", "123456789012", "-20000000", "0.0005", "0")
    codes = [1e7, 123456789012.0, -2e7, 0.0005, 0.0, 123456789013.0, None]
    assert_same(engine, tree, pl.DataFrame({"x": codes}))


@on("python", "duckdb", "postgres", "mysql", "spark")
def test_categories_that_a_table_holds_as_decimals(engine):
    codes = [*map(Decimal, ["3.00", "4.50", "30.00", "-0.25", "0.00", "300.00", "4.05"]), None]
    types = {"x": "DECIMAL(9, 2)"} if isinstance(engine, Database) else None
    tree = categories("3", "4.5", "30", "-0.25", "0")
    assert_same(engine, tree, pl.DataFrame({"x": codes}), types)
    codes = ["250.1", "250.10", "250.100"]
    assert_same(engine, categories(*codes[:2]), pl.DataFrame({"x": codes}))


@pytest.mark.parametrize(
    ("engine", "texts", "type"),
    [("mysql", SPAN_TEXTS, "TIME(6)"), ("spark", INTERVALS, "INTERVAL HOUR TO SECOND")],
    indirect=["engine"],
)
def test_a_duration_in_the_engines_own_type(engine, texts, type):
    found = engine(SPAN, pl.DataFrame({"x": texts}), types={"x": type})
    assert found["prediction"] == SPAN.predict({"x": SPANS}).tolist()


def test_mysql_text_does_not_depend_on_the_connection_or_on_backslashes(mysql):
    query = export(categories("Zürich", "a\\", "it's"), "sql", dialect="mariadb", check=True)
    with mysql.connect() as cursor:
        cursor.execute("SET NAMES latin1, sql_mode = 'NO_BACKSLASH_ESCAPES'")
        assert cursor.execute(query) == 0


def test_postgres_text_does_not_depend_on_backslashes(postgres):
    query = export(categories("a\\", "it's", "\\'\\n"), "sql", dialect="postgres", check=True)
    with postgres.connect() as cursor:
        for setting in ("on", "off"):
            cursor.execute(f"SET standard_conforming_strings = {setting}")
            assert cursor.execute(query).fetchall() == []


def test_spark_refuses_a_name_that_it_would_replace():
    tree = replace(NUMBER, schema=Schema((Column("${x}"),)))
    with pytest.raises(GlasstreeError, match="would replace"):
        export(tree, "sql", dialect="spark")
    assert "${" not in export(tree, "sql", dialect="spark", columns={"${x}": "x"})


def checked_trees():
    yield with_codes(random_tree("ordinary_many", 1, 15, awkward=True)), {}
    yield in_points(with_codes(random_tree("logit", 3, 25)), -0.1), {"reasons": 2}
    zoned = Schema((Column("x", Kind.DATETIME, zone="Asia/Tokyo"),))
    yield replace(MOMENT, schema=zoned), {}
    yield random_tree("softmax", n_splits=0), {"reasons": 1}


@on(*DATABASES, "spark")
def test_the_check_finds_no_fault_in_a_sound_engine(engine):
    for tree, options in checked_trees():
        found = engine.select(export(tree, "sql", dialect=engine.dialect, check=True, **options))
        assert found["prediction"] == found["expected_prediction"] == []


@pytest.mark.parametrize(
    ("tree", "sound", "faulty", "rows"),
    [
        (NUMBER, "x_x < 9.5", "x_x <= 9.5", {9.5}),
        (NUMBER, "ELSE 0", "ELSE 1", {None}),
        (categories("a", "b"), "COLLATE BINARY", "COLLATE NOCASE", {"A", "B"}),
        (categories("a", "b"), "COLLATE BINARY", "COLLATE RTRIM", {"a ", "b "}),
        (TIME, "20, 7", "20, 4", {"12:00:00.000001"}),
    ],
)
def test_the_check_returns_the_rows_that_a_fault_changes(sqlite, tree, sound, faulty, rows):
    query = export(tree, "sql", dialect="sqlite", check=True)
    assert set(sqlite.select(query.replace(sound, faulty, 1))["given_x"]) == rows


@pytest.mark.parametrize("form", ["ordinary_binary", "logit"])
def test_the_checks_rows_reach_every_node(form):
    tree = random_tree(form, 0, 60, kinds=[Kind.NUMBER, Kind.CATEGORY, Kind.ORDERED])
    rows = boundary_rows(Program(tree))
    frame = pl.DataFrame([{input.column.name: row[input] for input in row} for row in rows])
    assert tree.router.reached(tree.encode(frame)).any(axis=0).all()


@pytest.mark.parametrize("dialect", [dialect.name for dialect in UNTESTED])
def test_the_other_dialects_parse_and_keep_names_as_names(dialect):
    for form in ("ordinary_binary", "softmax"):
        tree = random_tree(form, n_splits=12, awkward=True)
        [query] = sqlglot.parse(export(tree, "sql", dialect=dialect, reasons=2), dialect)
        read = {c.name for c in query.find_all(sqlglot.exp.Column) if c.table == "t"}
        assert read == {tree.schema.names[column] for column in tree.splits.column}
        assert read <= set(AWKWARD)
        assert len(sqlglot.parse(export(tree, "sql", dialect=dialect, check=True), dialect)) == 1


@pytest.mark.parametrize(
    ("dialect", "tree", "wanted"),
    [
        ("tsql", MOMENT, "CAST('1970-01-01 12:00:00.000001' AS DATETIMEOFFSET(7))"),
        ("tsql", random_tree("logit", 3), "THEN CAST(0 AS BIT) ELSE CAST(1 AS BIT)"),
        ("tsql", categories("a", "3"), "IN (N'3|', N'3.0|', N'3.000000000000000e+000|')"),
        ("tsql", categories("a\\\nGO", "b"), "N'a\\' + NCHAR(10) + N'GO|'"),
        ("trino", categories("a", "30"), "IN ('30', '30.0', '3.0E1')"),
        ("trino", TIME, "CAST('12:00:00.000001' AS TIME(9))"),
        ("bigquery", MOMENT, "CAST(t.`x` AS TIMESTAMP)"),
        ("bigquery", categories("a\n'", "b"), r"IN ('a\012\'')"),
        ("redshift", categories("a", "b"), "IN ('a|')"),
        ("redshift", categories("False", "True"), """WHEN t."x" IN ('true', 'True', 'TRUE')"""),
        ("snowflake", NUMBER, "x_x < CAST('9.5' AS DOUBLE PRECISION)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_vendors_manual_asks_for(dialect, tree, wanted):
    assert wanted in export(tree, "sql", dialect=dialect)


@pytest.mark.parametrize("dialect", ["bigquery", "redshift", "snowflake", "trino"])
def test_the_other_dialects_keep_texts_as_texts(dialect):
    texts = [text for text in AWKWARD if text.isprintable()]
    query = sqlglot.parse_one(export(categories(*texts), "sql", dialect=dialect), dialect)
    found = {literal.this.removesuffix("|") for literal in query.find_all(sqlglot.exp.Literal)}
    assert found >= set(texts)


def test_tsql_needs_no_function_of_2022():
    query = export(random_tree("softmax"), "sql", dialect="tsql", reasons=2)
    assert not re.search("GREATEST|LEAST", query)


def test_bigquery_gets_legal_and_distinct_names():
    tree = replace(random_tree("softmax"), target=Target("y", ("1.0", "1_0", "é")))
    names = sqlglot.parse_one(export(tree, "sql", dialect="bigquery"), "bigquery").named_selects
    assert names == ["prediction", "probability_1_0", "probability_1_0_2", "probability__"]


def test_redshift_gives_a_type_to_a_column_that_is_only_a_text():
    tree = random_tree("ordinary_binary", n_splits=0)
    for options in ({"check": True}, {"reasons": 1}):
        query = sqlglot.parse_one(export(tree, "sql", dialect="redshift", **options), "redshift")
        columns = [alias.this for alias in query.find_all(sqlglot.exp.Alias)]
        assert any(column.is_type("varchar") for column in columns)
        assert not any(column.is_string for column in columns)
