"""Counts the roots of an integer polynomial inside and on the unit circle."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from flint import fmpz_poly

from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.cover import roots_inside
from kvproof.theory.polynomial.curve import Curve
from kvproof.theory.polynomial.exact import integers, mirrored_factor


def count_roots(g: Sequence[int], budget: Budget) -> tuple[int, int]:
    """The numbers of roots with |x| < 1 and with |x| = 1, by multiplicity.

    >>> count_roots([5, -6, 5], Budget(1e6)), count_roots([1, -5, 6], Budget(1e6))
    ((0, 2), (2, 0))
    """
    degree = len(g) - 1
    if degree == 0:
        return 0, 0
    if min(g) > 0:
        # By the Enestrom-Kakeya theorem, strictly monotone coefficients put all the roots on one side.
        if all(a > b for a, b in pairwise(g)):
            return 0, 0
        if all(a < b for a, b in pairwise(g)):
            return degree, 0
        # A shallow cover usually succeeds, and saves the exact algebra below.
        with suppress(TooHard):
            return roots_inside(Curve(g), budget, deepest=len(g).bit_length() + 32), 0

    roots_at_zero = next(power for power, c in enumerate(g) if c)
    inside = roots_at_zero
    on = 0
    # A repeated root near the circle would need far more arcs than a simple one.
    _, factors = fmpz_poly(list(g[roots_at_zero:])).factor_squarefree()
    for factor, multiplicity in factors:
        factor_inside, factor_on = _count_simple_roots(factor, budget)
        inside += multiplicity * factor_inside
        on += multiplicity * factor_on
    return inside, on


def _count_simple_roots(polynomial: fmpz_poly, budget: Budget) -> tuple[int, int]:
    """As `count_roots`, for a polynomial with no repeated root and no root at 0.

    No ball can show that a root lies on the circle. But such a root is shared with the reversed
    polynomial, so an exact gcd splits it off. That common factor is its own mirror image, and by
    Cohn's theorem it has as many roots inside as its derivative has outside.
    """
    mirrored = mirrored_factor(polynomial)
    rest = integers(polynomial // mirrored)
    inside = 0
    if len(rest) > 1:
        if sum(rest) <= 0:
            rest = [-c for c in rest]  # `roots_inside` needs a positive value at 1.
        inside = roots_inside(Curve(rest), budget)
    if mirrored.degree() == 0:
        return inside, 0
    derivative = mirrored.derivative()
    # The roots of `mirrored` off the circle come in pairs, one inside and one outside.
    pairs = derivative.degree() - sum(count_roots(integers(derivative), budget))
    return inside + pairs, mirrored.degree() - 2 * pairs


def schur_cohn(coefficients: Sequence[Fraction | int]) -> bool:
    """Whether every root has modulus below 1, in exact arithmetic.

    It is far slower than `count_roots`, and serves as its independent check.

    >>> schur_cohn([1, -5, 6]), schur_cohn([6, -5, 1]), schur_cohn([2, 3, 2])
    (True, False, False)
    """
    p = [Fraction(value) for value in coefficients]
    while len(p) > 1:
        k = p[0] / p[-1]
        if abs(k) >= 1:
            return False
        # Subtracting k times the reversed polynomial cancels the constant term, so x divides out.
        p = [a - k * b for a, b in zip(p, reversed(p), strict=True)][1:]
    return True
