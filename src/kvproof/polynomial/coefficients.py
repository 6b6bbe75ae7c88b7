"""Coefficients as users write them, read exactly. They may be far larger or smaller than other numbers."""

import math
import numbers
import sys
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction

import mpmath
import sympy

from kvproof.model.numbers import listed
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, kind_of, quoted

DEGREE = 262_144
COEFFICIENT_BITS = 32_768
# The number of terms times the bits of the longest coefficient.
TOTAL_BITS = 2**26


def check_degree(degree: int) -> None:
    limits.at_most(degree, DEGREE, "A power in `p`", "Give it as a product of smaller factors.")


def check_bits(bits: int, terms: int = 1) -> None:
    remedy = "Write fewer digits, or give `p` as a product of smaller factors."
    limits.at_most(bits, COEFFICIENT_BITS, "The number of bits in a coefficient of `p`", remedy)
    limits.at_most(bits * terms, TOTAL_BITS, "The number of terms of `p` times their bits", remedy)


def common_denominator(denominators: Collection[int]) -> int:
    """Their least common multiple, unless so many coefficients with that many bits are beyond the limits."""
    scale = 1
    for denominator in set(denominators):
        scale = math.lcm(scale, denominator)
        check_bits(scale.bit_length(), len(denominators))
    return scale


def coefficients_of(p: object) -> list[Fraction | sympy.Expr]:
    """The numbers in a list that has the highest power first, now with the constant term first."""
    if isinstance(p, numbers.Number):
        return [_coefficient(p)]
    # A set has no order, and the polynomials of numpy.polynomial and of FLINT list the constant term first.
    if not (isinstance(p, Sequence | Iterator) or hasattr(p, "__array__")):
        raise InputError(
            f"`p` must be a sympy expression or a list of coefficients, highest first, not {kind_of(p)}."
        )
    if getattr(p, "ndim", 1) > 1 or (isinstance(p, sympy.MatrixBase) and min(p.shape) > 1):
        raise InputError(
            "`p` must be one row of coefficients. For eigenvalues, pass sympy.Matrix(p).charpoly()."
        )
    given = listed(p, "`p`")
    if not given:
        raise InputError("`p` has no coefficients. List them with the highest power first.")
    check_degree(len(given) - 1)
    return [_coefficient(value) for value in reversed(given)]


def _coefficient(value: object) -> Fraction | sympy.Expr:
    if isinstance(value, sympy.Expr) and not value.is_Number:
        return value
    if isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real):
        real = sympy.Rational(exact(value.real))
        imaginary = sympy.Rational(exact(value.imag))
        return real + imaginary * sympy.I
    return exact(value)


def exact(value: object) -> Fraction:
    """The value of a real number. A float means the decimal that Python prints for it.

    >>> exact(0.1), exact("1/3"), exact(sympy.Float(1 - 1e-16))
    (Fraction(1, 10), Fraction(1, 3), Fraction(9999999999999999, 10000000000000000))
    """
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, sympy.Float | mpmath.mpf) and mpmath.isfinite(value):
        return _from_binary(value)
    try:
        text = str(value)
        limits.at_most(len(text), limits.NUMBER_LENGTH, "The length of a coefficient", "Use a Fraction.")
        numerator, slash, denominator = text.partition("/")
        return _from_decimal(numerator) / _from_decimal(denominator if slash else "1")
    except InputError:
        raise
    except (InvalidOperation, ValueError, OverflowError, ZeroDivisionError):
        raise InputError(
            f"A coefficient of `p` must be a finite number such as 0.1, 1e-6 or 1/3, not {quoted(value)}. "
            "Give a formula as a sympy expression."
        ) from None


def _from_decimal(text: str) -> Fraction:
    number = Decimal(text)
    check_bits(3 * abs(number.adjusted()))
    return Fraction(number)


def _from_binary(value: sympy.Float | mpmath.mpf) -> Fraction:
    """sympy and mpmath print 15 digits of a float, and so would show 1 - 1e-16 as 1."""
    sign, mantissa, exponent, bits = value._mpf_
    check_bits(abs(exponent))
    binary: Fraction = (-1) ** sign * int(mantissa) * Fraction(2) ** exponent
    if isinstance(value, sympy.Float) and value._prec != sys.float_info.mant_dig:
        return _from_decimal(str(value))
    if bits <= sys.float_info.mant_dig and sys.float_info.min <= abs(binary) <= sys.float_info.max:
        return _from_decimal(repr(float(binary)))
    return _from_decimal(str(value)) if isinstance(value, sympy.Float) else binary
