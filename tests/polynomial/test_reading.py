"""Each way to write a polynomial is read exactly, or is refused in one line."""

import math
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from sympy import Rational, sqrt

from kvproof import InputError, polynomial

z, k = sympy.symbols("z k")
HIDDEN_ZERO = (1 + sqrt(2)) ** 2 - 3 - 2 * sqrt(2)


# Each is z^2 - 1.1 z + 0.1. Its root at 1 moves if a decimal is read as the nearest binary fraction.
@pytest.mark.parametrize(
    "p",
    [
        [1, -1.1, 0.1],
        (0, 0.0, "1", "-11/10", "1e-1"),
        "1, -1.1, 0.1",
        [Fraction(1), Decimal("-1.1"), Rational(1, 10)],
        [mpmath.mpf(1), mpmath.mpf(-1.1), sympy.Float("0.1", 40)],
        [1j, -1.1j, 0.1j],
        iter([10**400, -11 * 10**399, 10**399]),
        ["1e-400", "-1.1e-400", "1e-401"],
        np.array([1, -1.1, 0.1], dtype=np.float32),
        np.array([10, -11, 1]) * 10**17,
        np.poly1d([1, -1.1, 0.1]),
        sympy.ImmutableMatrix([10, -11, 1]),
        z**2.0 - 1.1 * z + 0.1,
        sympy.Poly(z**2 - 1.1 * z + 0.1),
        sympy.pi * (z - 1) * (z - 0.1),
        z * (z - 1.1) + 0.1 + HIDDEN_ZERO * z**3,
        sympy.Matrix([[1, 5], [0, Rational(1, 10)]]).charpoly(),
    ],
)
def test_ways_to_write_one_polynomial(p):
    result = polynomial.stability(p)
    assert (result.inside, result.on, result.outside) == (1, 1, 0)


@pytest.mark.parametrize("kind", [float, sympy.Float, mpmath.mpf])
def test_the_last_digit_of_a_float_counts(kind):
    assert polynomial.stability([1, kind(math.nextafter(1, 0))]).margin == 1e-16


def test_a_long_mpmath_number_is_not_rounded_to_the_working_precision():
    with mpmath.workdps(50):
        near_one = 1 - mpmath.mpf(2) ** -100
    assert polynomial.stability([1, near_one]).margin == 2.0**-100


def test_a_power_is_not_expanded():
    assert polynomial.stability((2 * z + 1) ** 10**9).inside == 10**9


@pytest.mark.parametrize(
    ("p", "cause"),
    [
        (0, "zero polynomial"),
        ([0, 0.0], "zero polynomial"),
        (HIDDEN_ZERO * z, "zero polynomial"),
        (z / HIDDEN_ZERO + 1, "which is 0"),
        ([], "no coefficients"),
        (z - k, "'k, z'"),
        (z - sympy.Symbol("z", real=True), "assumptions"),
        (sympy.Poly(k + 1, z), "one symbol"),
        ([1, k], "must be numbers"),
        (z + 1 / z, "divides by"),
        (sqrt(z) - 1, "whole powers"),
        (sympy.exp(z), "whole powers"),
        (z - sympy.pi, "algebraic"),
        (z - sympy.cos(1), "algebraic"),
        (z - sympy.oo, "algebraic"),
        (sympy.Symbol("A", commutative=False) - 1, "commute"),
        (sympy.Poly(z + 1, modulus=3), "modulo"),
        (sympy.Eq(z, 1), "Equality"),
        ("z**2 - 1", "sympy expression"),
        *[([1, bad], "finite number") for bad in (math.nan, math.inf, None, True, "1/0", [1], sympy.oo)],
        ({1, 2}, "highest first"),
        (np.polynomial.Polynomial([1, 2]), "highest first"),
        (b"12", "must be a list"),
        (np.eye(2), "one row"),
        (sympy.eye(2), "one row"),
        (pd.DataFrame([[5, 1]]), "one row"),
        (z**10**9 - 1, "limit of 262,144"),
        ((z + 1) ** 100_000 + 1, "limit of 67,108,864"),
        ([1, "1e999999999"], "limit of 32,768"),
        ([1, 2**40_000], "limit of 32,768"),
        (z - 2 ** Rational(1, 1000), "limit of 32"),
        (z**200 + sqrt(2) * z + 1, "limit of 256"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("ask", [polynomial.stability, polynomial.roots, polynomial.roots_of_unity])
def test_refusals(ask, p, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        ask(p)
    assert len(str(refusal.value).splitlines()) == 1


def test_limits_of_single_questions():
    with pytest.raises(InputError, match="limit of 2,048"):
        polynomial.roots(z**3000 - 2)
    with pytest.raises(InputError, match="`digits`"):
        polynomial.roots(z - 2, 10**6)
    with pytest.raises(InputError, match="limit of 8,192"):
        polynomial.roots_of_unity(z**20_000 + z**10_001 + z**9_999 + 1)
    with pytest.raises(InputError, match="`radius`"):
        polynomial.stability(z, radius="no")
