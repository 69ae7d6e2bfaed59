"""Finds the best cut of each node, for every learner: from its histogram, or from its rows."""

from typing import Any

import numpy as np

from glasstree.kernels.arrays import Array, Floats, Ints, Record
from glasstree.kernels.column import SCRATCH, scan_column
from glasstree.kernels.criteria import SQUARED_ERROR, Z, cannot_beat
from glasstree.kernels.cuts import ABSENT, LEFT, TOTAL
from glasstree.kernels.jit import FITS_IN_CACHE, helper, kernel, lowest_bit, prefetch
from glasstree.kernels.traverse import TRUE

_AHEAD = 10

RULE = np.dtype(
    [
        ("criterion", "i8"),
        ("channels", "i8"),
        ("min_rows", "f8"),  # on either side
        ("smoothing", "f8"),  # added to each weight in Z
        ("min_share", "f8"),  # LISTBB's floor
        ("min_pure", "f8"),  # LISTBB's p
        ("level_cost", "f8"),  # taken off the gain for each listed category after the first
        ("level_prior", "f8"),  # pulls a rare category to the middle of the order
        ("blur", "f8"),  # Thresholds whose gains are within this of the best all have a say.
        ("tolerance", "f8"),  # Gains this close, beyond rounding, tie.
    ]
)
COLUMN = np.dtype(
    [
        ("categorical", "?"),
        ("floored", "?"),
        ("missing_is_false", "?"),  # Missing values may not take the true branch.
        ("zero", "u4"),  # The bin of 0.
        ("direction", "i8"),
    ],
    align=True,
)


@helper
def _listed(bits: Any, first: Any, bins: Ints, count: Any) -> Any:
    """Add to the `count` bins the one for each set bit, from `first` on. Returns the new count."""
    while bits:
        bins[np.uint64(count)] = first + lowest_bit(bits)
        count, bits = count + 1, bits & (bits - np.uint64(1))
    return count


@kernel
def scan_histograms(
    histograms: Floats,
    places: Ints,
    offsets: Ints,
    columns: Array,
    rules: Array,
    ridges: Floats,
    rows_per_weight: Floats,
    logs: Floats | None,
    bins: Ints,
    work: Floats,
    cuts: Array,
    sums: Floats,
) -> None:
    """Fill `cuts`: an entry for each histogram in `places`, or one for each of its columns."""
    rule, second = rules[0], np.uint64(len(rows_per_weight) > 1)
    total = work[SCRATCH - 1, : rule.channels]  # `scan_column` leaves it there.
    for node in range(len(places)):
        for j in range(len(columns)):
            histogram, column = histograms[places[node], offsets[j] : offsets[j + 1]], columns[j]
            out, count = min(j, cuts.shape[1] - 1), np.int64(0)
            cut = cuts[node, out]
            if logs is not None and cannot_beat(cut, histogram, total, column, rule):
                continue
            # As in Weka, the classic learner also tries the categories that a node lacks.
            every = rule.criterion == Z and column.categorical
            for first in range(0, len(histogram) - 1, 64):
                some, bits = histogram[first:-1], np.uint64(0)
                for slot in range(min(len(some), 64)):
                    size = some[slot, 0] + some[slot, second] + every
                    for c in range(2, len(rows_per_weight)):
                        size += some[slot, c]
                    bits |= np.uint64(size > 0) << np.uint64(slot)
                count = _listed(bits, first, bins, count)
            if scan_column(
                histogram,
                bins,
                count,
                column,
                rule,
                ridges[node],
                rows_per_weight,
                logs,
                work,
                cut,
                sums[node, out],
            ):
                cut.column = j


@helper
def _add_row(
    row: Any, code: Any, labels: Ints, amounts: Floats, histogram: Floats, flags: Array
) -> None:
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    flags[0, code >> six] |= one << (code & low)
    flags[1, code >> six >> six] |= one << (code >> six & low)
    if amounts.shape[1] == 1:
        histogram[code, np.uint16(labels[row])] += amounts[row, 0]
    else:
        for c in range(3):
            histogram[code, c] += amounts[row, c]


@helper
def _leaves_both_pure(cut: Record, sums: Floats) -> bool:
    classes = 0
    for c in range(sums.shape[1]):
        true = sums[LEFT, c] + (sums[ABSENT, c] if cut.missing == TRUE else 0.0)
        classes += int(true > 0) + int(true < sums[TOTAL, c])
    return classes == 2


@kernel
def scan_rows(
    codes: Array,
    labels: Ints,
    amounts: Floats,
    rows: Ints,
    ranges: Ints,
    scratch: Floats,
    flags: Array,
    offsets: Ints,
    columns: Array,
    rules: Array,
    ridges: Floats,
    rows_per_weight: Floats,
    logs: Floats | None,
    bins: Ints,
    work: Floats,
    cuts: Array,
    sums: Floats,
) -> None:
    """The same from each node's rows, in time that depends on those and not on the bins.

    `scratch` is a zeroed histogram for one column. `flags[0]` gets a bit per bin in use, and
    `flags[1]` a bit per word of those, so that the bins come out in order without a sort.
    """
    rule, one = rules[0], np.uint64(1)
    total = work[SCRATCH - 1, : rule.channels]
    for node in range(len(ranges)):
        own = rows[ranges[node, 0] : ranges[node, 1]]
        for j in range(len(columns)):
            histogram, count = scratch[: offsets[j + 1] - offsets[j]], np.int64(0)
            misses_cache = max(len(own), len(histogram)) > FITS_IN_CACHE
            prefetched = max(len(own) - 2 * _AHEAD, 0) if misses_cache else 0
            for i in range(prefetched):
                ahead = own[i + 2 * _AHEAD]
                prefetch(codes, ahead * codes.shape[1] + j)
                prefetch(amounts, ahead * amounts.shape[1])
                prefetch(scratch, codes[own[i + _AHEAD], j] * scratch.shape[1])
                _add_row(own[i], np.uint64(codes[own[i], j]), labels, amounts, histogram, flags)
            for row in own[prefetched:]:
                _add_row(row, np.uint64(codes[row, j]), labels, amounts, histogram, flags)
            for group in range((len(histogram) >> 12) + 1):
                words, flags[1, group] = flags[1, group], 0
                while words:
                    word = 64 * group + lowest_bit(words)
                    count = _listed(flags[0, word], 64 * word, bins, count)
                    flags[0, word], words = 0, words & (words - one)
            out = min(j, cuts.shape[1] - 1)
            cut, its_sums = cuts[node, out], sums[node, out]
            present = count - (bins[count - 1] == len(histogram) - 1)
            is_hopeful = count > 1 and not cannot_beat(cut, histogram, total, columns[j], rule)
            improved = is_hopeful and scan_column(
                histogram,
                bins,
                present,
                columns[j],
                rule,
                ridges[node],
                rows_per_weight,
                logs,
                work,
                cut,
                its_sums,
            )
            for c in range(rule.channels):
                for i in range(count):
                    histogram[bins[i], c] = 0.0
            if improved:
                cut.column, by_class = j, rule.criterion < SQUARED_ERROR
                is_perfect = _leaves_both_pure(cut, its_sums) if by_class else len(own) == 2
                if is_perfect and cuts.shape[1] == 1:
                    break
