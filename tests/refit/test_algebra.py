import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from glasstree.refit.algebra import inverse_root, one_blas_thread


@pytest.mark.parametrize("size", [1, 32, 33, 150])
def test_the_root_gives_the_inverse(size):
    rows = np.random.default_rng(size).normal(size=(2 * size, size))
    root = inverse_root(rows.T @ rows)
    assert root.T @ root == pytest.approx(np.linalg.inv(rows.T @ rows))


def test_of_limits_that_overlap_the_last_to_end_gives_the_threads_back():
    def threads():
        return sorted(
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        )

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads()[:1] == [1] * bool(before)
        second.__exit__(None, None, None)
        assert threads() == before
