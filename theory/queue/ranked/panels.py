"""Functions of a positive variable, as polynomials in its logarithm on intervals called panels.

Each panel is sampled at Chebyshev points that include its ends, so a monotone function cannot hide a step
between them. Working in the logarithm makes every scale of time, and every power law, equally easy.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev, legendre

from kvproof.theory.queue.grids import Array

POINTS = 17
# The points of a panel, as shares of its width.
SHARES: Array = (1 - np.cos(np.linspace(0, np.pi, POINTS))) / 2
# The widest that a panel starts, and the narrowest that it gets, in the logarithm.
WIDEST = 4.0
NARROWEST = 2e-14

# From an array of points to the values of several functions there, with a row for each function.
Functions = Callable[[Array], Array]


def _to_chebyshev(shares: Array) -> Array:
    """The matrix that takes values at these points to the Chebyshev coefficients of their polynomial."""
    return np.asarray(np.linalg.inv(chebyshev.chebvander(2 * shares - 1, len(shares) - 1)), dtype=float)


def _stieltjes_rule(shares: Array) -> Array:
    """The matrix B for which f B m is the integral of f dm, for the polynomials through these points."""
    basis = _to_chebyshev(shares)
    nodes, weights = legendre.leggauss(len(shares))
    values = chebyshev.chebval(nodes, basis)
    slopes = chebyshev.chebval(nodes, chebyshev.chebder(basis))
    return np.asarray((values * weights) @ slopes.T)


def _powers_of(degree: int) -> Array:
    """A Chebyshev polynomial on [0, 1] in powers of its variable, the highest first."""
    powers = Chebyshev.basis(degree, domain=[0, 1]).convert(kind=Polynomial).coef
    return np.asarray(np.r_[np.zeros(POINTS - len(powers)), powers[::-1]])


_COEFFICIENTS = _to_chebyshev(SHARES)
_FINE_RULE = _stieltjes_rule(SHARES)
_COARSE_RULE = _stieltjes_rule(SHARES[::2])
_RUNNING_INTEGRAL = chebyshev.chebval(2 * SHARES - 1, chebyshev.chebint(_COEFFICIENTS, lbnd=-1)) / 2
_RUNNING_INTEGRAL[:, 0] = 0
_POWERS = np.array([_powers_of(degree) for degree in range(POINTS)])


@dataclass(frozen=True)
class Panels:
    """Panels in increasing order. `values` are indexed by function, panel and point."""

    left: Array
    right: Array
    values: Array

    @property
    def widths(self) -> Array:
        return np.asarray(np.log(self.right / self.left))

    @property
    def points(self) -> Array:
        return _points(self.left, self.right)


def _points(left: Array, right: Array) -> Array:
    points = left[:, None] * np.exp(np.log(right / left)[:, None] * SHARES)
    points[:, -1] = right
    return np.asarray(points)


def edges_between(low: float, high: float, marks: Array) -> Array:
    """Edges from `low` to `high` that include the marks between them, and leave no panel too wide."""
    count = int((np.log(high) - np.log(low)) / WIDEST) + 2
    return np.union1d(np.geomspace(low, high, count), marks[(marks > low) & (marks < high)])


def refined(
    functions: Functions, left: Array, right: Array, excess: Callable[[Panels], Array], most_halvings: int
) -> Panels:
    """Samples the functions, and halves panels until none has an `excess` above 1 or the work runs out."""

    def sampled(left: Array, right: Array) -> Array:
        return functions(_points(left, right).ravel()).reshape(-1, len(left), POINTS)

    panels = Panels(left, right, sampled(left, right))
    while True:
        scores = np.where(panels.widths > 2 * NARROWEST, excess(panels), 0)
        # One round spends at most half of the work that is left, and on the worst panels.
        count = min(int((scores > 1).sum()), most_halvings // 2)
        if not count:
            return panels
        most_halvings -= count
        kept, halved = np.split(np.argsort(np.nan_to_num(scores)), [-count])
        middle = np.sqrt(panels.left[halved]) * np.sqrt(panels.right[halved])
        new_left = np.r_[panels.left[halved], middle]
        new_right = np.r_[middle, panels.right[halved]]
        left = np.r_[panels.left[kept], new_left]
        right = np.r_[panels.right[kept], new_right]
        values = np.concatenate([panels.values[:, kept], sampled(new_left, new_right)], axis=1)
        order = np.argsort(left)
        panels = Panels(left[order], right[order], values[:, order])


def misfit(values: Array) -> Array:
    """An estimate of how far each panel's polynomial is from its function: its last coefficients."""
    return np.asarray(np.abs((values - values[..., :1]) @ _COEFFICIENTS[-2:].T).sum(axis=-1))


def running_integral(values: Array, widths: Array) -> Array:
    """The integral over the logarithm, from each panel's left end to each of its points."""
    return np.asarray(values @ _RUNNING_INTEGRAL * widths[:, None])


def stieltjes(integrand: Array, measure: Array) -> tuple[Array, Array]:
    """The integral of `integrand` d`measure` over each panel, and an estimate of its error."""
    rise = measure - measure[..., :1]
    fine = (integrand @ _FINE_RULE * rise).sum(axis=-1)
    coarse = (integrand[..., ::2] @ _COARSE_RULE * rise[..., ::2]).sum(axis=-1)
    # If both functions step between the same two points, both rules draw a straight line and so agree.
    # The misfit of a step is at least 1/32 of its height, and the line errs by up to half the heights'
    # product.
    return fine, np.abs(fine - coarse) + 512 * misfit(integrand) * misfit(measure)


class Interpolant:
    """The polynomials of adjoining panels. Outside the panels, each function keeps its value at the end."""

    def __init__(self, panels: Panels) -> None:
        from scipy.interpolate import PPoly

        self.edges: Array = np.r_[panels.left, panels.right[-1]]
        self.widths = panels.widths
        self._logs = np.log(self.edges)
        self._numbers = np.arange(len(self.edges), dtype=float)
        first = panels.values[..., :1]
        powers = (panels.values - first) @ _COEFFICIENTS.T @ _POWERS
        powers[..., -1:] += first
        # The variable is a panel's number plus the share of its width, so that no power overflows.
        self._polynomials = PPoly(np.ascontiguousarray(powers.T), self._numbers)

    def _position(self, x: Array) -> Array:
        return np.asarray(np.interp(np.log(x), self._logs, self._numbers))

    def __call__(self, x: Array) -> Array:
        """The values, with a leading axis for the functions."""
        return np.asarray(np.moveaxis(self._polynomials(self._position(x)), -1, 0))

    def slopes(self, panel: Array, shares: Array) -> Array:
        """The first function's slope against the logarithm, at these shares of the numbered panels."""
        slopes = self._polynomials(panel + shares, nu=1)[..., 0]
        return np.asarray(slopes / self.widths[panel.astype(int)])
