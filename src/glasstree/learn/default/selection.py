"""Weighted least squares on a few of many candidates, kept up to date as they come and go.

With A the inner products of the chosen with all candidates, and P the inverse of those among the
chosen, it keeps P, the coefficients, M = P A, and for each candidate its inner product with the
residual and its square apart from the chosen. Adding or removing one changes each by one rank.
"""

import numpy as np

from glasstree.kernels.arrays import Floats, Ints


class Selection:
    """Place 0 is the constant. A place that is free has zeros in every array."""

    def __init__(
        self, weights: Floats, pulls: Floats, total: float, ridge: float, room: int
    ) -> None:
        """Each candidate is a set of rows, with its weight and its weighted sum of a target whose
        mean is zero. All rows weigh `total`.

        The `ridge` discounts gains that rest on little weight. It has no part in the coefficients,
        or a copy of a chosen candidate would gain by sharing it.
        """
        self.chosen = np.full(room + 1, -1)
        """The candidate in each place, or -1."""
        self.coefficients, self.inverse = np.zeros(room + 1), np.zeros((room + 1, room + 1))
        self._shares = np.zeros((room + 1, len(weights)))
        self._spare = np.empty_like(self._shares)  # A new array for each change costs more than it.
        self._shares[0], self.inverse[0, 0] = weights / total, 1 / total
        self._tiny = 1e-9 * total
        self._weights, self._pulls, self._ridge, self._top = weights, pulls.copy(), ridge, 1
        self._squares = weights * (1 - weights / total) + self._tiny

    @property
    def places(self) -> Ints:
        return (self.chosen >= 0).nonzero()[0]

    def offers(self, instead_of: int = 0) -> Floats:
        """For each candidate, the root of what it would take off the sum of squares, with the sign
        of its coefficient. That may be in the place of another.
        """
        pulls, squares = self._pulls, self._squares
        if instead_of:
            shares, own = self._shares[instead_of], self.inverse[instead_of, instead_of]
            pulls = pulls + shares * (self.coefficients[instead_of] / own)
            squares = squares + shares * shares / own
        return np.asarray(pulls / np.sqrt(np.maximum(squares, 0) + self._ridge))

    def costs(self) -> Floats:
        """What removing the candidate in each place would add to the sum of squares."""
        own = np.maximum(self.inverse.diagonal(), 1e-300)
        return np.asarray(self.coefficients**2 / (own * (1 + self._ridge * own)))

    def stop_offering(self) -> None:
        """After this it can only remove, but quickly."""
        self._shares, self._pulls, self._squares = self._shares[:, :0], np.empty(0), np.empty(0)

    def add(self, candidate: int, products: Floats) -> None:
        """`products` are its inner products with all candidates."""
        place = 1 + int(self.chosen[1:].argmin())
        top = self._top = max(self._top, place + 1)
        shares, square = self._shares[:top], max(self._squares[candidate], self._tiny)
        with_chosen = products[self.chosen[:top]]
        with_chosen[0] = self._weights[candidate]
        left, way = products - with_chosen @ shares, -shares[:, candidate]
        way[place], self.chosen[place] = 1, candidate
        self._change(way, left, self._pulls[candidate], 1 / square)

    def remove(self, place: int) -> None:
        way, own = self.inverse[place, : self._top].copy(), self.inverse[place, place]
        self._change(way, self._shares[place].copy(), self.coefficients[place], -1 / own)
        self._shares[place] = self.inverse[place] = self.inverse[:, place] = 0
        self.coefficients[place], self.chosen[place] = 0, -1

    def _change(self, way: Floats, left: Floats, pull: float, factor: float) -> None:
        top, scaled = self._top, way * factor
        self._shares[:top] += np.multiply(scaled[:, None], left, self._spare[:top, : len(left)])
        self.inverse[:top, :top] += scaled[:, None] * way
        self.coefficients[:top] += scaled * pull
        self._pulls -= left * (pull * factor)
        self._squares -= left * left * factor
