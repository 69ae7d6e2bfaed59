"""Finds the best condition in one column's histogram, whose last bin has the missing values.

It sums the true side of each candidate, scores them all, and keeps the first of the best.
"""

from typing import Any

import numpy as np

from glasstree.kernels import criteria
from glasstree.kernels.arrays import Floats, Ints, Record
from glasstree.kernels.criteria import LISTBB, NEWTON, SQUARED_ERROR, Z
from glasstree.kernels.cuts import ABSENT, LEFT, MAX_MEMBERS, TOTAL
from glasstree.kernels.jit import helper
from glasstree.kernels.traverse import FALSE, NEITHER, TRUE

#: The rows of `work` that come before one for each channel. The last has the sums of all rows.
SCRATCH = 6

_BELOW, _IN_SET, _IS_MISSING = 0, 1, 2


@helper
def _order_levels(
    histogram: Floats, bins: Ints, count: int, listed: int, turn: int, rule: Record, keys: Floats
) -> None:
    """Bring to the front, in order, the `listed` categories that lean most one way."""
    by_class, sign = rule.criterion < SQUARED_ERROR, 1 - 2 * (turn & 1)
    channel = (turn >> 1) + (not by_class)
    for i in range(count if listed else 0):
        level, size = bins[i], 0.0
        for c in range(rule.channels if by_class else 1):
            size += histogram[level, c]
        if rule.criterion == NEWTON:
            size = histogram[level, channel + (rule.channels >> 1)] + rule.level_prior
        key, free, place = sign * histogram[level, channel] / size, i, min(i, listed)
        while place:  # An insertion sort, from which the last of the listed drops out.
            gap = key - keys[place - 1]
            if gap < -1e-12 or (gap <= 1e-12 and level > bins[place - 1]):
                break
            keys[free], bins[free] = keys[place - 1], bins[place - 1]
            free = place = place - 1
        keys[free], bins[free] = key, level


@helper
def _middle_of_the_best(
    gains: Floats, histogram: Floats, bins: Ints, count: int, best: float, blur: float
) -> int:
    """The median threshold, each weighted by the rows beside it and about by its likelihood.

    The very best is best partly by luck; the middle of those near it does better on new rows.
    """
    total = 0.0
    for i in range(count):
        nearness = max(0.0, 1 - (best - gains[i]) / blur)
        nearness *= nearness
        total += nearness * nearness * (histogram[bins[i], 0] + histogram[bins[i + 1], 0])
        gains[i] = total
    place = 0
    while gains[place] < total * (0.5 - 1e-9):
        place += 1
    return place


@helper
def _forbid_small(
    left: Floats, total: Floats, count: int, rows_per_weight: Floats, least: float, gains: Floats
) -> None:
    for i in range(count):
        true = false = 0.0
        for c in range(len(rows_per_weight)):
            true += left[c, i] * rows_per_weight[c]
            false += (total[c] - left[c, i]) * rows_per_weight[c]
        if min(true, false) < least:
            gains[i] = -np.inf


@helper
def _keep_sums(
    left: Floats, place: int, absent: Floats, total: Floats, rows_per_weight: Floats, sums: Floats
) -> float:
    """Those of one candidate, or at -1 of "is missing". Returns its true rows less its false."""
    lean = 0.0
    for c in range(len(total)):
        sums[LEFT, c] = left[c, place] if place >= 0 else 0.0
        sums[ABSENT, c], sums[TOTAL, c] = absent[c], total[c]
    for c in range(len(rows_per_weight)):
        lean += (2 * sums[LEFT, c] - total[c]) * rows_per_weight[c]
    return lean


@helper
def scan_column(
    histogram: Floats,
    bins: Ints,
    count: Any,
    column: Record,
    rule: Record,
    ridge: float,
    rows_per_weight: Floats,
    logs: Floats | None,
    work: Floats,
    cut: Record,
    sums: Floats,
) -> bool:
    """Improve on `cut` if a condition on this column can. `bins` lists those with any rows."""
    channels, criterion = rule.channels, rule.criterion
    gains, total, left = work[0], work[SCRATCH - 1, :channels], work[SCRATCH:]
    absent, any_absent = histogram[len(histogram) - 1], False
    for c in range(channels):
        running = 0.0
        for i in range(count):
            running += histogram[bins[i], c]
            left[c, i] = running
        total[c] = running + absent[c]
        any_absent |= absent[c] != 0
    sides = 2 if any_absent and criterion != Z else 1
    if count + sides < 3:
        return False

    pooled = bins[count - 1] == len(histogram) - 2
    singly = criterion in (LISTBB, Z)
    turns, improved = 1, False
    if column.categorical and not singly:
        leaning = channels // 2 if criterion >= SQUARED_ERROR else channels
        turns = 2 if leaning == 2 and criterion < SQUARED_ERROR else 2 * leaning
    for turn in range(turns):
        plain = count - 1
        if column.categorical:
            if singly:
                plain = count - pooled if count > 1 else 0
            elif criterion < SQUARED_ERROR and total[turn >> 1] == 0:
                plain = 0
            else:
                plain = min(count - 1 if pooled else count >> 1, MAX_MEMBERS)
                _order_levels(histogram, bins, count - pooled, plain, turn, rule, gains)
            for c in range(channels):
                running = 0.0
                for i in range(plain):
                    running = (0.0 if singly else running) + histogram[bins[i], c]
                    left[c, i] = running
        # Each plain candidate sends missing values false. Next come the same with them true,
        # and last the missing values alone.
        n = plain if sides == 1 else 2 * plain + 1
        for c in range(channels if sides == 2 else 0):
            for i in range(plain):
                left[c, plain + i] = left[c, i] + absent[c]
            left[c, n - 1] = absent[c]

        if logs is None:  # Known when compiling, so the default learner compiles no other score.
            criteria.score_newton(left, total, n, ridge, column.direction, sides * plain, gains)
        elif criterion == Z:
            criteria.score_z(left, total, absent, n, rule.smoothing, gains)
        elif criterion == LISTBB:
            criteria.score_listbb(left, total, n, column.floored * sides * plain, rule, work)
        else:
            criteria.score_ordinary(criterion, left, total, n, logs, work)
        for i in range(plain, n if column.missing_is_false else 0):
            gains[i] = -np.inf
        if rule.min_rows:
            _forbid_small(left, total, n, rows_per_weight, rule.min_rows, gains)
        for i in range(sides * plain if column.categorical and rule.level_cost else 0):
            gains[i] -= rule.level_cost * (i % plain)

        rank, best = 0.0, -np.inf
        if logs is not None and criterion == LISTBB:
            rank = criteria.keep_best_rank(work[1], n, gains)
        for i in range(n):
            best = gains[i] if gains[i] > best else best
        slack = rule.tolerance + 1e-11 * abs(best)
        if best == -np.inf or rank < cut.rank or (rank == cut.rank and best <= cut.gain + slack):
            continue
        place = side = 0
        while place < plain and gains[place] < best - slack:
            if sides == 2 and gains[plain + place] >= best - slack:
                side = 1
                break
            place += 1
        if rule.blur and place < plain and not column.categorical:
            place = _middle_of_the_best(
                gains[side * plain :], histogram, bins, plain, best, rule.blur
            )
        improved, cut.rank, cut.gain = True, rank, best
        cut.first, cut.last, cut.size = 0, -1, 0
        lean = _keep_sums(
            left, place if place < plain else -1, absent, total, rows_per_weight, sums
        )
        # Where no row lacks the value, one that does will follow the larger branch.
        cut.missing = TRUE if side or (sides == 1 and lean > 1e-9) else FALSE
        cut.missing = NEITHER if criterion == Z else cut.missing
        if place == plain:
            cut.test, cut.missing = _IS_MISSING, TRUE
        elif column.categorical:
            cut.test, cut.size = _IN_SET, 1 if singly else place + 1
            for i in range(cut.size):
                cut.members[i] = bins[place - i]
        else:
            cut.test, cut.first, cut.last = _BELOW, bins[place], bins[place + 1]
    return improved
