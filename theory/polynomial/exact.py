"""Small steps of exact algebra, which the other modules share."""

import math
from collections.abc import Sequence

from flint import fmpz_poly


def integers(polynomial: fmpz_poly) -> list[int]:
    return [int(c) for c in polynomial.coeffs()]


def squarefree_factors(g: Sequence[int]) -> list[tuple[list[int], int]]:
    """Factors with no repeated root and no root in common, each with its multiplicity."""
    _, factors = fmpz_poly(list(g)).factor_squarefree()
    return [(integers(factor), multiplicity) for factor, multiplicity in factors]


def mirrored_factor(polynomial: fmpz_poly) -> fmpz_poly:
    """The factor with each root whose reciprocal is a root too. It holds every root on the unit circle."""
    return polynomial.gcd(fmpz_poly(polynomial.coeffs()[::-1]))


def stride_of(powers: Sequence[int]) -> int:
    """The greatest k for which a polynomial with these powers, in increasing order, is x^m H(x^k)."""
    return math.gcd(*(power - powers[0] for power in powers)) or 1
