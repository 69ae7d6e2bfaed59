"""Names for the array types that pass between layers, and for their limit."""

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
