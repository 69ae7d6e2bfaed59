"""A query that holds boundary rows and their right answers, and returns the rows that differ."""

from glasstree.export.boundaries import Cell, answers_for, boundary_rows
from glasstree.export.conditions import Input
from glasstree.export.lowering import Program
from glasstree.export.sql.dialect import Dialect
from glasstree.export.sql.query import Query, in_groups
from glasstree.export.sql.scores import add_results

_TABLE = "glasstree_rows"
#: How far a number may be from the right one, as a share of the largest in its column.
_TOLERANCE = 1e-9


def checking_query(program: Program, engine: Dialect, results: list[str]) -> str:
    rows = boundary_rows(program)
    # An empty text stands for no reason, so that every expected answer has a type.
    right = [["" if a is None else a for a in answers] for answers in answers_for(program, rows)]
    given = {
        f"given_{input.word}": [_cell(engine, input, row[input]) for row in rows]
        for input in program.inputs
    }
    expected = {f"expected_{k}": list(map(engine.label, of)) for k, of in enumerate(right, 1)}
    query = Query(engine, _TABLE, _definition(engine, given | expected))
    names = {input.position: name for input, name in zip(program.inputs, given, strict=True)}
    answers = add_results(program, query, names, {name: name for name in [*given, *expected]})
    found = {f"found_{k}": sql for k, sql in enumerate(answers, 1)}
    query.add_step(found)

    shown, tests = {name: name for name in given}, []
    for name, ours, theirs, values in zip(results, expected, found, right, strict=True):
        shown |= {name: theirs, f"expected_{name}": ours}
        if isinstance(values[0], float):
            gap = engine.number(_TOLERANCE * max(abs(float(value)) for value in values))
            tests.append(f"ABS({theirs} - {ours}) <= {gap}")
        else:
            tests.append(
                f"COALESCE({theirs}, '') = {ours}" if "" in values else f"{theirs} = {ours}"
            )
    agrees = in_groups(tests, lambda some: "(" + "\n  AND ".join(some) + ")")
    return query.finish(shown, where=f"CASE WHEN {agrees} THEN 0 ELSE 1 END = 1")


def _cell(engine: Dialect, input: Input, value: Cell) -> str:
    if value is None:
        return "NULL"
    return engine.label(value) if isinstance(value, str) else engine.cell(input.column, value)


def _definition(engine: Dialect, columns: dict[str, list[str]]) -> str:
    """The first row has no NULL, so it gives each column its type."""
    first, *others = zip(*columns.values(), strict=True)
    if engine.has_values:
        values = ",\n".join(f"  ({', '.join(row)})" for row in (first, *others))
        return f"{_TABLE} ({', '.join(columns)}) AS (VALUES\n{values}\n)"
    named = list(map(engine.selected, first, columns))
    selects = "\nUNION ALL ".join(f"SELECT {', '.join(row)}" for row in (named, *others))
    return f"{_TABLE} AS (\n{selects}\n)"
