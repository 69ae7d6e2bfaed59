"""The terms of the smooth model: for each column, some functions of its bins.

Each is scaled by its prior deviation, and averages zero over the rows.
"""

import numpy as np

from glasstree.binning.bins import Bins
from glasstree.kernels.arrays import Floats
from glasstree.learn.default import tuning


def choose_terms(bins: Bins, rows: list[Floats]) -> dict[int, Floats]:
    """Terms × bins for the first binned columns, whose bins hold so many `rows`."""
    fewest, most = tuning.COSINES
    curves = sum(
        bool(np.count_nonzero(own[:-1]) > 2) and not bins.categorical[column]
        for column, own in enumerate(rows)
    )
    cosines = min(max(tuning.TERMS // max(curves, 1), fewest), most)
    chosen, room = {}, 2 * tuning.TERMS
    for column, own in enumerate(rows):
        terms = _levels(own) if bins.categorical[column] else _curve(own, cosines)
        if 0 < len(terms) <= room:
            chosen[column], room = terms - (terms @ own / own.sum())[:, None], room - len(terms)
    return chosen


def _levels(rows: Floats) -> Floats:
    """An indicator for each of the commonest categories. A blank counts as one.

    Rare ones tend to have larger effects, so each is scaled halfway to a standard deviation of 1.
    """
    commonest = np.argsort(-rows, kind="stable")[: min(np.count_nonzero(rows), tuning.TERMS // 2)]
    terms: Floats = 1.0 * (commonest[:, None] == np.arange(len(rows)))
    if len(terms) < 2:
        return terms[:0]
    shares = rows[commonest] / rows.sum()
    spreads = shares * (1 - shares)
    if len(terms) == 2:  # One term will do. For even shares it varies as much as a curve.
        return np.asarray(terms[:1] * 2 * (4 * spreads[0]) ** -0.25)
    return np.asarray(terms * (spreads / (shares @ spreads))[:, None] ** -0.25)


def _curve(rows: Floats, cosines: int) -> Floats:
    """Cosines of a number's rank, which no outlier can move, and an indicator for a blank."""
    known, n_values = rows[:-1], np.count_nonzero(rows[:-1])
    if n_values <= 2:
        return _levels(rows)
    ranks, waves = (
        (known.cumsum() - known / 2) / known.sum(),
        np.arange(1, n_values)[:cosines, None],
    )
    shapes = 2**0.5 * np.cos(np.pi * waves * ranks) / waves**tuning.ROUGHNESS
    # Tukey's near copy of the normal quantile. A cosine alone would level off in the tails.
    inner = ranks.clip(0.01, 0.99)
    shapes = np.vstack([4.91 * (inner**0.14 - (1 - inner) ** 0.14), shapes])
    shapes[:2] *= 0.5**0.5
    terms = np.zeros((len(shapes) + (rows[-1] > 0), len(rows)))
    terms[: len(shapes), :-1] = shapes - (shapes @ known / known.sum())[:, None]
    terms[len(shapes) :, -1] = 1
    return terms
