"""`glasstree explain`"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from cyclopts import Parameter

from glasstree.cli.options import Data, FileOptions, Keep, Model, Output, Positive, ReasonCodes
from glasstree.cli.outputs import check_outputs
from glasstree.cli.rows import read_options
from glasstree.cli.tables import check_kept, write_table
from glasstree.cli.terminal import note
from glasstree.data.labels import class_named
from glasstree.data.table import Table
from glasstree.draw.labels import outcome_text
from glasstree.errors import GlasstreeError
from glasstree.explain import explain
from glasstree.explain import reasons as top_reasons
from glasstree.explain.codes import as_codes
from glasstree.files import Batch
from glasstree.files.scoring import read_for
from glasstree.kernels.arrays import Ints
from glasstree.kernels.threads import spans
from glasstree.model.amounts import amount_text, count_text, effect_text, has_factors
from glasstree.model.file import load
from glasstree.model.layout import aligned
from glasstree.model.notes import predicted_text
from glasstree.model.text import ROOT, indent_text, numbered_text, reading_order
from glasstree.model.tree import Tree
from glasstree.model.wording import safe_text

_SHOWN = 10
# A row takes many lines, so rows are explained a few at a time.
_AT_ONCE = 10_000

_Toward = Annotated[
    str | None,
    Parameter(
        alias="--class",
        metavar="CLASS",
        allow_leading_hyphen=True,
        help="The class to explain. By default the positive one of two, or the predicted one of "
        "more. For reasons in regression, high or low.",
    ),
]


@dataclass
class Chosen:
    """Some rows of the file, with their numbers in it."""

    numbers: Ints
    table: Table
    kept: pl.DataFrame


def run(
    model: Model,
    data: Data,
    /,
    *,
    rows: Annotated[str | None, Parameter(alias="--row")] = None,
    by: Literal["rule", "column", "band"] | None = None,
    reasons: Positive = None,
    toward: _Toward = None,
    reason_codes: ReasonCodes = None,
    csv: bool = False,
    output: Output = None,
    keep: Keep = (),
    file: FileOptions = FileOptions(),
) -> None:
    """Show how each row's score adds up, or the main reasons for it.

    Parameters
    ----------
    rows
        Which rows, counting from 1: 3, or 1,20-25, or all. By default 1-10, and in CSV all.
    by
        List the rules that a row meets, its band in each table, or the totals by column. By
        default the rules, and for a model of points the bands.
    reasons
        List instead at most this many columns that count most against a row.
    csv
        Print CSV, with nothing rounded.
    output
        A CSV or Parquet file to write.
    """
    check_outputs(table=output, inputs=[model, data, reason_codes])
    if reason_codes and not reasons:
        raise GlasstreeError("--reason-codes needs --reasons, as in --reasons 4.")
    tree, codes = load(model), as_codes(reason_codes)
    label = class_named(toward, tree.target)

    def explained(table: Table) -> Any:
        if reasons:
            return top_reasons(tree, table, reasons, toward=label, codes=codes)
        return explain(
            tree, table, by=by or ("band" if tree.point_scale else "rule"), classes=label
        )

    chosen = _chosen(read_for(tree, data, read_options(file), keep), _ranges(rows))
    if csv or output:
        write_table((_numbered(explained(part.table), part) for part in chosen), output)
        return
    accounts = (text for part in chosen for text in _accounts(tree, part, explained))
    for number, text in enumerate(islice(accounts, None if rows else _SHOWN)):
        print("\n" * bool(number) + text)
    if next(accounts, None):
        note(f"These are the first {_SHOWN} rows. Choose with --rows, or get all with --csv.")


def _ranges(text: str | None) -> list[tuple[int, float]]:
    if text is None or text.strip().lower() == "all":
        return [(1, math.inf)]
    ranges: list[tuple[int, float]] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            raise GlasstreeError(f"--rows counts from 1, as in 3 or 1,20-25 or all, not {text!r}.")
        ranges.append((int(match[1]), int(match[2] or match[1])))
    return ranges


def _chosen(batches: Iterable[Batch], ranges: list[tuple[int, float]]) -> Iterator[Chosen]:
    read = 0
    for batch in batches:
        numbers = read + 1 + np.arange(batch.table.n_rows)
        places = np.flatnonzero(np.any([(a <= numbers) & (numbers <= b) for a, b in ranges], 0))
        for span in spans(len(places), _AT_ONCE) if len(numbers) else [slice(0)]:
            here = places[span]
            kept = batch.kept[here] if batch.kept.width else batch.kept
            yield Chosen(numbers[here], batch.table.subset(here), kept)
        read += len(numbers)
        if read >= max(last for _, last in ranges):
            return
    if beyond := [first for first, last in ranges if read < first and last < math.inf]:
        raise GlasstreeError(
            f"There is no row {beyond[0]}: the data has {count_text(read, 'row')}."
        )


def _numbered(lines: pl.DataFrame, part: Chosen) -> pl.DataFrame:
    check_kept(part.kept, lines)
    places = lines["row"].to_numpy()
    numbers = pl.Series("row", part.numbers[places])
    return pl.DataFrame([numbers, *(column[places] for column in part.kept), *lines.drop("row")])


def _accounts(tree: Tree, part: Chosen, explained: Callable[[Table], Any]) -> Iterator[str]:
    lines, scores = explained(part.table), tree.scores(part.table)
    starts = lines["row"].to_numpy().searchsorted(np.arange(len(scores) + 1)).tolist()
    for place, number in enumerate(part.numbers.tolist()):
        kept = [f"{safe_text(c.name)} {_cell_text(c[place])}" for c in part.kept]
        heading = f"{', '.join([f'Row {number}', *kept])}. {outcome_text(tree, scores[[place]])}"
        own = lines[starts[place] : starts[place + 1]]
        body = _reason_lines(tree, own) if "rank" in own.columns else _sum_lines(tree, own)
        yield "\n  ".join([heading, *body])


def _cell_text(cell: object) -> str:
    return "missing" if cell is None else safe_text(cell)


def _sum_lines(tree: Tree, lines: pl.DataFrame) -> Iterable[str]:
    amounts, label = lines["contribution"].to_list(), _class_text(lines)
    if "node" in lines.columns:
        # Lines stand in the printed tree's order, each under the condition that leads to it.
        place = {node: number for number, node in enumerate(lines["node"])}
        nodes = list(_depth_first(tree, place))
        amounts = [amounts[place[node]] for node in nodes]
        names = [lines["rule"][0], *(_step_text(tree, node) for node in nodes[1:])]
    elif "band" in lines.columns:
        names = [ROOT, *map(_band_text, lines["column", "within", "band"].rows()[1:])]
    else:
        start, *others = zip(lines["column"], amounts, strict=True)
        others = sorted((pair for pair in others if pair[1]), key=lambda pair: -abs(pair[1]))
        names = [start[0], *(safe_text(name) for name, _ in others)]
        amounts = [start[1], *(amount for _, amount in others)]
    if has_factors(tree) or tree.point_scale:
        texts = [effect_text(tree, amount, not at) for at, amount in enumerate(amounts)]
        total = "total points" if tree.point_scale else predicted_text(tree.target)
        return aligned([[*names, f"= {total}"], [*texts, effect_text(tree, sum(amounts), True)]])
    signed = tree.alternating and bool(label)
    total = f"{'score for' if signed else 'probability of'} {label}" if label else "prediction"
    texts = [amount_text(tree, amount, signed or at > 0) for at, amount in enumerate(amounts)]
    return aligned([[*names, f"= {total}"], [*texts, amount_text(tree, sum(amounts), signed)]])


def _band_text(line: tuple[str, ...]) -> str:
    column, within, band = line
    return f"{safe_text(column)}: {band}" + f", where {within}" * bool(within)


def _depth_first(tree: Tree, reached: Iterable[int]) -> Iterator[int]:
    nodes, shown = set(reached), np.zeros(tree.n_splits, bool)
    shown[[(node - 1) // 2 for node in nodes if node]] = True
    return (node for node in reading_order(tree, shown) if node in nodes)


def _step_text(tree: Tree, node: int) -> str:
    indent = indent_text(int(tree.depths[node])) if tree.alternating else ""
    return indent + numbered_text(tree, node)


def _reason_lines(tree: Tree, lines: pl.DataFrame) -> Iterable[str]:
    if lines.is_empty():
        return ["No column counts against this row."]
    toward = f" toward {_class_text(lines)}" if tree.target.classes else ""
    names = [
        f"{rank}. {text if text.isprintable() else repr(text)}"
        for rank, text in lines["rank", "text"].rows()
    ]
    effects = [f"{x:+.1f}" if tree.point_scale else effect_text(tree, x) for x in lines["effect"]]
    return aligned([[f"reasons{toward}", *names], ["against average", *effects]])


def _class_text(lines: pl.DataFrame) -> str:
    return safe_text(lines["class"][0]) if "class" in lines.columns else ""
