"""The record in which kernels describe a condition on binned rows."""

import numpy as np

from glasstree.kernels.arrays import Array

#: The most categories that a condition lists.
MAX_MEMBERS = 24

CUT = np.dtype(
    [
        ("rank", "f8"),  # A higher rank wins whatever the gain. Only LISTBB uses it.
        ("gain", "f8"),
        ("node", "i8"),
        ("column", "i8"),  # among the binned columns
        ("test", "i8"),
        ("missing", "i8"),
        ("first", "i8"),  # A threshold lies in or between these two bins.
        ("last", "i8"),
        ("low", "f8"),  # The node's values on either side of it, once known.
        ("high", "f8"),
        ("size", "i8"),  # A set lists this many bins in `members`.
        ("members", "i4", MAX_MEMBERS),
    ]
)

#: What comes with each cut, channel by channel: the sums of the true rows that have a value, of
#: the rows that lack one, and of all rows.
LEFT, ABSENT, TOTAL = 0, 1, 2

_BYTES = np.dtype((np.void, CUT.itemsize))


def joined_cuts(parts: list[Array]) -> Array:
    """NumPy would join them field by field, which is many times slower."""
    return np.concatenate([part.view(_BYTES) for part in parts]).view(CUT)
