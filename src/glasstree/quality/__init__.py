"""How good predictions are, as weighted sums that add up over batches and partitions."""

import numpy as np

from glasstree.data.schema import Target
from glasstree.data.table import Table
from glasstree.kernels.arrays import Array, Floats, Ints
from glasstree.model.tree import Tree
from glasstree.model.wording import positive_text
from glasstree.quality.amounts import CountQuality, QuantileQuality
from glasstree.quality.classes import ClassQuality
from glasstree.quality.figure import Figure
from glasstree.quality.numbers import NumberQuality
from glasstree.quality.sums import Cells, Moments
from glasstree.quality.survival import SurvivalQuality

__all__ = [
    "ClassQuality",
    "CountQuality",
    "Figure",
    "NumberQuality",
    "Quality",
    "QuantileQuality",
    "SurvivalQuality",
    "figure_notes",
    "measure",
    "measure_together",
    "predictions_of",
]

Quality = ClassQuality | NumberQuality | CountQuality | QuantileQuality | SurvivalQuality


def predictions_of(
    tree: Tree, X: Table | object, n_jobs: int | None = None, horizon: float | None = None
) -> Floats:
    """What `measure` judges: rows × class probabilities, or a number for each row.

    With a `horizon`, a survival model's relative hazard and its risk of the event by then.
    """
    if tree.target.classes:
        return tree.predict_proba(X, n_jobs)
    if horizon is None:
        return tree.predict(X, n_jobs)
    return np.column_stack([tree.predict(X, n_jobs), 1 - tree.predict_survival(X, horizon, n_jobs)])


def measure(
    target: Target,
    y: Array,
    predictions: Floats,
    weights: Floats | None = None,
    groups: Ints | None = None,
) -> Quality:
    """Judge `predictions` against `y`, as `encode_target` gives it.

    `groups` are whole numbers that mean the same in every batch. A row whose prediction is NaN,
    because no fold held it out, does not count.
    """
    return measure_together(target, y, predictions[:, None], weights, groups)


def measure_together(
    target: Target,
    y: Array,
    predictions: Floats,
    weights: Floats | None,
    groups: Ints | None,
    horizon: float | None = None,
) -> Quality:
    """The same for several models, along the second axis. `of_model` picks one out."""
    weights = np.ones(len(y)) if weights is None else weights
    scored = ~np.isnan(predictions[:, :, 0] if predictions.ndim > 2 else predictions).any(axis=1)
    if not (kept := scored & (weights > 0)).all():
        y, predictions, weights = y[kept], predictions[kept], weights[kept]
        groups = None if groups is None else groups[kept]
    n_rows = int(np.count_nonzero(scored))
    if target.classes:
        return ClassQuality(target, (Cells.of(y, predictions, weights, groups),), n_rows)
    if not (target.event or target.power or target.loss == "quantile"):
        return NumberQuality(target, (Moments.of(y, predictions, weights, groups),), n_rows)
    predictions = predictions if predictions.ndim > 2 else predictions[:, :, None]
    parts = (Cells.of(y.astype(np.float64), predictions, weights, groups),)
    if target.event:
        return SurvivalQuality(
            target, parts, n_rows, horizon=np.nan if horizon is None else horizon
        )
    return (CountQuality if target.power else QuantileQuality)(target, parts, n_rows)


def figure_notes(target: Target) -> list[str]:
    """Sentences that say what the figures and their baseline refer to."""
    if target.event:
        return [
            "Harrell's C is the share of pairs in which the row of higher hazard has its event "
            "first. The observed risk is Kaplan and Meier's."
        ]
    if target.loss == "quantile":
        return [
            f"Coverage, the share at or below the prediction, should be {target.quantile:g}.",
            "The baseline predicts that quantile of all rows for every row.",
        ]
    if not target.classes:
        gini = "Gini is twice the area between the Lorenz curve and the diagonal."
        baseline = f"The baseline predicts the mean{' rate' * bool(target.exposure)} for every row."
        return [gini, baseline] if target.power else [baseline]
    meaning = "AUC, precision and recall are means over the classes."
    if target.is_binary:
        meaning = (
            f"Precision and recall are for {positive_text(target)}, "
            f"at a threshold of {target.threshold:g}."
        )
    return [meaning, "The baseline gives every row the overall class shares."]
