"""`glasstree export`"""

import sys
from typing import Annotated, Any

from cyclopts import Parameter

from glasstree.atomic import replacing
from glasstree.cli.options import Class, Count, Model, Names, Output, ReasonCodes, Times
from glasstree.cli.outputs import STANDARD, check_outputs
from glasstree.cli.terminal import note
from glasstree.data.labels import class_named
from glasstree.errors import GlasstreeError
from glasstree.export import FORMATS, export
from glasstree.model.file import load

_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {
    ".py": "python",
    ".xml": "pmml",
    ".gv": "dot",
}


def run(
    model: Model,
    /,
    format: Annotated[str | None, Parameter(alias="-f")] = None,
    *,
    output: Output = None,
    reasons: Count = None,
    toward: Class = None,
    reason_codes: ReasonCodes = None,
    at: Times = (),
    dialect: str | None = None,
    table: str | None = None,
    keep: Names = (),
    rename: Annotated[tuple[str, ...], Parameter(metavar="OLD=NEW", show_default=False)] = (),
    check: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    prefix: str | None = None,
) -> None:
    """Write a saved model as SQL, Python, C, PMML, ONNX or DOT.

    Parameters
    ----------
    format
        sql, python, c, pmml, onnx or dot. By default, what the output's name ends in.
    output
        The file to write, instead of standard output.
    reasons
        Also give each row this many reasons. For SQL, Python, C and a PMML scorecard.
    toward
        The class to give reasons for; in regression, high or low.
    at
        For a survival model, also give the risk of an event by this time. May be repeated.
    dialect
        SQL: the engine, such as sqlite, postgres or duckdb (the default).
    table
        SQL: the table to score, by default `data`.
    keep
        SQL: columns to copy into the result, such as an identifier.
    rename
        SQL: the table's name for a column of the model. May be repeated.
    check
        SQL: write a query that scores rows of its own, and returns any that get a wrong answer.
    prefix
        C: what each public name starts with, by default `model`.
    """
    output = None if output == STANDARD else output
    check_outputs(output, inputs=[model, *filter(None, [reason_codes])])
    format = format or (_BY_SUFFIX.get(output.suffix.lower()) if output else None)
    if format is None:
        raise GlasstreeError(f"Choose a format with --format: {', '.join(FORMATS)}.")
    if format == "onnx" and output is None and sys.stdout.isatty():
        raise GlasstreeError("ONNX is not text. Name a file with -o.")
    if any("=" not in pair for pair in rename):
        raise GlasstreeError("--rename takes OLD=NEW: the model's name, then the table's.")
    columns = dict(pair.rsplit("=", 1) for pair in rename)
    tree = load(model)
    label = class_named(toward, tree.target)
    options: dict[str, Any] = {"dialect": dialect, "table": table, "prefix": prefix}
    options |= {"keep": keep or None, "columns": columns or None, "check": check or None}
    options |= {"reasons": reasons, "toward": label, "codes": reason_codes, "at": at or None}
    given = {name: value for name, value in options.items() if value is not None}
    result = export(tree, format.lower(), **given)
    content = result.encode() if isinstance(result, str) else result
    if output is None:
        sys.stdout.buffer.write(content)
        return
    with replacing(output) as file:
        file.write(content)
    note(f"Saved the export to {output}.")
