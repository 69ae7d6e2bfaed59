"""All that a report knows of its rows. They are read once, as sums that add up over batches."""

import operator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from glasstree.data.outcomes import observed
from glasstree.draw.report import Origin
from glasstree.draw.report.folds import CrossValidation, error_sums, has_errors
from glasstree.draw.report.spread import FEWEST_ROWS, Spread
from glasstree.draw.report.usual import ColumnSums
from glasstree.errors import GlasstreeError, check_choice
from glasstree.explain.routes import node_totals
from glasstree.kernels.arrays import Floats, Ints
from glasstree.kernels.threads import Threads
from glasstree.model.amounts import count_text
from glasstree.model.counting import WEIGHT, Outcomes, sum_by_band
from glasstree.model.links import Link
from glasstree.model.tree import Tree, is_by_column
from glasstree.model.wording import safe_text
from glasstree.quality import Quality, measure_together
from glasstree.validate.distribution import Bins, Distribution
from glasstree.validate.independence import Weighed, weighed_sum
from glasstree.validate.monitoring import Drift, drifted
from glasstree.validate.result import Validation
from glasstree.validate.rows import Rows, Source
from glasstree.validate.segments import Keyed, in_order

_SMALL_SEGMENTS = f"(segments under {FEWEST_ROWS} rows)"

_ADJECTIVES = {"training": "training ", "held_out": "held-out "}
_CAUTIONS = {
    "training": "The model was fitted on these rows, so the figures are optimistic. "
    "Measure it on other rows before relying on them.",
    "unknown": "This report was not told whether the model was fitted on these rows. "
    "If it was, the figures are optimistic.",
    "alike": "These rows reach each node in the same numbers as the training rows did, so "
    "they are probably the same rows, and the figures are optimistic.",
}


@dataclass(frozen=True, eq=False)
class Evidence:
    tree: Tree
    result: Validation
    """The figures. Its `basis` follows the word "From"."""
    rows_text: str
    """The rows passed to the report, as this very model scores them."""
    caution: str
    """What is wrong with the figures, if anything."""
    is_training: bool
    folds: CrossValidation
    columns: dict[int, ColumnSums]
    nodes: Floats
    """For each node, the columns of `model.counting`: weight, total outcome and rows."""
    bands: Floats
    """The same for each band of each table in turn, in a model that is read by column."""
    errors: Keyed[Spread] | None
    drift: Drift | None

    @classmethod
    def of(
        cls,
        source: Source,
        origin: Origin,
        folds: CrossValidation | None = None,
        new: Source | None = None,
    ) -> "Evidence":
        check_choice("`rows`", origin, ("unknown", "training", "held_out"))
        tree, folds = source.trees[0], folds or CrossValidation()
        remembered = Distribution.remembered(tree)
        bins = remembered[0] if remembered and origin != "training" and not new else None
        question = partial(_sums, CrossValidation(predictions=folds.predictions), bins)
        is_judged = folds.quality and not source.by
        sums, case_weight, n_copies = (
            Weighed(source.sum(question)) if is_judged else weighed_sum(source, question)
        )
        parts = {k: replace(own, case_weight=case_weight) for k, own in sums["quality"].items()}
        quality = folds.quality or reduce(operator.add, parts.values())
        if not quality.weight:
            raise GlasstreeError("A report needs at least one row with a prediction to judge.")

        # With a few nodes, other rows could fill them as the training rows did by chance.
        alike = tree.n_splits > 2 and np.allclose(
            sums["nodes"][:, WEIGHT], tree.untilted_rows, 1e-9
        )
        state = "alike" if alike and origin != "training" else origin
        noun = f"{'weighted ' * bool(sums['weighted'])}row"
        of_file = f" of {safe_text(source.name)}" if source.name else ""
        of_file += f", {n_copies:,} of them copies of others" * bool(n_copies)
        rows_text = count_text(sums["rows"], _ADJECTIVES.get(state, "") + noun) + of_file
        basis, caution = rows_text, _CAUTIONS.get(state, "")
        if folds.text:
            basis = f"{count_text(sums['rows'], noun)}{of_file}, by {folds.text}"
            caution = folds.caution

        segments = _segments(parts) if source.by else {}
        largest = max(segments, key=lambda label: round(segments[label].weight, 6), default=None)
        scale = None if folds.text else tree.point_scale
        result = Validation(quality, basis, None, segments, source.by, largest, scale)
        drift = drifted(new, None if remembered else source) if new else None
        if remembered and bins and not alike:
            drift = Drift(
                *remembered,
                sums["distribution"],
                None,
                f"on {rows_text}, against the training rows",
            )
        return cls(
            tree,
            result,
            rows_text,
            caution,
            alike or (origin == "training" and bool(tree.profile.counted)),
            folds,
            sums["columns"],
            sums["nodes"],
            sums["bands"],
            folds.errors or sums.get("errors"),
            drift,
        )


def is_read_by_column(tree: Tree) -> bool:
    """As it is printed, and with more classes too, since a page has room for them."""
    return is_by_column(tree) or tree.link is Link.SOFTMAX


def _sums(folds: CrossValidation, bins: Bins | None, rows: Rows) -> Keyed[Any]:
    tree, table, weights, y = rows.trees[0], rows.tables[0], rows.weights, rows.y
    assert y is not None
    predictions, target = folds.predictions_for(rows), tree.target

    def measured(chosen: Ints | slice) -> Quality:
        groups = None if rows.groups is None else rows.groups[chosen]
        given = y[chosen], predictions[chosen, None], weights[chosen], groups
        return measure_together(target, *given, rows.horizon)

    tested = tree.router.columns.tolist()
    outcomes = (y == target.positive) * 1.0 if target.classes else observed(y, target)
    bandings = [own.banding for own in tree.band_tables] if is_read_by_column(tree) else []
    with Threads(rows.n_jobs) as threads:
        nodes = node_totals(tree, table, threads, [weights, weights * outcomes, np.sign(weights)])
        bands = nodes[:0]
        if bandings:
            bands = sum_by_band(bandings, table, Outcomes(outcomes, weights), threads)
    sums = Keyed[Any](
        rows=len(rows),
        weighted=int((weights != 1).any() and not target.exposure),
        quality=rows.by_segment(measured),
        columns=Keyed({at: ColumnSums.of(tree, at, table, weights) for at in tested}),
        nodes=nodes,
        bands=bands,
    )
    if has_errors(target):
        sums["errors"] = error_sums(predictions, y, weights)
    if bins:
        sums["distribution"] = Distribution.by_segment(bins, replace(rows, segments=None))
    return sums


def _segments(parts: dict[str, Quality]) -> dict[str, Quality]:
    """A label that few rows have may be a person's name, and their mean that person's amount."""
    large = in_order({label: own for label, own in parts.items() if own.rows >= FEWEST_ROWS})
    small = [own for label, own in parts.items() if label not in large]
    if sum(own.rows for own in small) >= FEWEST_ROWS:
        large[_SMALL_SEGMENTS] = reduce(operator.add, small)
    return large
