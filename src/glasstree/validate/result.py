"""What `validate` and `evaluate` give: figures with intervals, as tables or in print."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from glasstree.errors import GlasstreeError
from glasstree.explain.tables import frame_like
from glasstree.kernels.threads import Threads
from glasstree.model.links import LogOdds
from glasstree.quality import ClassQuality, CountQuality, Figure, Quality
from glasstree.validate.band_intervals import BandInterval, band_columns
from glasstree.validate.ratings import rating_table
from glasstree.validate.segments import ALL
from glasstree.validate.stability import Choices
from glasstree.validate.thresholds import Costs, cutoff_table, judged_class

#: What a fairness review compares between segments, where the model has them.
_COMPARED = (
    "flagged rate",
    "approval rate",
    "false alarm rate",
    "miss rate",
    "error rate",
    "MAE",
    "actual / expected",
    "observed / expected",
    "coverage",
)
_AT_A_THRESHOLD = ("flagged rate", "precision", "recall")


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """How good a model is. `print` it to read it."""

    quality: Quality
    basis: str
    """What was measured, to follow the word "Quality"."""
    predictions: Any = None
    """For each row, each class's probability or the amount. From `validate` they are out of fold,
    averaged over the repeats, and NaN for a row that no fold held out."""
    segments: dict[str, Quality] = field(default_factory=dict)
    by: str | None = None
    reference: str | None = None
    """The segment that the others are compared with."""
    point_scale: LogOdds | None = None
    model: Any = None
    """From `validate`, a copy of the estimator fitted on all rows."""
    choices: Choices | None = None
    band_intervals: list[BandInterval] | None = None
    like: Any = None
    """An empty frame of the library in which tables are wanted."""
    n_jobs: int | None = 1

    @cached_property
    def figures(self) -> Any:
        """`figure`, `value`, `low`, `high` and `baseline`; with segments, also `segment`."""
        of = partial(all_figures, threshold=self.quality.useful_threshold, n_jobs=self.n_jobs)
        if not self.segments:
            return frame_like(self.like, figure_columns(of(self.quality)))
        qualities = {ALL: self.quality} | self.segments
        lines = [(name, figure) for name, own in qualities.items() for figure in of(own)]
        return frame_like(self.like, labelled_columns("segment", lines))

    @cached_property
    def ratios(self) -> Any:
        """Each segment's rates of flagging and of error over those of the `reference` segment."""
        if not self.segments:
            raise GlasstreeError("Ratios compare segments. Pass by= to evaluate.")
        lines = [(name, f) for name, figures in self.segment_ratios.items() for f in figures]
        columns = labelled_columns("segment", lines)
        del columns["baseline"]
        return frame_like(self.like, columns)

    @cached_property
    def segment_ratios(self) -> dict[str, list[Figure]]:
        if self.reference is None:
            return {}
        base: Any = self.segments[self.reference]
        names = [name for name in _COMPARED if name in base.names + base.rate_names]
        return {
            label: [quality.ratio_to(base, name) for name in names]
            for label, quality in self.segments.items()
            if label != self.reference
        }

    @cached_property
    def stability(self) -> Any:
        """From `validate`: the share of the folds' models in which each `column` is `chosen`."""
        return None if self.choices is None else frame_like(self.like, self.choices.columns())

    @cached_property
    def bands(self) -> Any:
        """From `validate`, for a model with one score: each band's `value`, `low` and `high`."""
        if self.band_intervals is None:
            return None
        return frame_like(self.like, band_columns(self.band_intervals))

    def cutoffs(
        self,
        costs: Costs | None = None,
        *,
        approve: float | None = None,
        thresholds: Sequence[float] | None = None,
        positive: Any = None,
    ) -> Any:
        """What each threshold would do to these rows. See `glasstree.cutoffs`."""
        quality, label = judged_class(self.quality, positive)
        scale = self.point_scale
        if scale and label != quality.target.positive:
            scale = scale.opposite
        return frame_like(
            self.like, cutoff_table(quality, label, costs, approve, thresholds, scale)
        )

    def ratings(self, bands: int | Sequence[float] = 10, *, positive: Any = None) -> Any:
        """What is `expected` and `observed` in each range of the prediction, with an interval.

        `bands` is a number of bands of about equal size, or the predictions between them.
        """
        label = judged_class(self.quality, positive)[1] if self.quality.target.classes else None
        return frame_like(self.like, rating_table(self.quality, label, bands))

    @cached_property
    def lorenz(self) -> Any:
        """By rising prediction: the `share` of the weight, and that of the `actual` total."""
        if not isinstance(self.quality, CountQuality):
            raise GlasstreeError("A Lorenz curve needs a Poisson, gamma or Tweedie model.")
        return frame_like(
            self.like, dict(zip(("share", "actual"), self.quality.lorenz(), strict=True))
        )

    def __getitem__(self, name: str) -> Figure:
        """One figure for all rows, as in `result["AUC"].low`."""
        if name in self.quality.names + self.quality.rate_names:
            return self.quality.figure(name)
        threshold = self.quality.useful_threshold
        return {figure.name: figure for figure in figures_at(self.quality, threshold)}[name]

    def __repr__(self) -> str:
        from glasstree.validate.text import validation_text

        return validation_text(self)


def all_figures(quality: Quality, threshold: float | None, n_jobs: int | None) -> list[Figure]:
    names = quality.names + quality.rate_names
    with Threads(n_jobs) as threads:
        figures = threads.map(quality.figure, names, len(quality.sums) * len(names))
    return figures + figures_at(quality, threshold)


def figures_at(quality: Quality, threshold: float | None) -> list[Figure]:
    """Those that depend on the threshold, at another than the model's."""
    if threshold is None or not isinstance(quality, ClassQuality):
        return []
    figures = map(quality.at(threshold).figure, _AT_A_THRESHOLD)
    return [replace(figure, name=f"{figure.name} at {threshold:g}") for figure in figures]


def figure_columns(figures: Sequence[Figure]) -> dict[str, Any]:
    numbers = ("value", "low", "high", "baseline")
    columns = {name: np.array([getattr(f, name) for f in figures], float) for name in numbers}
    return {"figure": [figure.name for figure in figures], **columns}


def labelled_columns(name: str, lines: Iterable[tuple[str, Figure]]) -> dict[str, Any]:
    pairs = list(lines)
    return {name: [label for label, _ in pairs]} | figure_columns([figure for _, figure in pairs])
