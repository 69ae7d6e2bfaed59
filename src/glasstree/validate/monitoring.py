"""Drift: how new rows differ from those that a model was fitted on."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from glasstree.convert import as_tree
from glasstree.data.labels import checked_weights
from glasstree.errors import GlasstreeError, option
from glasstree.explain.tables import frame_like
from glasstree.kernels.arrays import Floats
from glasstree.model.profile import main_score
from glasstree.model.tree import Tree, node_steps
from glasstree.model.upward import is_dask
from glasstree.model.wording import safe_text
from glasstree.quality.figure import shares
from glasstree.validate.distribution import EXPECTED, OBSERVED, WEIGHT, Bins, Distribution
from glasstree.validate.evaluation import basis_text
from glasstree.validate.given import Given, column_of, outcomes_of
from glasstree.validate.independence import Weighed, weighed_sum
from glasstree.validate.rows import Source
from glasstree.validate.segments import ALL, Period, in_order

SCORE = "score"
#: An empty band would make the index infinite.
LEAST_SHARE = 1e-4


def drift(
    model: Any,
    X: Any,
    y: Any = None,
    by: Any = None,
    *,
    sample_weight: Any = None,
    period: Period | None = None,
    old: Any = None,
    old_weight: Any = None,
    bands: bool = False,
    exposure: Any = None,
    event: Any = None,
    at: float | None = None,
) -> Any:
    """Compare new rows with the training rows: a line for "score", and for each tested column.

    `psi` is the population stability index, over the score's deciles or the column's bands.
    `missing_then` and `missing_now` are shares of the rows. `shift` is what a column's change does
    to the mean score; the columns' shifts add up to the score's.

    Parameters
    ----------
    y
        Outcomes, if known. Adds `expected` and `observed`, with the latter's `low` and `high`.
    by
        A column's name, or a value for each row: also gives the table for each `segment`.
    period
        Where `by` holds dates: "day", "week", "month", "quarter" or "year".
    old, old_weight
        Rows to compare with, in place of the counts that the model holds.
    bands
        Gives a row for each band instead, with its share then and now.
    exposure, event, at
        As for `evaluate`. A model of rates counts exposure and not rows, so it needs `exposure`
        even without `y`. The old rows' is in their column of that name, or is `old_weight`.
    """
    exposure_name = as_tree(model).target.exposure
    if exposure_name and old is not None and old_weight is None:
        if not isinstance(exposure, str):
            raise GlasstreeError(
                f"The model counts its rows by {exposure_name!r}. Pass the old rows' as old_weight."
            )
        old_weight = column_of(old, exposure)
    if y is not None:
        y = outcomes_of(X, y, exposure, event)
    elif (exposure := column_of(X, exposure)) is not None:
        sample_weight = exposure if sample_weight is None else _product(exposure, sample_weight)
    elif exposure_name:
        raise GlasstreeError(f"The model counts its rows by {exposure_name!r}. Pass exposure=.")
    before = None if old is None else Given([model], old, None, old_weight)
    source = Given([model], X, y, sample_weight, None, by, period, at)
    found = drifted(source, before)
    return frame_like(source.like, found.band_columns() if bands else found.columns())


@dataclass(frozen=True, eq=False)
class Drift:
    bins: Bins
    then: Distribution
    now: dict[str, Distribution]
    """For all rows, and then for each segment."""
    by: str | None
    basis: str
    """What was compared, to follow the word "Drift"."""

    def past(self, limit: float) -> list[str]:
        """The score and the columns whose PSI over all rows is above `limit`."""
        return [line["column"] for line in self.lines() if line["psi"] > limit]

    def columns(self) -> dict[str, Any]:
        return self._joined({label: list(self.lines(label)) for label in self.now})

    def band_columns(self) -> dict[str, Any]:
        return self._joined({label: list(self.band_lines(label)) for label in self.now})

    def lines(self, segment: str = ALL) -> Iterator[dict[str, Any]]:
        """The score, and then each tested column."""
        now = self.now[segment]
        by_column = score_shifts(self.bins.tree, self.then.nodes, now.nodes)
        shifts = [by_column.sum(), *(by_column[banding.place] for banding in self.bins.bandings)]
        for place, (name, shift) in enumerate(zip(self._names, shifts, strict=True)):
            before, after = self.then.shares(place), now.shares(place)
            line = {
                "column": name,
                "psi": psi_terms(before, after).sum(),
                "missing_then": before[-1] if place else math.nan,
                "missing_now": after[-1] if place else math.nan,
                "shift": shift,
            }
            if now.quality is not None:
                outcome = [math.nan] * 4 if place else now.outcome()
                line |= zip(("expected", "observed", "low", "high"), outcome, strict=True)
            yield line

    def band_lines(self, segment: str = ALL) -> Iterator[dict[str, Any]]:
        """Each band that had or has any rows."""
        now = self.now[segment]
        for place, (name, texts) in enumerate(zip(self._names, self.bins.texts(), strict=True)):
            before, after, sums = self.then.shares(place), now.shares(place), now.sums[place]
            table = {"share_then": before, "share_now": after, "psi": psi_terms(before, after)}
            if now.quality is not None:
                for heading, total in (("expected", EXPECTED), ("observed", OBSERVED)):
                    table[heading] = shares(sums[:, total], sums[:, WEIGHT])
            for band in np.flatnonzero((before > 0) | (after > 0)).tolist():
                yield {"column": name, "band": texts[band]} | {k: v[band] for k, v in table.items()}

    @property
    def _names(self) -> list[str]:
        return [SCORE, *(banding.column.name for banding in self.bins.bandings)]

    def _joined(self, parts: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
        lines = [line for own in parts.values() for line in own]
        labels = {"segment": [label for label, own in parts.items() for _ in own]}
        columns = {name: np.array([line[name] for line in lines]) for name in lines[0]}
        return labels | columns if len(parts) > 1 else columns


def drifted(source: Source, old: Source | None = None) -> Drift:
    """`drift`, for rows from anywhere."""
    tree = source.trees[0]
    remembered = Distribution.remembered(tree)
    if old is not None:
        bins = remembered[0] if remembered else Bins.of_rows(old)
        then = old.sum(partial(Distribution.by_segment, bins))[ALL]
    elif remembered:
        bins, then = remembered
    else:
        raise GlasstreeError(
            "The model holds no counts of its training rows' scores: it was saved by an earlier "
            "version, imported, or changed without rows. "
            f"Pass the old rows with {option('old=X', '--old FILE')}."
        )
    question = partial(Distribution.by_segment, bins)
    found = weighed_sum(source, question) if source.has_outcomes else Weighed(source.sum(question))
    parts = {
        label: replace(
            own, quality=own.quality and replace(own.quality, case_weight=found.case_weight)
        )
        for label, own in in_order(found.answer).items()
    }
    whole = {ALL: reduce(operator.add, parts.values())}
    against = "the training rows" if old is None else safe_text(old.name or "the old rows")
    basis = f"{basis_text(source)}, against {against}"
    return Drift(bins, then, whole | parts if source.by else whole, source.by, basis)


def _product(exposure: Any, weights: Any) -> Any:
    """By position, where pandas would go by the index."""
    if is_dask(exposure):
        return exposure * weights
    return checked_weights(exposure, len(exposure)) * checked_weights(weights, len(exposure))


def psi_terms(then: Floats, now: Floats) -> Floats:
    then, now = np.maximum(then, LEAST_SHARE), np.maximum(now, LEAST_SHARE)
    return np.asarray((now - then) * np.log(now / then))


def score_shifts(tree: Tree, then: Floats, now: Floats) -> Floats:
    """What each column adds to the change in the mean score, from the rows at each node.

    A splitter gets the change that comes from its own rows dividing differently, and none from more
    or fewer rows reaching it. Taking the rest at the mean of then and now makes the parts add up.
    """
    if len(tree.target.classes) > 2 or not now[0]:
        return np.full(len(tree.schema.columns), np.nan)
    rows, parents = np.array([then, now]), tree.parents.tolist()
    above = rows[:, np.maximum(tree.parents, 0)]
    taken = np.divide(rows, above, np.zeros(rows.shape), where=above > 0)
    taken = np.where(above > 0, taken, taken[::-1])  # A node that one side never reached.
    worth = np.tile(main_score(tree.target, node_steps(tree)), (2, 1))
    for node in range(tree.n_nodes - 1, 0, -1):
        worth[:, parents[node]] += taken[:, node] * worth[:, node]
    reach, usual = np.ones(tree.n_nodes), taken.mean(axis=0)
    for node in range(1, tree.n_nodes):
        reach[node] = reach[parents[node]] * usual[node]
    parts = reach[parents[1:]] * ((taken[1] - taken[0]) * worth.mean(axis=0))[1:]
    return np.bincount(tree.splits.column.repeat(2), parts, len(tree.schema.columns)).astype(float)
