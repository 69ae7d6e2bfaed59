"""The engines, and how each differs from the rest."""

from dataclasses import replace

from glasstree.export.sql import literals
from glasstree.export.sql.dialect import Clock, Dialect, TimeType


def _typed(name: str, offset: str = "") -> TimeType:
    """Column and threshold are cast to one type, which must keep microseconds."""
    return TimeType(f"CAST('{{x}}{offset}' AS {name})", f"CAST({{x}} AS {name})", counts=False)


def _zoned(name: str) -> TimeType:
    return _typed(name, "+00:00")


def _times(local: TimeType, zoned: TimeType, of_day: TimeType) -> dict[Clock, TimeType]:
    return {Clock.LOCAL: local, Clock.ZONED: zoned, Clock.OF_DAY: of_day}


def _by_epoch(read: str) -> dict[Clock, TimeType]:
    """For engines with one function that counts the microseconds in every type of time."""
    span = TimeType("CAST('{x} microseconds' AS INTERVAL)", read)
    types = _times(_typed("TIMESTAMP"), _zoned("TIMESTAMPTZ"), _typed("TIME"))
    return {clock: TimeType(of.literal, read) for clock, of in types.items()} | {Clock.SPAN: span}


def _sqlite_time(text: str) -> TimeType:
    """From ISO 8601 text. SQLite's own functions would round to the millisecond."""
    whole = f"SUBSTR({text}, 1, 19) || LTRIM(SUBSTR({text}, 20), '.0123456789')"
    fraction = f"CAST('0' || SUBSTR({text}, 20, 7) AS REAL)"
    return TimeType("'{x}'", f"STRFTIME('%s', {whole}) * 1e6 + ROUND({fraction} * 1e6)")


def _spelled_boolean(text: str, true: str = "'1.0'", false: str = "'0.0'") -> str:
    """By way of text, which a Boolean, a number and a text can all be cast to."""
    return (
        f"CASE WHEN {text} IN ('true', '1', {true}) THEN 1 "
        f"WHEN {text} IN ('false', '0', {false}) THEN 0 END"
    )


def _lower(text_type: str) -> str:
    return f"LOWER(CAST({{x}} AS {text_type}))"


# For engines in which NaN differs from itself.
_UNLESS_NAN = "CASE WHEN {x} = {x} THEN CAST({x} AS {double}) END"

_DUCKDB = Dialect(
    "duckdb",
    times=_by_epoch("CAST(EPOCH_US({x}) AS DOUBLE)"),
    as_number="NULLIF(CAST({x} AS DOUBLE), 'NaN')",
    as_text='CAST({x} AS TEXT) COLLATE "C"',
    as_boolean=_spelled_boolean(_lower("TEXT")),
    trims_zeros=True,
    same_column=lambda name: name.encode().lower(),
    max_terms=25,
)

_POSTGRES = Dialect(
    "postgres",
    times=_by_epoch("CAST(EXTRACT(EPOCH FROM {x}) * 1000000 AS DOUBLE PRECISION)"),
    as_number="NULLIF(CAST({x} AS DOUBLE PRECISION), 'NaN')",
    as_text='CAST({x} AS TEXT) COLLATE "C"',
    as_boolean=_spelled_boolean(_lower("TEXT")),
    trims_zeros=True,
    double="DOUBLE PRECISION",
    quoted=literals.postgres_text,
    fence="OFFSET 0",
    same_column=lambda name: name.encode()[:63].decode(errors="ignore"),
)

_SQLITE = Dialect(
    "sqlite",
    times=_times(_sqlite_time("{x}"), _sqlite_time("{x}"), _sqlite_time("'1970-01-01 ' || {x}")),
    # Any column may hold text. The comparison is true only of text that is a number.
    as_number="CASE WHEN CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL) END",
    as_text="CAST({x} AS TEXT) COLLATE BINARY",
    as_boolean=_spelled_boolean(_lower("TEXT")),
    as_truth="CASE {x} WHEN 1 THEN 'true' WHEN 0 THEN 'false' ELSE {x} END",
    double="REAL",
    finite=literals.sqlite_number,
    infinity="{sign}9e999",
    greatest=lambda items: f"MAX({', '.join(items)})",
    clip="MIN(MAX({x}, -{limit}), {limit})",
    fence="LIMIT -1 OFFSET 0",
    same_column=lambda name: name.encode().lower(),
    max_nesting=12,
)

_UTF8 = "CONVERT({x} USING utf8mb4)"
# A cast would make 0 of any other text, such as the empty one that an import leaves.
_MYSQL_NUMBER = f"CASE WHEN {_UTF8} REGEXP '^ *[-+]?[.]?[0-9]' THEN CAST({{x}} AS DOUBLE) END"
_MYSQL_TIME = "(HOUR({x}) * 3600 + MINUTE({x}) * 60 + SECOND({x})) * 1e6 + MICROSECOND({x})"
_MYSQL = Dialect(
    "mysql",
    times={
        Clock.LOCAL: _typed("DATETIME(6)"),
        # Only UNIX_TIMESTAMP reads a TIMESTAMP past the session's zone. It starts in 1970.
        Clock.ZONED: TimeType(
            "CONVERT_TZ(CAST('{x}' AS DATETIME(6)), '+00:00', @@session.time_zone)",
            "COALESCE(NULLIF(UNIX_TIMESTAMP({x}), 0) * 1000000, "
            "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {x}))",
        ),
        Clock.OF_DAY: _typed("TIME(6)"),
        Clock.SPAN: TimeType(
            "{x}",
            f"CASE WHEN {_UTF8} LIKE '-%:%' THEN -({_MYSQL_TIME}) "
            f"WHEN {_UTF8} LIKE '%:%' THEN {_MYSQL_TIME} ELSE {_MYSQL_NUMBER} END",
        ),
    },
    as_number=_MYSQL_NUMBER,
    as_text=f"CAST({_UTF8} AS BINARY)",
    # A BOOLEAN is a small integer, and a BIT is a byte.
    as_boolean=_spelled_boolean(f"CAST(LOWER({_UTF8}) AS BINARY)", "'1.0', X'01'", "'0.0', X'00'"),
    as_truth=f"CASE WHEN CAST({_UTF8} AS BINARY) IN ('1', X'01') THEN 'true' "
    f"WHEN CAST({_UTF8} AS BINARY) IN ('0', X'00') THEN 'false' ELSE {_UTF8} END",
    trims_zeros=True,
    integer="SIGNED",
    infinity=None,
    quoted=literals.mysql_text,
    quoted_name=lambda name: literals.doubling(name, "``"),
    has_values=False,
    fence=f"LIMIT {2**63 - 1}",
    not_in_names="[\U00010000-\U0010ffff]| $",
    max_steps=64,
)

_SPARK = Dialect(
    "spark",
    times={
        Clock.LOCAL: _typed("TIMESTAMP_NTZ"),
        Clock.ZONED: _zoned("TIMESTAMP_LTZ"),
        Clock.OF_DAY: TimeType(
            "'{x}'",
            "UNIX_MICROS(TRY_CAST('1970-01-01 ' || CAST({x} AS STRING) || 'Z' AS TIMESTAMP_LTZ))",
        ),
        # A cast counts an interval in its last unit.
        Clock.SPAN: TimeType(
            "{x}",
            "CAST(CAST({x} AS DECIMAL(25, 6)) * CASE SUBSTRING_INDEX(TYPEOF({x}), ' ', -1) "
            "WHEN 'second' THEN 1000000 WHEN 'minute' THEN 60000000 WHEN 'hour' THEN 3600000000 "
            "WHEN 'day' THEN 86400000000 ELSE 1 END AS DOUBLE)",
        ),
    },
    as_text="CAST({x} AS STRING)",
    as_boolean=_spelled_boolean(_lower("STRING")),
    float_text=lambda x: literals.scientific(x) if x and not 1e-3 <= abs(x) < 1e7 else repr(x),
    trims_zeros=True,
    quoted=literals.spark_text,
    quoted_name=lambda name: literals.doubling(name, "``"),
    macro="${",
    not_in_names=r"\$(?=\{)",
)

_BIGQUERY = Dialect(
    "bigquery",
    # A cast reads a DATE or a DATETIME in UTC.
    times=_times(_typed("TIMESTAMP"), _zoned("TIMESTAMP"), _typed("TIME")),
    as_number=_UNLESS_NAN,
    as_text="COLLATE(CAST({x} AS STRING), '')",
    as_boolean=_spelled_boolean(_lower("STRING")),
    double="FLOAT64",
    integer="INT64",
    quoted=literals.escaping,
    quoted_name=lambda name: literals.escaping(name, "`"),
    has_values=False,
    not_in_names="[^A-Za-z0-9_]",
)

_REDSHIFT = Dialect(
    "redshift",
    times=_times(_typed("TIMESTAMP"), _zoned("TIMESTAMPTZ"), _typed("TIME")),
    as_text="COLLATE(CAST({x} AS VARCHAR(MAX)), 'case_sensitive') || '|'",
    end_mark="|",
    # A BOOLEAN cannot be cast to text, but can be compared with it.
    as_boolean="CAST({x} AS INTEGER)",
    as_truth="CASE WHEN {x} IN ('true', 'True', 'TRUE') THEN 'true' "
    "WHEN {x} IN ('false', 'False', 'FALSE') THEN 'false' WHEN {x} IS NOT NULL THEN '?' END",
    double="DOUBLE PRECISION",
    finite=literals.cast_from_text,
    quoted=literals.escaping,
    # It would have no type, and a later step could not compare it.
    lone_text="CAST({x} AS VARCHAR(MAX))",
    has_values=False,
)

_SNOWFLAKE = Dialect(
    "snowflake",
    times=_times(_typed("TIMESTAMP_NTZ"), _zoned("TIMESTAMP_TZ"), _typed("TIME")),
    as_text="COLLATE(CAST({x} AS STRING), 'utf8')",
    as_boolean=_spelled_boolean(_lower("STRING")),
    finite=literals.cast_from_text,
    infinity="CAST('{sign}inf' AS DOUBLE)",
    quoted=literals.escaping,
    has_values=False,
    same_column=str,
)

_TRINO = Dialect(
    "trino",
    # A cast rounds to the type's digits, which are three unless given.
    times=_times(_typed("TIMESTAMP(9)"), _zoned("TIMESTAMP(9) WITH TIME ZONE"), _typed("TIME(9)")),
    as_number=_UNLESS_NAN,
    as_text="CAST({x} AS VARCHAR)",
    as_boolean=_spelled_boolean(_lower("VARCHAR"), "'1.0', '1.0e0'", "'0.0', '0e0'"),
    float_text=literals.scientific,
)

_NVARCHAR = "CAST({x} AS NVARCHAR(MAX))"
_TSQL = Dialect(
    "tsql",
    # Unlike DATETIME, this type reads ISO 8601 alike in every language. No zone counts as UTC.
    times=_times(_typed("DATETIMEOFFSET(7)"), _zoned("DATETIMEOFFSET(7)"), _typed("TIME(7)")),
    # A cast makes 0 of an empty text.
    as_number=f"CASE WHEN {_NVARCHAR} <> '' THEN CAST({{x}} AS FLOAT) END",
    # Style 2 keeps 16 digits of a float, where a cast keeps six.
    as_text="(CONVERT(NVARCHAR(MAX), {x}, 2) + N'|') COLLATE Latin1_General_BIN2",
    end_mark="|",
    float_text=literals.sixteen_digits,
    as_boolean=_spelled_boolean(_lower("NVARCHAR(MAX)")),
    as_truth=f"CASE {_NVARCHAR} WHEN '1' THEN 'true' WHEN '0' THEN 'false' ELSE {_NVARCHAR} END",
    double="FLOAT",
    finite=literals.tsql_number,
    infinity=None,
    truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
    quoted=literals.tsql_text,
    quoted_name=lambda name: literals.doubling(name, "[]"),
    # GREATEST and LEAST came only with SQL Server 2022.
    greatest=lambda items: f"(SELECT MAX(v) FROM (VALUES ({'), ('.join(items)})) AS each_one (v))",
    clip="CASE WHEN {x} < -{limit} THEN -{limit} WHEN {x} > {limit} THEN {limit} ELSE {x} END",
    has_values=False,
    max_nesting=10,
)

#: Those that the tests run, and those written from their vendors' manuals.
TESTED = (_DUCKDB, _POSTGRES, _SQLITE, _MYSQL, _SPARK)
UNTESTED = (_BIGQUERY, replace(_SPARK, name="databricks"), _REDSHIFT, _SNOWFLAKE, _TRINO, _TSQL)
DIALECTS = {dialect.name: dialect for dialect in (*TESTED, *UNTESTED)}
ALIASES = {"postgresql": "postgres", "mariadb": "mysql"}
