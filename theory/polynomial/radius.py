"""Bounds on the radius of a polynomial, which is the largest modulus of a root."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction

from flint import arb, fmpq, fmpz_poly

from kvproof.runtime import limits
from kvproof.runtime.precision import arb_precision
from kvproof.theory.numbers.digits import bits_for, certain_digits
from kvproof.theory.numbers.systems import ends
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.cover import roots_inside
from kvproof.theory.polynomial.curve import Curve

# The significant digits that determine a float.
FLOAT_DIGITS = 17

Bounds = tuple[Fraction, Fraction]

# A bisection cuts at this share and not at a half, so that it does not hit a root with a round modulus.
_CUT = Fraction(16_411, 2**15)
# It stops at this relative width, and its circles are rounded to a few bits more.
_NARROWEST = Fraction(1, 2**56)
_CIRCLE_BITS = 64


def exactly(radius: int) -> Bounds:
    return Fraction(radius), Fraction(radius)


def narrowed(radius: Callable[[int], arb], digits: int | None = None) -> Bounds:
    """Bounds from a function that encloses the radius to a given number of bits. The radius must not be 1.

    The bounds determine the radius and its distance from 1 as floats, and also `digits` digits of the
    radius. Raises `TooHard` if that takes too much precision.
    """
    bits = bits_for(digits or FLOAT_DIGITS)
    while bits <= limits.PRECISION_BITS:
        with arb_precision(bits + 32):
            low, high = ends(radius(bits))
        determines_floats = (high - low) * 10**FLOAT_DIGITS < min(abs(1 - low), low)
        if determines_floats and (not digits or certain_digits(low, high, digits)):
            return low, high
        bits *= 2
    raise TooHard


def by_innermost(reverse: Sequence[int], budget: Budget, digits: int | None = None) -> Bounds:
    """As `narrowed`, from the reversed polynomial, whose coefficients must be positive.

    The bounds are wider where many roots tie for the largest modulus.
    """
    # This needs mpmath, which a verdict alone should not wait for.
    from kvproof.theory.polynomial.smallest import Innermost

    innermost = Innermost(reverse, budget)
    if not innermost.bracketed:
        return narrowed(lambda bits: 1 / innermost.modulus(bits), digits)
    bits = bits_for(digits or FLOAT_DIGITS)
    with arb_precision(bits + 32):
        return ends(1 / innermost.modulus(bits))


def by_bisection(g: Sequence[int], stable: bool, budget: Budget) -> Bounds:
    """Bounds from counts of the roots within circles. They are as narrow as the budget allows.

    `stable` says whether every root is known to lie inside the unit circle, or else some root not to.
    """
    low, high = _from_coefficients(g)
    if stable:
        high = min(high, Fraction(1))
    else:
        low = max(low, Fraction(1))
    with suppress(TooHard):
        while high - low > _NARROWEST * low:
            with arb_precision(_CIRCLE_BITS):
                circle, _ = ends(_ball(low + (high - low) * _CUT).mid())
            if _roots_within(g, circle, budget) == len(g) - 1:
                high = circle
            else:
                low = circle
    return low, high


def _from_coefficients(g: Sequence[int]) -> Bounds:
    """Bounds from the greatest |g[n - k] / g[n]|^(1 / k), where n is the degree.

    That coefficient is a sum of at most n^k products of k roots, which gives the lower bound. Beyond twice
    that value the leading term outweighs all the others.
    """
    degree = len(g) - 1
    with arb_precision(_CIRCLE_BITS):
        sizes = [(abs(arb(c)) / abs(g[-1])).root(degree - power) for power, c in enumerate(g[:-1]) if c]
        low, _ = ends(max(size.lower() for size in sizes) / degree)
        _, high = ends(2 * max(size.upper() for size in sizes))
    return low, high


def _roots_within(g: Sequence[int], circle: Fraction, budget: Budget) -> int:
    budget.spend(4 * len(g))
    with arb_precision(4 * _CIRCLE_BITS):
        on_the_axis = fmpz_poly(list(g))(_ball(circle))
    if on_the_axis.contains(0):
        raise TooHard
    # `roots_inside` needs a positive value there.
    return roots_inside(Curve(g if on_the_axis > 0 else [-c for c in g], circle), budget)


def root_of(bounds: Bounds, index: int) -> Bounds:
    """Bounds on the root with this index. They lose none of the digits of its distance from 1."""
    low, high = bounds
    if index == 1:
        return bounds
    bits = max(math.lcm(low.denominator, high.denominator).bit_length(), _CIRCLE_BITS)
    with arb_precision(bits + _CIRCLE_BITS):
        return ends(_ball(low).root(index).union(_ball(high).root(index)))


def _ball(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))
