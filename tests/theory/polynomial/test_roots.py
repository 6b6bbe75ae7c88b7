"""Root counts against polynomials whose roots are known by construction, or isolated by Arb."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq, fmpz_poly

from kvproof.theory.polynomial import smallest
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.count import count_roots, schur_cohn
from kvproof.theory.polynomial.cover import roots_inside
from kvproof.theory.polynomial.curve import Curve
from kvproof.theory.polynomial.isolation import all_roots
from kvproof.theory.polynomial.smallest import Innermost

BIG = 10**40
UNEVEN = random.Random(1).choices(range(1, 99), k=21)
# Each factor with its numbers of roots inside and on the circle.
FACTORS = [
    ([1, 1], 0, 1),
    ([1, -1], 0, 1),
    ([0, 1], 1, 0),
    ([5, -6, 5], 0, 2),
    ([1, 1, 1], 0, 2),
    ([1, 2], 1, 0),
    ([2, 1], 0, 0),
    ([1, 3, 1], 1, 0),
    ([BIG, BIG, BIG + 1], 2, 0),
    ([BIG + 1, 7, BIG], 0, 0),
    ([BIG, -BIG - 1], 1, 0),
]


def budget():
    return Budget(1e7)


@pytest.mark.parametrize("seed", range(60))
def test_products_of_known_factors(seed):
    chosen = random.Random(seed).choices(FACTORS, k=4)
    product = fmpz_poly([1])
    for factor, _, _ in chosen:
        product *= fmpz_poly(factor)
    expected = (sum(inside for _, inside, _ in chosen), sum(on for _, _, on in chosen))
    assert count_roots([int(c) for c in product.coeffs()], budget()) == expected


def positive(seed):
    """A random polynomial with positive coefficients."""
    rng = random.Random(seed)
    degree = rng.choice([5, 20, 70])
    ratio = rng.choice([0.8, 1, 1.1])
    return [int(rng.randint(1, 10 ** rng.choice([1, 6])) * 1e9 * ratio**j) for j in range(degree + 1)]


@pytest.mark.parametrize("seed", range(30))
def test_counts_and_least_modulus_match_isolated_roots(seed):
    g = positive(seed)
    moduli = [abs(root) for root, times in fmpz_poly(g).complex_roots() for _ in range(times)]
    for radius in (Fraction(1), Fraction(9, 10), Fraction(11, 10)):
        inside = sum(modulus < fmpq(radius.numerator, radius.denominator) for modulus in moduli)
        assert roots_inside(Curve(g, radius), budget()) == inside
    least = Innermost(g, budget()).modulus(100)
    assert least.overlaps(min(moduli, key=float)) and least.rad() < 1e-28


@pytest.mark.parametrize("depth", [11, 14, 23, 40])
@pytest.mark.parametrize(
    "g", [positive(1), list(range(7, 400)), random.Random(0).choices(range(1, 99), k=500)]
)
def test_float_error_bounds_hold(g, depth):
    curve = Curve(g, Fraction(1001, 1000))
    index = np.r_[1:40, np.random.default_rng(0).integers(1, 2 ** (depth - 1), 1000)]
    values, errors = curve.values(index, depth, np.inf, budget())
    with ctx.workprec(400):
        true = np.array([complex(curve.ball(arb(fmpq(int(i), 2**depth)))) for i in index])
    assert (np.abs(values - true) <= errors).all()
    assert np.median(errors) < 1e-9


def test_every_function_takes_the_constant_term_first():
    g = [1, 5, 6]  # (1 + 2x)(1 + 3x), whose roots are -1/2 and -1/3
    assert count_roots(g, budget()) == (2, 0)
    assert roots_inside(Curve(g), budget()) == 2
    assert schur_cohn(g)
    assert not schur_cohn(g[::-1])
    assert sorted(float(disc.modulus) for disc in all_roots(g, 80)) == pytest.approx([1 / 3, 1 / 2])
    assert float(Innermost(g, budget()).modulus(80)) == pytest.approx(1 / 3)


def test_repeated_roots():
    g = [int(c) for c in (fmpz_poly([2, 1]) ** 3 * fmpz_poly([3, 1, 1]) ** 2).coeffs()]
    assert sorted(round(float(disc.modulus) ** 2, 12) for disc in all_roots(g, 80)) == [3] * 4 + [4] * 3


def test_an_exhausted_budget_gives_no_answer():
    with pytest.raises(TooHard):
        count_roots(positive(3), Budget(1))


def spoil_the_search(monkeypatch):
    monkeypatch.setattr(smallest, "_proposals", lambda *_: np.zeros(0, dtype=complex))
    monkeypatch.setattr(smallest, "_BISECTIONS", 3)


def spoil_the_polish(monkeypatch):
    monkeypatch.setattr(smallest, "distinct_roots", lambda *_: None)


def polish_another_root(monkeypatch):
    monkeypatch.setattr(
        smallest,
        "distinct_roots",
        lambda *_: [max(all_roots(UNEVEN, 80), key=lambda disc: float(disc.modulus))],
    )


@pytest.mark.parametrize("spoil", [spoil_the_search, spoil_the_polish, polish_another_root])
def test_a_search_that_fails_falls_back_on_all_roots_or_gives_no_answer(spoil, monkeypatch):
    expected = min((abs(root) for root, _ in fmpz_poly(UNEVEN).complex_roots()), key=float)
    spoil(monkeypatch)
    least = Innermost(UNEVEN, budget()).modulus(80)
    assert least.overlaps(expected) and least.rad() < 1e-20
    monkeypatch.setattr(smallest, "_ALL_ROOTS_AT_WORST", 16)
    with pytest.raises(TooHard):
        Innermost(UNEVEN, budget()).modulus(80)


def test_a_few_dozen_tied_roots_get_all_their_digits():
    # The roots of 2^40 + 2^39 x + ... + x^40 all have modulus 2.
    innermost = Innermost([2**power for power in range(40, -1, -1)], budget())
    least = innermost.modulus(80)
    assert not innermost.bracketed
    assert least.contains(2) and least.rad() < 1e-20
