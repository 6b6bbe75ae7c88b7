"""Stable sets, against textbook answers and against the Schur-Cohn test at single values."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import FiniteSet, Interval, Rational, Reals, Union, expand, oo, sqrt

from kvproof import InputError, batch, polynomial
from kvproof.theory.polynomial.count import schur_cohn

z, k = sympy.symbols("z k")
HALF = Rational(1, 2)
TINY = Rational(1, 10**40)
between = Interval.open
BEYOND_ONE = Union(between(-oo, -1), between(1, oo))

KNOWN = {
    "a second order": (z**2 + k * z + 0.5, between(-3 * HALF, 3 * HALF)),
    "repeated roots": ((z - k) ** 3 * z**2, between(-1, 1)),
    "two factors": ((z - k) * (z - k + 1), between(0, 1)),
    "radicals": (z - k**4 + 1, Union(between(-(2 ** (HALF / 2)), 0), between(0, 2 ** (HALF / 2)))),
    "a cube root": (z - k**3 - 1, between(-sympy.cbrt(2), 0)),
    "a root that touches the circle": (z - 1 / (1 + k**2), Reals - FiniteSet(0)),
    "a pair that touches it": (z**2 + 1 - (k - 1) ** 2 / (1 + k**2) / 2, Reals - FiniteSet(1)),
    "a narrow interval": ((z - k) * (z - k + 2 - TINY), between(1 - TINY, 1)),
    "everywhere": (z - k / (1 + k**2), Reals),
    "no parameter": (2 * z**1000 + z + Rational(1, 3), Reals),
    "no parameter and unstable": (z - 1, sympy.EmptySet),
    "a factor on the circle": ((z**2 + 1) * (z - k), sympy.EmptySet),
    "a root at -1": ((z + 1) * (z**2 - k), sympy.EmptySet),
    "a reciprocal pair": ((z - k) * (z - 1 / k), sympy.EmptySet),
    "a denominator": (z - 1 / k, BEYOND_ONE),
    "a denominator that cancels": (z - (k**2 - 1) / (k - 1) / 4, between(-5, 3) - FiniteSet(1)),
    "no root remains": (k * z - 1, BEYOND_ONE | FiniteSet(0)),
    "a stable root remains": (
        k * z**2 + z - HALF,
        between(-oo, -HALF) | FiniteSet(0) | between(3 * HALF, oo),
    ),
    "an unstable root remains": (k * z**2 + z - 2, between(-oo, -2) | between(3, oo)),
    "a reciprocal pair goes to 0 and infinity": (k * z**2 + z + k, FiniteSet(0)),
    "only one conjugate is stable": (((k**2 - 2) * (z**2 + 1) + z) * (z - k + 1), FiniteSet(sqrt(2))),
    "the zero polynomial at one value": ((k - 1) * (2 * z - 1), Reals - FiniteSet(1)),
    "sparse": (z**100_000 - k, between(-1, 1)),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_set_of_a_product_and_of_its_expansion(name):
    p, expected = KNOWN[name]
    assert polynomial.stable_set(p, z, k) == expected
    assert polynomial.stable_set(expand(p), z, k) == expected


@pytest.mark.parametrize("delay", [1, 2, 5, 20])
def test_the_delayed_feedback_of_levin_and_may(delay):
    found = polynomial.stable_set(z ** (delay + 1) - z**delay + k, z, k)
    end = 2 * sympy.cos(delay * sympy.pi / (2 * delay + 1))
    assert found.inf == 0 and abs(found.sup.evalf(40) - end.evalf(40)) < 1e-38
    assert [value in found for value in (0, 0.01, Fraction(1, 50), found.sup, 2)] == [0, 1, 1, 0, 0]


def is_stable_at(coefficients, value):
    numbers = [Fraction(c.eval(value)) for c in coefficients]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return bool(numbers) and schur_cohn(numbers)


@settings(max_examples=40, deadline=None)
@given(
    st.lists(st.lists(st.integers(-2, 2), min_size=1, max_size=3), min_size=1, max_size=5),
    st.sampled_from([[4], [1], [1, 0], [2, -1], [1, 0, 3], [1, 0, -2]]),
)
def test_membership_agrees_with_schur_and_cohn(lower, leading):
    coefficients = [sympy.Poly(row, k) for row in [*lower, leading]]
    found = polynomial.stable_set([c.as_expr() for c in reversed(coefficients)], z, k)
    values = [Rational(n, 4) for n in range(-8, 9)] + [Rational(1000), Rational(-1000)]
    for piece in Union.make_args(found) if isinstance(found, Union) else [found]:
        ends = piece.args[:2] if isinstance(piece, Interval) else piece.args
        near = [Rational(end.evalf(25)) for end in ends if end.is_finite]
        values += [end + side * Rational(1, 10**15) for end in near for side in (-1, 1)]
    assert [value for value in values if (value in found) != is_stable_at(coefficients, value)] == []


@pytest.mark.parametrize("lengths", [[2, 7], [3, 4], [9, 10]])
def test_the_threshold_of_a_batch(lengths):
    derived = batch.derive(lengths, ["1/2", "1/2"])
    found = polynomial.stable_set(derived.polynomial, derived.z, derived.l0)
    threshold = batch.threshold(lengths)
    assert found == between(derived.crossings[-1], oo)
    assert float(found.inf) == pytest.approx(threshold.crossing, abs=1e-7)
    assert threshold.threshold in found and threshold.threshold - 1 not in found


@pytest.mark.parametrize(
    ("assumptions", "expected"),
    [
        ({"real": True}, between(-3, 3)),
        ({"positive": True}, between(0, 3)),
        ({"nonnegative": True}, Interval.Ropen(0, 3)),
        ({"nonpositive": True}, Interval.Lopen(-3, 0)),
        ({"nonzero": True}, between(-3, 3) - FiniteSet(0)),
        ({"integer": True, "positive": True}, sympy.Range(1, 3)),
    ],
)
def test_assumptions_on_the_parameter_are_kept(assumptions, expected):
    gain = sympy.Symbol("gain", **assumptions)
    assert polynomial.stable_set(3 * z - gain, z, gain) == expected


def test_an_end_whose_polynomial_holds_a_number_that_is_hard_to_factor():
    hard = sympy.nextprime(10**40) * sympy.nextprime(10**41)
    found = polynomial.stable_set(z - 1 - k**3 + hard * (k + 1), z, k)
    # Near k = -1 the root is about -hard (k + 1).
    assert [-1 + Rational(n, 3 * hard) in found for n in (-4, -2, 2, 4)] == [False, True, True, False]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((z - k, "z", k), "`z` must be a sympy Symbol"),
        ((z - k, z, 2 * k), "`parameter` must be a sympy Symbol"),
        ((z - k, z, z), "same symbol"),
        ((z - k, z, sympy.Symbol("k", positive=True)), "assumptions"),
        ((z, z, sympy.Symbol("k", imaginary=True)), "not to be real"),
        ((z - k * sympy.Symbol("j"), z, k), "'j, k, z'"),
        ((z - sympy.exp(k), z, k), "exp"),
        ((z - sqrt(2) * k, z, k), "sqrt"),
        ((k / z - 1, z, k), "divides by"),
        ((z**k, z, k), "whole powers"),
        (([1, z], z, k), "one expression"),
        ((k * (z + 1) - k * z - k, z, k), "zero polynomial"),
        ((z**200 - z + k, z, k), "limit of 128"),
        ((z**100 - z + k * 10**100, z, k), "limit of 16,384"),
        ((z - 1 / (k**200 + 1), z, k), "limit of 128"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(InputError, match=cause):
        polynomial.stable_set(*arguments)
