"""Sends a node's rows down the branches of a cut."""

import numpy as np

from glasstree.kernels.arrays import Array, Ints
from glasstree.kernels.jit import FITS_IN_CACHE, kernel, prefetch

_AHEAD = 24


@kernel
def find_branches(
    codes: Array,
    offsets: Ints,
    rows: Ints,
    ranges: Ints,
    cuts: Array,
    listed: Array,
    starts: Ints,
    branches: Array,
) -> None:
    """Write the branch of each cut's rows from its entry of `starts`.

    Bins before a cut's `first` are true, and those after its `last` false. A row in one between
    gets 3, no branch: only its raw value can decide. `listed` is zeroed scratch, a flag per bin.
    """
    for k in range(len(cuts)):
        cut = cuts[k]
        column, first, last, missing = np.uint64(cut.column), cut.first, cut.last, cut.missing
        absent = offsets[cut.column + 1] - offsets[cut.column] - 1
        own, out, is_set = rows[ranges[k, 0] : ranges[k, 1]], branches[starts[k] :], cut.size > 0
        for member in range(cut.size):
            listed[cut.members[member]] = 1
        prefetched = len(own) - _AHEAD if len(codes) > FITS_IN_CACHE else 0
        for i in range(len(own)):
            if i < prefetched:
                prefetch(codes, own[i + _AHEAD] * codes.shape[1] + cut.column)
            code = codes[own[i], column]
            branch = 1 - listed[code] if is_set else (code >= first) * (1 + 2 * (code <= last))
            out[i] = missing if code == absent else branch
        for member in range(cut.size):
            listed[cut.members[member]] = 0


@kernel
def regroup(
    rows: Ints, ranges: Ints, starts: Ints, branches: Array, spare: Ints, children: Ints
) -> None:
    """Move each range's true rows to its front and its false rows next, keeping their order."""
    for k in range(len(ranges)):
        own, taken = rows[ranges[k, 0] : ranges[k, 1]], branches[starts[k] :]
        n_true, n_false = np.uint64(0), np.uint64(0)
        for i in range(len(own)):
            own[n_true] = spare[n_false] = own[i]
            n_true += np.uint64(taken[i] == 0)
            n_false += np.uint64(taken[i] == 1)
        for j in range(n_false):
            own[n_true + j] = spare[j]
        middle = ranges[k, 0] + np.int64(n_true)
        children[2 * k, 0], children[2 * k, 1] = ranges[k, 0], middle
        children[2 * k + 1, 0], children[2 * k + 1, 1] = middle, middle + np.int64(n_false)
