"""Decimal digits that are certainly right."""

import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from kvproof.model.numbers import Number, optional_count
from kvproof.runtime import limits

_SPARE_BITS = 64
# An interval this many digits narrower than needed that still holds a rounding boundary is taken to be a tie.
_TIE_DIGITS = 40
# A number below 10 to this power is written with an exponent.
_LEAST_PLAIN_EXPONENT = -6


def digit_count(digits: Number | None) -> int | None:
    """A validated number of digits."""
    return optional_count(digits, "`digits`", limits.DIGITS, "Ask for fewer.")


def bits_for(digits: int) -> int:
    """A working precision that usually delivers this many digits, of about 10/3 bits each, at once."""
    return digits * 10 // 3 + _SPARE_BITS


def float_above(value: Fraction) -> float:
    """The least float that is at least this value, so that a bound on an error never underflows to 0."""
    nearest = float(value)
    return nearest if nearest >= value else math.nextafter(nearest, math.inf)


def _rounded(value: Fraction, digits: int) -> Decimal:
    """The value to exactly this many significant digits, trailing zeros included."""
    context = Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
    result = context.divide(Decimal(value.numerator), Decimal(value.denominator))
    last_place = Decimal((0, (1,), result.adjusted() - digits + 1))
    return result.quantize(last_place, context=context)


def certain_digits(low: Fraction, high: Fraction, digits: int) -> str | None:
    """Every number from low to high, rounded to `digits` significant digits; None if they differ.

    An interval 40 digits narrower than needed that still holds a rounding boundary is taken to
    be a tie, as 2.5 is at one digit. Either neighbour is then as good.

    >>> certain_digits(Fraction("2.71828"), Fraction("2.71829"), 5)
    '2.7183'
    >>> certain_digits(Fraction("2.71828"), Fraction("2.71829"), 6) is None
    True
    """
    result = _rounded(low, digits)
    if result != _rounded(high, digits) and (high - low) * 10 ** (digits + _TIE_DIGITS) > abs(low):
        return None
    return format(result, "f" if _LEAST_PLAIN_EXPONENT <= result.adjusted() < digits else "e")
