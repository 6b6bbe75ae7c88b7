"""Every root at once in floats, by Aberth's method. These are guesses, and nothing here is proved.

The eigenvalues of a companion matrix would serve too, but they lose the small roots when the moduli differ by
many orders, and they come from one long call that shows no progress and ignores Ctrl-C. The starting points
and the test for stopping are Bini's (Numerical Algorithms 13, 1996).
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval
from numpy.typing import NDArray

from kvproof.runtime.progress import Task
from kvproof.theory.polynomial.budget import TooHard
from kvproof.theory.polynomial.fourier import UNIT_ROUNDOFF, Complexes, Floats

_SWEEPS = 500
# Each circle of starting points is turned by this angle, since a symmetric start would stay symmetric.
_TURN = 0.7


def guess_roots(g: Sequence[int]) -> Complexes:
    """A guess of each root, where G(0) is not 0. Raises `TooHard` if they do not settle.

    >>> np.sort(guess_roots([6, 5, 1]).real).round(12)
    array([-3., -2.])
    """
    scale = max(map(abs, g))
    coefficients = np.array([c / scale for c in g])
    roots = np.exp(starting_logarithms(g))
    moving = np.arange(len(roots))
    task = Task("locating roots", len(roots))
    for _ in range(_SWEEPS):
        with np.errstate(all="ignore"):
            log_slope, settled = _log_slope(coefficients, roots[moving])
            differences = roots[moving, None] - roots
            differences[np.arange(len(moving)), moving] = np.inf
            step = 1 / (log_slope - (1 / differences).sum(axis=1))
        roots[moving] -= np.where(np.isfinite(step), step, 0)
        task.advance(int(settled.sum()))
        moving = moving[~settled]
        if not len(moving):
            return roots
    raise TooHard


def starting_logarithms(g: Sequence[int]) -> Complexes:
    """The logarithms of a circle of points for each edge of the upper hull of (power, log |coefficient|)."""
    logs = {power: math.log(abs(c)) for power, c in enumerate(g) if c}

    def slope(left: int, right: int) -> float:
        return (logs[right] - logs[left]) / (right - left)

    hull: list[int] = []
    for power in logs:
        while len(hull) > 1 and slope(hull[-2], hull[-1]) <= slope(hull[-1], power):
            hull.pop()
        hull.append(power)

    points: list[complex] = []
    for left, right in pairwise(hull):
        # The golden angle spreads the points of many short edges round the circle.
        offset = _TURN + left * math.pi * (3 - math.sqrt(5))
        angles = offset + 2 * np.pi * np.arange(right - left) / (right - left)
        points.extend(-slope(left, right) + 1j * angles)
    return np.array(points, dtype=complex)


def _log_slope(coefficients: Floats, x: Complexes) -> tuple[Complexes, NDArray[np.bool_]]:
    """G' / G at each point, and whether G is there as small as its own rounding error."""
    degree = len(coefficients) - 1
    result = np.empty_like(x)
    settled = np.empty(len(x), dtype=bool)
    # Outside the unit circle a power could overflow, so there the reversed polynomial is evaluated at 1 / x.
    outside = np.abs(x) > 1
    result[~outside], settled[~outside] = _log_slope_inside(coefficients, x[~outside])
    reciprocal = 1 / x[outside]
    of_reversed, settled[outside] = _log_slope_inside(coefficients[::-1], reciprocal)
    result[outside] = reciprocal * (degree - reciprocal * of_reversed)
    return result, settled


def _log_slope_inside(coefficients: Floats, x: Complexes) -> tuple[Complexes, NDArray[np.bool_]]:
    value = polyval(x, coefficients)
    rounding = 4 * len(coefficients) * UNIT_ROUNDOFF * polyval(np.abs(x), np.abs(coefficients))
    log_slope = np.asarray(polyval(x, polyder(coefficients)) / value, dtype=complex)
    return log_slope, np.asarray(np.abs(value) <= rounding)
