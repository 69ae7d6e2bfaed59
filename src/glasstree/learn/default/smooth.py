"""The smooth model: a curve for each column, beside those splitters that the labels bear out.

Every coefficient has a normal prior. A column's terms share one variance, and each splitter has
its own. They are estimated by MacKay's rule for the greatest marginal likelihood: the sum of a
group's squared coefficients over its degrees of freedom.

A splitter was picked for looking large, so its variance is divided by that luck. With a gain
of G beside all else, it then keeps 1 - luck / G of its jump, and none if the curves explain it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.kernels.arrays import Bools, Floats, Ints
from glasstree.learn.default import tuning
from glasstree.learn.default.growth import Growth
from glasstree.learn.default.recut import jumps
from glasstree.learn.default.round_bins import round_bins
from glasstree.learn.default.smooth_rows import Quadratic, SmoothRows
from glasstree.learn.default.terms import choose_terms
from glasstree.model.links import Link
from glasstree.model.tree import Tree
from glasstree.refit.algebra import inverse_root
from glasstree.refit.newton import ROOT_RIDGE
from glasstree.shards.seam import Shards


@dataclass(frozen=True)
class Smoothed:
    rows: Shards[SmoothRows]
    weight: float
    n_cases: float
    bins: Bins
    half_digits: Floats
    """How many each slot's edge has."""
    effects: Floats
    """What its column adds to the score in each slot, by which categories are put in order."""
    tree: Tree
    root: float
    """The score of the root alone."""
    new_loss: float
    """Akaike's estimate of its loss on as many new rows."""
    curvature: float
    """Of its loss, in the root's value."""
    dispersion: float
    p_value: float
    """Of all its terms together, against the root alone."""


def smoothed(tree: Tree, growth: Growth, proven: int) -> Smoothed | None:
    """`tree` is the first part of what `growth` grew, and the labels bore out `proven` of its
    splitters. None if there is no column to use.
    """
    tested = growth.cuts["column"][: tree.n_splits]
    ranked, unseen = np.split(growth.lister.ranked_columns(tested), [2 * tuning.TERMS])
    if not len(ranked):
        return None
    bins, half_digits = round_bins(growth.bins, ranked, growth.settings)
    rows = growth.shards.derive(SmoothRows, tree, bins, growth.settings.loss)
    counts = np.split(rows.sum(SmoothRows.bin_weights), bins.offsets[1:-1])
    n_columns = len(unseen) + sum(bool(np.count_nonzero(own) > 1) for own in counts)
    terms = choose_terms(bins, counts)
    rows.change(SmoothRows.use, terms)
    is_proven = np.isin(ranked[list(terms)], tested[:proven])
    prior = _Prior([*map(len, terms.values())], is_proven, n_columns, _luck(tree, growth))
    fit = _fitted(rows, prior, growth)
    return Smoothed(
        rows,
        growth.weight,
        growth.weight / growth.inflation,
        bins,
        half_digits,
        _effects(fit.coefficients, terms, bins, tree),
        tree,
        growth.stages[0].item(),
        fit.loss + growth.inflation * fit.dispersion * fit.freedom.sum(),
        fit.curvature,
        fit.dispersion,
        fit.p_value,
    )


class _Fit(NamedTuple):
    coefficients: Floats
    freedom: Floats
    """The degrees of freedom of each group of coefficients."""
    loss: float
    curvature: float
    dispersion: float
    p_value: float


def _fitted(rows: Shards[SmoothRows], prior: "_Prior", growth: Growth) -> _Fit:
    """Newton's method, with the variances estimated again between its steps."""
    loss, weight, inflation = growth.settings.loss, growth.weight, growth.inflation
    if loss.link is Link.IDENTITY:  # Amounts have no natural unit, as logarithms do.
        prior.variances *= loss.dispersion(growth.losses[0], weight)
    shape, is_near = rows.sum(SmoothRows.quadratic), True
    dispersion = loss.dispersion(shape.loss, weight)
    p_value = shape.p_value(inflation * dispersion, prior.seen)
    for done in range(1, 2 * tuning.ROUNDS):
        shape = shape if is_near else rows.sum(SmoothRows.quadratic)
        for _ in range(tuning.ROUNDS):
            coefficients, freedom = prior.estimate(shape, inflation * dispersion)
            left = max(weight - inflation * freedom.sum(), weight / 4)
            dispersion = loss.dispersion(shape.at(coefficients), left)
        rows.change(SmoothRows.move_to, coefficients)
        total, slope, bend = rows.sum(SmoothRows.totals)
        is_near = abs(total - shape.at(coefficients)) <= tuning.NEAR_ENOUGH * total
        if is_near and done >= tuning.ROUNDS:
            break
    rows.change(SmoothRows.shift, -slope / bend)  # However near the rest, the mean must be right.
    return _Fit(coefficients, freedom, total, bend, dispersion, p_value)


def _effects(coefficients: Floats, terms: dict[int, Floats], bins: Bins, tree: Tree) -> Floats:
    effects, start = np.zeros(len(bins.edges)), 1
    for place, own in terms.items():
        slots = slice(*bins.offsets[place : place + 2])
        effects[slots], start = coefficients[start : start + len(own)] @ own, start + len(own)
    columns = bins.columns.repeat(bins.sizes)
    for split, jump in zip(tree.splits, coefficients[start:], strict=True):
        if split.levels and not split.parent:
            effects += jump * ((columns == split.column) & np.isin(bins.edges, split.levels))
    return effects


def _luck(tree: Tree, growth: Growth) -> Floats:
    """What each splitter may have gained by being picked, as the smooth model measures gains.

    That judges a jump by its curvature. Rows that a jump makes nearly certain have little of it,
    so there luck is scaled by about Wald's gain over the true one.
    """
    own, lister = slice(tree.n_splits), growth.lister
    luck = lister.set_costs(growth.cuts[own]) + tuning.PRICE + 2 * lister.idleness
    n_nodes = 2 * np.arange(tree.n_splits) + 1  # A nested one was the best under any of these.
    luck = (luck + 2 * np.log(n_nodes) * (tree.splits.parent > 0)) * growth.unevenness[own]
    if growth.settings.loss.link is not Link.LOGIT:
        return np.asarray(luck)
    gains, rises = growth.gains()[own], jumps(growth.point.values)[own]
    halves = (rises / 2 * (1 - luck / np.maximum(gains, luck))).clip(1e-3, 30)
    return np.asarray(np.maximum(luck * (halves / np.sinh(halves)) ** 2, 1))


class _Prior:
    """The variance of each group of coefficients: first the curves, then the splitters."""

    def __init__(self, n_terms: list[int], is_proven: Bools, n_columns: int, luck: Floats) -> None:
        self.curves, self.luck = slice(len(n_terms)), luck
        sizes = np.array(n_terms + [1] * len(luck), np.int64)
        self.groups: Ints = np.arange(len(sizes)).repeat(sizes)
        self.variances = np.ones(len(sizes))
        self.variances[self.curves] /= max(n_columns / tuning.FIRST_VARIANCE, 1)
        self.seen = len(n_terms) / max(n_columns, 1)
        """The share of the columns that have a curve."""
        # Where the columns were chosen for looking best, the usual one has much less effect.
        # A proven column has paid for that choice already.
        self._factors = np.where(is_proven, 1, self.seen**2)

    def estimate(self, shape: Quadratic, noise: float) -> tuple[Floats, Floats]:
        """The likeliest coefficients, and each group's freedom. It updates the variances."""
        ridges = np.append(ROOT_RIDGE, noise / self.variances[self.groups])
        root = inverse_root(shape.hessian + np.diag(ridges))
        coefficients = root @ shape.pull @ root
        shares = 1 - ridges * np.einsum("ij,ij->j", root, root)
        freedom = np.bincount(self.groups, shares[1:]).clip(1e-12)
        squares, curves = np.bincount(self.groups, coefficients[1:] ** 2), self.curves
        usual = self._factors * squares[curves].sum() / max(freedom[curves].sum(), 1e-12)
        pooled = (squares[curves] + tuning.POOLING * usual) / (freedom[curves] + tuning.POOLING)
        variances = np.append(pooled, (squares / freedom)[curves.stop :] / self.luck)
        self.variances = variances.clip(1e-9 * noise, 1e9 * noise)
        return coefficients, freedom
