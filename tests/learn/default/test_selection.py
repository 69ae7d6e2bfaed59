import numpy as np
import pytest

from glasstree.learn.default.selection import Selection


def test_gains_and_coefficients_are_those_of_fitting_anew():
    rng = np.random.default_rng(0)
    sets, weights = 1.0 * (rng.random((200, 12)) < 0.4), rng.random(200)
    target = sets @ rng.normal(size=12) + rng.normal(size=200)
    target -= np.average(target, weights=weights)

    def fit(chosen):
        terms = np.column_stack([np.ones(200), sets[:, chosen]]) * np.sqrt(weights)[:, None]
        coefficients, (left,) = np.linalg.lstsq(terms, target * np.sqrt(weights))[:2]
        return coefficients, left

    selection = Selection(weights @ sets, (weights * target) @ sets, weights.sum(), 1e-12, 5)
    for candidate in (3, 7, 1, 9):
        selection.add(candidate, (weights * sets[:, candidate]) @ sets)
    selection.remove(2)
    selection.add(5, (weights * sets[:, 5]) @ sets)

    coefficients, left = fit([3, 5, 1, 9])
    without_one = fit([3, 5, 9])[1]
    assert selection.coefficients[:5] == pytest.approx(coefficients, rel=1e-5)
    assert selection.costs()[3] == pytest.approx(without_one - left, rel=1e-5)
    assert selection.offers()[0] ** 2 == pytest.approx(left - fit([3, 5, 1, 9, 0])[1], rel=1e-5)
    assert selection.offers(3)[0] ** 2 == pytest.approx(
        without_one - fit([3, 5, 9, 0])[1], rel=1e-5
    )
