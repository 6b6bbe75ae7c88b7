"""Where the roots of one polynomial lie.

Each function takes `p` as a sympy expression or `Poly` in one symbol, or as coefficients with the highest
power first. The coefficients are exact, and may be any algebraic numbers. A float means the decimal that it
prints as.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction

import mpmath
from flint import acb

from kvproof.model.numbers import Number, switch
from kvproof.polynomial.reading import factors_of
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError
from kvproof.theory.numbers.digits import bits_for, digit_count, float_above
from kvproof.theory.polynomial.budget import TooHard
from kvproof.theory.polynomial.factors import ALL_ROOTS_DEGREE, IntegerFactor
from kvproof.theory.polynomial.isolation import largest_first
from kvproof.theory.polynomial.polish import Disc
from kvproof.theory.polynomial.radius import FLOAT_DIGITS
from kvproof.theory.polynomial.sides import Side

# The degree of the factor that is searched for roots of unity.
MIRRORED_DEGREE = 8_192
# A radius or a margin is given only if it is this many times the width of the bounds on the radius.
_VALUE_TO_WIDTH = 1000
# A note says so if the radius is known to fewer digits than this.
_USUAL_DIGITS = 14
_NO_RADIUS = "The radius is left out, because it needs too much work."


@dataclass(frozen=True)
class Stability(Displayed):
    """The answer of `stability`. The counts are proved, and count each root as often as it is repeated.

    `stable` means that every root lies strictly inside the unit circle. `radius` is the largest modulus of a
    root, or 0 if there is none, and is proved to within `error_bound`. It is below 1, equal to 1 or above 1
    exactly when the true radius is, so one that would round to 1.0 is the float next to it. `margin` is 1
    minus the true radius, which stays accurate where `radius` cannot. These three may be None, and `notes`
    then says why.
    """

    stable: bool
    inside: int
    on: int
    outside: int
    radius: float | None = None
    error_bound: float | None = None
    margin: float | None = None
    notes: tuple[str, ...] = ()


@contextmanager
def within_limits() -> Iterator[None]:
    """Turns the theory's refusal into a message."""
    try:
        yield
    except TooHard:
        raise InputError(
            "The roots of `p` lie too close to each other or to the unit circle for the limits on work and "
            "precision. Give `p` as a product of smaller factors, or write fewer digits."
        ) from None


def stability(p: object, *, radius: bool = True) -> Stability:
    """The numbers of roots inside, on and outside the unit circle, and the largest modulus of a root.

    `radius=False` skips that modulus, which at a high degree costs far more than the counts.

    >>> result = stability([2, -5, 2])
    >>> result.inside, result.on, result.outside, result.stable, result.radius
    (1, 0, 1, False, 2.0)
    """
    wants_radius = switch(radius, "`radius`")
    counts: Counter[Side] = Counter()
    with within_limits():
        factors = factors_of(p)
        for factor, exponent in factors:
            counts.update({side: exponent * number for side, number in factor.counts.items()})
    result = Stability(
        stable=counts[Side.ON] == counts[Side.OUTSIDE] == 0,
        inside=counts[Side.INSIDE],
        on=counts[Side.ON],
        outside=counts[Side.OUTSIDE],
    )
    if not wants_radius:
        return result
    try:
        bounds = [factor.radius_bounds() for factor, _ in factors]
    except TooHard:
        return replace(result, notes=(_NO_RADIUS,))
    return _with_radius(result, max(low for low, _ in bounds), max(high for _, high in bounds))


def _with_radius(result: Stability, low: Fraction, high: Fraction) -> Stability:
    """The result with everything that follows from these bounds on the radius."""
    if result.on and not result.outside:
        return replace(result, radius=1.0, error_bound=0.0, margin=0.0)
    middle = (low + high) / 2
    width = high - low
    if high > sys.float_info.max and width * _VALUE_TO_WIDTH <= middle:
        note = "The radius is too large for a float. `roots` gives it."
        return replace(result, radius=math.inf, error_bound=math.inf, margin=-math.inf, notes=(note,))
    if width * _VALUE_TO_WIDTH > middle:
        return replace(result, notes=(_NO_RADIUS,))

    if result.stable:
        radius = min(float(middle), math.nextafter(1, 0))
    else:
        radius = max(float(middle), math.nextafter(1, 2))
    error = float_above(width / 2 + abs(Fraction(radius) - middle))
    notes = []
    if width * 10**_USUAL_DIGITS > middle:
        notes.append(f"Within the limit on work, the radius is known to {error:.0e} only.")
    if 0 < middle < sys.float_info.min:
        notes.append("The radius is too small for a float. `roots` gives it.")
    margin = None
    if abs(1 - middle) >= max(width * _VALUE_TO_WIDTH, Fraction(sys.float_info.min)):
        margin = float(1 - middle)
    else:
        notes.append("The radius is so near to 1 that the margin is left out.")
    return replace(result, radius=radius, error_bound=error, margin=margin, notes=tuple(notes))


def roots_of_unity(p: object) -> list[int]:
    """The orders of the roots that are roots of unity, each once and in increasing order.

    With rational coefficients, these are the orders of the cyclotomic factors.

    >>> roots_of_unity([1, 0, 0, 0, 0, 0, -1]), roots_of_unity([5, -6, 5])
    ([1, 2, 3, 6], [])
    """
    with within_limits():
        factors = [factor for factor, _ in factors_of(p)]
        for factor in factors:
            if isinstance(factor, IntegerFactor):
                what = "The degree of the factor that `p` shares with its reverse"
                remedy = "Give `p` as a product of smaller factors."
                limits.at_most(factor.mirrored.degree(), MIRRORED_DEGREE, what, remedy)
        return sorted({order for factor in factors for order in factor.orders()})


def roots(p: object, digits: Number = FLOAT_DIGITS) -> list[mpmath.mpf | mpmath.mpc]:
    """Every root, largest first and repeated by multiplicity.

    Each is proved to within 10^-digits of its modulus, and is an `mpf` exactly if it is real.

    >>> [mpmath.nstr(root, 25) for root in roots([1, -1, -1], 25)]
    ['1.618033988749894848204587', '-0.6180339887498948482045868']
    """
    bits = bits_for(digit_count(digits) or FLOAT_DIGITS)
    with within_limits():
        factors = factors_of(p)
        degree = sum(factor.degree * exponent for factor, exponent in factors)
        remedy = "`stability` gives the counts and the largest modulus."
        limits.at_most(degree, ALL_ROOTS_DEGREE, "The degree of `p`", remedy)
        discs = [disc for factor, exponent in factors for disc in factor.roots(bits) * exponent]
    return [root if root.imag else root.real for root in largest_first(map(_plainest, discs), bits)]


def _plainest(disc: Disc) -> acb:
    """The centre, without a real part that is mere rounding error."""
    is_noise = not disc.centre.imag.is_zero() and abs(disc.centre.real) <= disc.radius
    return acb(0, disc.centre.imag) if is_noise else disc.centre
