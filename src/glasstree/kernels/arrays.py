"""Names for the array types that pass between layers, and two small aids."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
#: One element of a structured array, whose fields kernels read as attributes.
Record = Any

#: No threshold parts this from infinity.
LARGEST = np.finfo(np.float64).max


def x_log_x(x: Floats) -> Floats:
    return np.asarray(x * np.log(np.where(x > 0, x, 1)))
