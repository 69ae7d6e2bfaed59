"""Dense algebra on the small matrices of a fit."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from glasstree.kernels.arrays import Floats

# Up to this size a general inverse is as quick as any.
_SMALL = 32

_controller = cache(ThreadpoolController)
_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices, threads cost far more than they save, above all on a busy machine.

    The limit is on the whole process, so of fits that overlap, the last to end lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def inverse_root(matrix: Floats) -> Floats:
    """The lower triangle R for which RᵀR is the inverse of a positive definite matrix."""
    return _inverted(np.linalg.cholesky(matrix))


def _inverted(lower: Floats) -> Floats:
    """In place, by halves. SciPy has this too, but takes longer to import than a small fit."""
    if len(lower) <= _SMALL:
        lower[:] = np.linalg.inv(lower)
        return lower
    half = len(lower) // 2
    first, second = _inverted(lower[:half, :half]), _inverted(lower[half:, half:])
    lower[half:, :half] = -second @ (lower[half:, :half] @ first)
    return lower
