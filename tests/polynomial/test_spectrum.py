"""Counts, radii, roots and roots of unity, against polynomials that are built from their roots."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import I, Rational, expand, sqrt

from kvproof import InputError, batch, on_progress, polynomial
from kvproof.theory.batching.formulas import weights
from kvproof.theory.polynomial import factors

z = sympy.Symbol("z")
TINY = Rational(1, 10**40)
LEHMER = z**10 + z**9 - z**7 - z**6 - z**5 - z**4 - z**3 + z + 1


def counts(p):
    result = polynomial.stability(p)
    assert result.stable == (result.on == result.outside == 0) == (result.radius < 1)
    assert (result.radius > 1) == (result.outside > 0)
    return result.inside, result.on, result.outside


KNOWN = {
    "Lehmer's": (LEHMER, (1, 8, 1)),
    "repeated on the circle": (LEHMER**2 * (z - 1) ** 3 * (z**2 + 1) ** 2 * z**2, (4, 23, 2)),
    "a reciprocal pair by the circle": ((z - 1 - TINY) * (z - 1 / (1 + TINY)), (1, 0, 1)),
    "three pairs 1e-40 apart": (sympy.prod(z**2 + z + 1 + k * TINY for k in (-1, 0, 1)), (2, 2, 2)),
    "1e-400 from the circle": (z**2 + 1 + TINY**10, (0, 0, 2)),
    "many real roots": (sympy.prod(z - Rational(k, 15) for k in range(1, 30)), (14, 1, 14)),
    "roots beyond floats": ((z - 10**500) * (10**500 * z - 3), (1, 0, 1)),
    "only zeros": (z**7, (7, 0, 0)),
    "a constant": (sympy.Integer(5), (0, 0, 0)),
    "sparse": (z**3 * (2 * z**100_000 - 1), (100_003, 0, 0)),
    "eighth roots of unity": (z**2 - sqrt(2) * z + 1, (0, 2, 0)),
    "a conjugate on the other side": ((z - sqrt(2) + 1) ** 2 * (z + sqrt(2) + 1), (2, 0, 1)),
    "complex": (z * (z - I) ** 2 * (z + I / 2) * (z - Rational(3, 5) - 4 * I / 5), (2, 3, 0)),
    "a cosine": (z**2 - 2 * sympy.cos(sympy.pi / 7) * z + 1 - TINY, (2, 0, 0)),
    "a quintic's root": (z - sympy.CRootOf(z**5 - z - 1, 0), (0, 0, 1)),
}


@pytest.mark.parametrize("name", KNOWN)
def test_counts_of_a_product_and_of_its_expansion(name):
    p, expected = KNOWN[name]
    assert counts(p) == counts(expand(p)) == expected


MODULI = st.sampled_from([0, Rational(1, 3), 1 - TINY, 1, 1, 1 + TINY, Rational(11, 10), 3, 10**30])
COSINES = st.sampled_from([-1, Rational(-1, 2), 0, TINY, Rational(3, 5), 1 - TINY, 1])


@settings(max_examples=40, deadline=None)
@given(st.lists(st.tuples(MODULI, COSINES, st.integers(1, 2)), min_size=1, max_size=4))
def test_a_polynomial_built_from_its_roots(pairs):
    p = sympy.Poly(1, z)
    expected = [0, 0, 0]
    for modulus, cosine, times in pairs:
        p *= sympy.Poly([1, -2 * modulus * cosine, modulus**2], z) ** times
        expected[1 + sympy.sign(modulus - 1)] += 2 * times
    assert counts(p.all_coeffs()) == tuple(expected)
    result = polynomial.stability(p)
    radius = max(modulus for modulus, _, _ in pairs)
    assert abs(Rational(result.radius) - radius) <= Rational(result.error_bound) <= 1e-15 * radius
    assert result.margin == pytest.approx(float(1 - radius), rel=1e-15, abs=0)


@settings(max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=1, max_size=7))
def test_complex_coefficients_against_eigenvalues(parts):
    coefficients = [2, *(complex(*part) for part in parts)]
    with mpmath.workdps(150):
        companion = mpmath.matrix(np.eye(len(parts), k=-1).tolist())
        companion[0, :] = mpmath.matrix([[-c / 2 for c in coefficients[1:]]])
        gaps = [abs(value) - 1 for value in mpmath.eig(companion)[0]]
    inside = sum(gap < -1e-15 for gap in gaps)
    outside = sum(gap > 1e-15 for gap in gaps)
    assert counts(coefficients) == (inside, len(parts) - inside - outside, outside)


def test_a_radius_that_would_round_to_one_keeps_its_side():
    below = polynomial.stability(z - 1 + TINY)
    above = polynomial.stability(z - 1 - TINY)
    assert (below.radius, below.margin) == (math.nextafter(1, 0), 1e-40)
    assert (above.radius, above.margin) == (math.nextafter(1, 2), -1e-40)
    assert polynomial.stability((z - 1 + TINY) * (z + 1)).radius == 1
    assert "1 - 1e-40" in below._repr_html_()


def test_what_no_float_can_hold_has_a_note():
    huge = polynomial.stability([1, 10**400])
    assert huge.radius == math.inf and "too large" in huge._repr_html_()
    assert "too small" in polynomial.stability([10**400, 1]).notes[0]
    near = polynomial.stability(z - 1 + TINY**10)
    assert near.margin is None and "margin is left out" in near._repr_html_()


@pytest.mark.parametrize("constant", [-1, Rational(1, 1000), Rational(1, 100)])
def test_the_radius_by_bisection_agrees_with_the_largest_root(constant, monkeypatch):
    p = expand((z**200 - z**199 + constant) * (2 * z + 1) ** 2)
    largest = abs(polynomial.roots(p)[0])
    monkeypatch.setattr(factors, "_LOW_DEGREE", 0)
    monkeypatch.setattr(factors, "RADIUS_WORK", 5e5)
    result = polynomial.stability(p)
    assert abs(result.radius - largest) <= result.error_bound + 1e-15 < 1e-6


def test_too_little_work_loses_the_radius_and_then_the_counts(monkeypatch):
    monkeypatch.setattr(factors, "RADIUS_WORK", 1)
    result = polynomial.stability(LEHMER)
    assert (result.on, result.radius) == (8, None) and "left out" in result._repr_html_()
    monkeypatch.setattr(factors, "WORK", 1)
    with pytest.raises(InputError, match="limits on work"):
        polynomial.stability(LEHMER)


def test_counts_alone_at_a_high_degree():
    # On the circle |z + 1| > 1 for two thirds of the angles, and there the roots lie outside.
    tasks = set()
    with on_progress(lambda task, _: tasks.add(task)):
        result = polynomial.stability(z**30_000 - z - 1, radius=False)
    assert (result.on, result.radius, tasks) == (0, None, {"counting roots"})
    assert abs(result.outside - 20_000) <= 2


@pytest.mark.parametrize("classes", [("17:2", "17:7"), ("1:2", "1:3"), ("1000:700", "1000:701")])
def test_a_batch_gets_the_same_answer(classes):
    workload = batch.workload(*classes)
    theirs = batch.stability(workload)
    ours = polynomial.stability(weights(workload))
    assert (ours.outside, ours.on) == (theirs.unstable_roots, theirs.unit_roots)
    assert (ours.radius, ours.margin) == (theirs.spectral_radius, theirs.margin)


@settings(max_examples=25, deadline=None)
@given(st.lists(st.integers(1, 60), max_size=4), st.integers(1, 6))
def test_roots_of_unity_against_factoring(orders, stride):
    p = sympy.Poly(LEHMER * (5 * z**2 - 6 * z + 5) * z, z)
    for order in orders:
        p *= sympy.cyclotomic_poly(order, z, polys=True)
    expected = [n for n in range(1, 361) if n // math.gcd(n, stride) in orders]
    assert polynomial.roots_of_unity(p.compose(sympy.Poly(z**stride, z))) == expected


def test_roots_of_unity_with_algebraic_coefficients():
    assert polynomial.roots_of_unity(expand((z - I) * (z**2 - sqrt(3) * z + 1))) == [4, 12]
    assert polynomial.roots_of_unity(z - Rational(3, 5) - 4 * I / 5) == []
    assert polynomial.roots_of_unity(z**100_000 - 1) == sympy.divisors(100_000)


def test_roots_are_repeated_sorted_and_accurate():
    p = expand(z * (z - 1) ** 2 * (z**2 + 2) * (z - 3 - TINY) * (z - 3) * (z**2 + TINY**4))
    exact = [3 + TINY, 3, -sqrt(2) * I, sqrt(2) * I, 1, 1, -(TINY**2) * I, TINY**2 * I, 0]
    before = mpmath.mp.prec
    found = polynomial.roots(p, 100)
    assert mpmath.mp.prec == before
    with mpmath.workdps(130):
        for root, value in zip(found, map(sympy.S, exact), strict=True):
            assert abs(root - value._to_mpmath(500)) <= abs(root) * mpmath.mpf("1e-100")
            assert isinstance(root, mpmath.mpf if value.is_real else mpmath.mpc)


def test_roots_with_algebraic_coefficients_leave_out_the_conjugates():
    found = polynomial.roots(expand((z - sqrt(2)) ** 2 * (z - I)), digits=50)
    with mpmath.workdps(70):
        assert mpmath.norm(mpmath.matrix(found) - mpmath.matrix([mpmath.sqrt(2)] * 2 + [1j])) < 1e-50
    assert polynomial.roots([Fraction(1, 3)]) == []
