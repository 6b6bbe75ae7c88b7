"""Every root of a polynomial, each in a disc of its own.

Each disc is proved to hold a root. So if there are as many disjoint discs as the degree, none is missing.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

import mpmath as mp
import numpy as np
from flint import acb, arb

from kvproof.runtime.precision import mpmath_precision
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.clusters import separated_roots
from kvproof.theory.polynomial.exact import squarefree_factors
from kvproof.theory.polynomial.fourier import Complexes
from kvproof.theory.polynomial.guesses import guess_roots, starting_logarithms
from kvproof.theory.polynomial.polish import Disc, Polisher, distinct_roots

# A guess in floats is taken to be real if its angle with the axis is below this.
_REAL_ANGLE = 1e-9
# Aberth's method would keep real guesses real, so it starts from guesses that are multiplied by this.
_OFF_THE_AXIS = 1 + 1e-12j
# Floats can guess the roots if the coefficients differ in size by at most this many bits.
_FLOAT_RANGE = 900
# The polisher works term by term, so Arb is quicker past this many terms plus this share of all powers.
_FEW_TERMS = 16
_SPARSE_SHARE = 0.25


def all_roots(g: Sequence[int], bits: int, budget: Budget | None = None) -> list[Disc]:
    """Every root, repeated by multiplicity, where G(0) is not 0. Needs bits >= 64.

    Raises `TooHard` if two roots cannot be told apart within the budget and the limit on precision.
    """
    discs = []
    for factor, multiplicity in squarefree_factors(g):
        discs += simple_roots(factor, bits, budget or Budget(math.inf)) * multiplicity
    return discs


def simple_roots(g: Sequence[int], bits: int, budget: Budget) -> list[Disc]:
    """As `all_roots`, where no root is repeated. The disc of a real root has a real centre."""
    guesses = _guesses(g)
    if guesses is None:
        starts = [acb(complex(log)).exp().mid() for log in starting_logarithms(g)]
        return separated_roots(g, starts, bits, budget)
    polisher = Polisher(g)
    if polisher.terms <= _FEW_TERMS + _SPARSE_SHARE * len(g):
        is_real = np.abs(guesses.imag) < _REAL_ANGLE * np.abs(guesses)
        upper_half = np.r_[guesses[is_real].real, guesses[~is_real & (guesses.imag > 0)]]
        budget.spend(len(upper_half) * polisher.cost * (3 + bits // 200))
        discs = distinct_roots(polisher, upper_half.tolist(), bits)
        if discs is not None and len(discs) == len(guesses):
            return discs
    return separated_roots(g, [acb(guess * _OFF_THE_AXIS) for guess in guesses.tolist()], bits, budget)


def _guesses(g: Sequence[int]) -> Complexes | None:
    """A guess of each root, or None if floats cannot make them."""
    sizes = [c.bit_length() for c in g if c]
    if max(sizes) - min(sizes) <= _FLOAT_RANGE:
        with suppress(TooHard):
            return guess_roots(g)
    return None


def largest_first(roots: Iterable[acb], bits: int) -> list[mp.mpc]:
    """The midpoints in mpmath with this many bits, by decreasing modulus and then by imaginary part."""
    with mpmath_precision(bits):
        values = [mp.mpc(_midpoint(root.real), _midpoint(root.imag)) for root in roots]
        return sorted(values, key=lambda z: (-abs(z), z.imag))


def _midpoint(ball: arb) -> mp.mpf:
    mantissa, exponent = ball.mid().man_exp()
    return mp.mpf((int(mantissa), int(exponent)))
